use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::status;
use crate::support::{Client, Home, Lookout, eventually};
use crate::{assert_contains, assert_lacks};

#[tokio::test]
async fn a_new_token_works_at_once_and_a_revoked_one_stops() {
    let lookout = Lookout::start("[tenants.acme]").await;
    let token = lookout.token(&["--name", "ann"]).await;
    assert!(token.starts_with("lk_"));
    assert_eq!(status(&lookout, &token).await, 200);
    assert_eq!(status(&lookout, &format!("{token}0")).await, 401);
    assert_contains!(lookout.fail(&["token", "create", "--name", "ann"]).await, "already has a token named ann");
    assert_contains!(lookout.fail(&["token", "revoke", "anne"]).await, "Did you mean ann?");

    lookout.run(&["token", "revoke", "ann"]).await;
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    assert_eq!(status(&lookout, &token).await, 401);
}

#[tokio::test]
async fn a_token_expires() {
    let lookout = Lookout::start("[tenants.acme]").await;
    let (short, long) = (lookout.token(&["--expires", "1s"]).await, lookout.token(&["--expires", "90d"]).await);
    eventually("the token expires", async || status(&lookout, &short).await == 401).await;
    assert_eq!(status(&lookout, &long).await, 200);
    assert_contains!(lookout.fail(&["token", "create", "--name", "a", "--expires", "soon"]).await, "like 12h or 90d");
}

#[tokio::test]
async fn the_store_is_private_and_holds_no_token() {
    let lookout = Lookout::start("[tenants.acme]").await;
    let token = lookout.token(&["--name", "ann"]).await;
    Client::connect(&lookout.url("/mcp"), &token).await.error("nothing", json!({})).await;
    assert_eq!(lookout.audit(1).await[0]["caller"], "ann");

    assert_lacks!(lookout.run(&["token", "list"]).await + &lookout.log(), token[3..]);
    for file in std::fs::read_dir(lookout.path("data")).unwrap().map(|entry| entry.unwrap().path()) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{file:?}");
        let bytes = std::fs::read(file).unwrap();
        assert_lacks!(String::from_utf8_lossy(&bytes), token[3..]);
    }
}

#[tokio::test]
async fn processes_may_create_the_store_at_the_same_moment() {
    let home = Home::new("[tenants.acme]");
    futures::future::join_all((0..6).map(|_| home.token(&[]))).await;
    assert_eq!(home.run(&["token", "list"]).await.lines().count(), 1 + 6);
}

#[tokio::test]
async fn a_removed_tenant_is_locked_out_and_can_be_purged() {
    let lookout = Lookout::start("[tenants.acme]\n[tenants.zeta]").await;
    assert_contains!(lookout.fail(&["token", "create", "--name", "a"]).await, "--tenant: acme, zeta");
    let (acme, zeta) = (lookout.token(&["--tenant", "acme"]).await, lookout.token(&["--tenant", "zeta"]).await);
    assert_contains!(lookout.fail(&["tenant", "purge", "zeta"]).await, "still in the config");
    assert_eq!(status(&lookout, &zeta).await, 200);

    lookout.write("lookout.toml", "[tenants.acme]");
    eventually("zeta is locked out", async || status(&lookout, &zeta).await == 401).await;
    lookout.run(&["tenant", "purge", "zeta"]).await;
    assert_lacks!(lookout.run(&["token", "list"]).await, "zeta");
    assert_eq!(status(&lookout, &acme).await, 200);
}

#[tokio::test]
async fn the_first_serve_makes_one_token_and_keeps_it_out_of_logs() {
    let home = Home::without_config();
    let mut lookout = home.serve().await;
    let token = std::fs::read_to_string(home.path("data/first-token")).unwrap();
    assert_eq!(status(&lookout, token.trim()).await, 200);
    assert_contains!(lookout.log(), "data/first-token", "claude mcp add");
    assert_lacks!(lookout.log(), token.trim());
    assert_contains!(home.run(&["token", "list"]).await, "sql,web,logs,ops,admin");

    lookout.stop().await;
    home.run(&["token", "revoke", "first"]).await;
    home.serve().await;
    assert_eq!(home.run(&["token", "list"]).await.lines().count(), 1, "a restart must not undo a revocation");
}

#[tokio::test]
async fn a_server_that_admits_no_one_says_how_to_make_a_token() {
    let home = Home::new("[tenants.acme]");
    assert_contains!(home.serve().await.log(), "there is no token yet", "lookout token create");
    home.token(&[]).await;
    assert_lacks!(home.serve().await.log(), "no token yet");
}

#[tokio::test]
async fn a_token_from_the_environment_is_never_stored() {
    let token = "0123456789abcdef0123456789abcdef";
    let lookout = Home::without_config().env("LOOKOUT_TOKEN", token).serve().await;
    assert_eq!(status(&lookout, token).await, 200);
    assert_eq!(lookout.run(&["token", "list"]).await.lines().count(), 1);
    assert_contains!(
        Home::without_config().env("LOOKOUT_TOKEN", "short").fail(&["serve"]).await,
        "at least 32 characters"
    );
}
