use futures::future::join_all;
use serde_json::json;

use super::home_with_database;
use crate::sql::{query, refusal};
use crate::support::{Client, Lookout, eventually};
use crate::{assert_contains, assert_lacks};

#[tokio::test]
async fn every_call_is_recorded_with_its_outcome() {
    let lookout = home_with_database("").serve().await;
    let client = lookout.client(&["--name", "ann"]).await;
    let answer = query(&client, "SELECT n FROM t").await;
    refusal(&client, "DELETE FROM t").await;

    let trail = lookout.audit(2).await;
    for (field, value) in [("tenant", "acme"), ("caller", "ann"), ("tool", "query_database"), ("outcome", "ok")] {
        assert_eq!(trail[0][field], value);
    }
    assert_eq!(trail[0]["arguments"], json!({ "sql": "SELECT n FROM t" }));
    assert_eq!(trail[0]["size"], answer.len());
    assert_eq!(trail[1]["outcome"], "read_only");
    assert_eq!(lookout.run(&["audit", "--since", "1h", "--tenant", "acme"]).await.lines().count(), 1 + 2);
    assert_eq!(lookout.run(&["audit", "--since", "2999-01-01T00:00:00Z", "--json"]).await, "");
}

#[tokio::test]
async fn many_tenants_at_once_each_get_their_own_records() {
    let tenants = Vec::from_iter((0..12).map(|number| format!("t{number}")));
    let config: String = tenants.iter().map(|name| format!("[tenants.{name}]\n")).collect();
    let mut lookout = Lookout::start(&config).await;
    let clients = join_all(tenants.iter().map(async |name| lookout.client(&["--tenant", name]).await)).await;
    let call_in_turn = async |(client, name): (&Client, &String)| {
        for number in 0..20 {
            client.error("no_such_tool", json!({ "from": name, "number": number })).await;
        }
    };
    join_all(clients.iter().zip(&tenants).map(call_in_turn)).await;
    lookout.audit(12 * 20).await;
    // These are still being gathered when the server is told to stop.
    join_all(clients.iter().zip(&tenants).map(call_in_turn)).await;
    lookout.stop().await;

    let trail = lookout.audit(0).await;
    for name in tenants {
        let own = trail.iter().filter(|record| record["tenant"] == name).map(|record| record["arguments"].clone());
        let sent = (0..40).map(|number| json!({ "from": name, "number": number % 20 }));
        assert_eq!(Vec::from_iter(own), Vec::from_iter(sent));
    }
}

#[tokio::test]
async fn arguments_are_redacted_and_cut() {
    let lookout = home_with_database("").serve().await;
    let client = lookout.reader().await;
    let url = "postgres://ann:hunter2hunter2@127.0.0.1:1/shop";
    client.error("query_database", json!({ "sql": "SELECT 1", "database": url })).await;
    client.error("query_database", json!({ "sql": "ALTER ROLE ann PASSWORD 'hunter2hunter2'" })).await;
    client.error("query_database", json!({ "sql": "SELECT 1", "password": "hunter2hunter2" })).await;
    query(&client, &format!("SELECT 1 -- {}", "é".repeat(50_000))).await;

    let trail = lookout.audit(4).await;
    assert_lacks!(json!(trail).to_string() + &lookout.log(), "hunter2");
    let cut = trail[3]["arguments"].as_str().unwrap();
    assert!(cut.len() <= 4096 && cut.ends_with('…'), "{cut}");
}

#[tokio::test]
async fn a_tenant_keeps_only_its_newest_reads() {
    let home = home_with_database("[tenants.acme.limits]\naudit_rows = 2");
    let mut lookout = home.serve().await;
    let client = lookout.reader().await;
    for number in 1..=5 {
        query(&client, &format!("SELECT {number}")).await;
    }
    lookout.stop().await;

    let _restarted = home.serve().await;
    eventually("the trail is pruned", async || home.audit(0).await.len() == 2).await;
    assert_contains!(home.run(&["audit"]).await, "SELECT 4", "SELECT 5");
}
