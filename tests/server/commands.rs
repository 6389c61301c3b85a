use serde_json::{Value, json};

use super::home_with_database;
use crate::assert_contains;
use crate::sql::query;
use crate::support::Home;

#[tokio::test]
async fn init_writes_a_config_that_serves_the_sample_and_never_overwrites() {
    let home = Home::without_config().env("LOOKOUT_CONFIG", "new/lookout.toml");
    home.run(&["init"]).await;
    let lookout = home.serve().await;
    assert_contains!(query(&lookout.reader().await, "SELECT * FROM customers LIMIT 2").await, "(2 rows)");

    let file = home.write("new/lookout.toml", "[tenants.mine]");
    assert_contains!(home.fail(&["init"]).await, "already exists");
    assert_eq!(std::fs::read_to_string(file).unwrap(), "[tenants.mine]");
}

#[tokio::test]
async fn init_keeps_the_database_that_a_dotenv_named_and_says_where_it_now_belongs() {
    let home = Home::without_config();
    let line = format!("DATABASE_URL='sqlite:{}'", home.write("mine.db", "").display());
    home.write(".env", &line);
    let said = home.run(&["init"]).await;
    assert_contains!(said, "restart it once", "needs DATABASE_URL");
    assert_contains!(home.fail(&["token", "list"]).await, "DATABASE_URL is not set, in the environment or in .env");

    std::fs::write(said.trim_end().rsplit_once(" or in ").unwrap().1, line).unwrap();
    assert_contains!(home.serve().await.reader().await.ok("list_databases", json!({})).await, "mine.db");
}

#[tokio::test]
async fn a_second_server_on_one_port_is_told_what_to_do() {
    let home = home_with_database("");
    let first = home.serve().await;
    let address = first.base.trim_start_matches("http://");
    assert_contains!(home.fail(&["serve", "--listen", address]).await, "cannot listen at", address, "--listen");
    assert_contains!(query(&first.reader().await, "SELECT 1").await, "(1 row)");
}

#[tokio::test]
async fn check_tries_every_database_and_fails_for_a_dead_one() {
    assert_contains!(home_with_database("").run(&["check"]).await, "ok   database main");
    let report = home_with_database("[tenants.acme.databases.gone]\nurl = 'sqlite:gone.db'").fail(&["check"]).await;
    assert_contains!(report, "ok   database main", "FAIL database gone", "gone.db", "1 check failed");
}

#[tokio::test]
async fn connect_prints_what_each_client_reads() {
    let home = Home::without_config();
    let url = "https://mcp.example.com/mcp";
    let connect = async |client| home.run(&["connect", client, "--url", url, "--token", "lk_x"]).await;
    for (client, server, address) in [
        ("cursor", "/mcpServers/lookout", "url"),
        ("vscode", "/servers/lookout", "url"),
        ("gemini", "/mcpServers/lookout", "httpUrl"),
    ] {
        let setup: Value = serde_json::from_str(&connect(client).await).unwrap();
        let server = setup.pointer(server).unwrap();
        assert_eq!(server[address], url);
        assert_eq!(server["headers"]["Authorization"], "Bearer lk_x");
    }
    let codex: toml::Table = connect("codex").await.parse().unwrap();
    assert_eq!(codex["mcp_servers"]["lookout"]["url"].as_str(), Some(url));
    let line = format!("claude mcp add --transport http lookout {url} --header \"Authorization: Bearer lk_x\"");
    assert_eq!(connect("claude-code").await.trim(), line);
    assert_contains!(home.run(&["connect", "claude-desktop", "--stdio"]).await, "\"stdio\"");
    assert_contains!(home.fail(&["connect", "chatgpt", "--stdio"]).await, "ChatGPT");
}
