//! A Postgres store that goes away and comes back.

use std::time::Duration;

use serde_json::json;

use super::app::{App, error, tokens};
use super::{header, home, let_revocation_spread, list_tools, orders, scrape, status};
use crate::assert_contains;
use crate::support::{Client, Database, Engine, Home, Link, Lookout, Relay, eventually, http};

struct Outage {
    /// Reaches the store directly.
    home: Home,
    /// Reaches it through the link.
    lookout: Lookout,
    link: Relay,
    _store: Database,
}

impl Outage {
    async fn start(first: Link) -> Self {
        let store = Database::new(Engine::Postgres, "").await;
        let link = Relay::to(&store.url).await;
        link.set(first);
        let server = "[server]\nmetrics_listen = '127.0.0.1:0'\n[auth]\noauth = true";
        let home = home(
            server,
            "[tenants.acme.ops]\nrestart = ['app.service']\n[tenants.acme.limits]\ncalls_per_minute = 100000",
        );
        let lookout = home.clone().env("LOOKOUT_STORE", &link.url).serve().await;
        Self { home: home.env("LOOKOUT_STORE", &store.url), lookout, link, _store: store }
    }

    async fn health(&self, path: &str) -> u16 {
        http().get(self.lookout.url(path)).send().await.unwrap().status().as_u16()
    }

    async fn end(&self) {
        self.link.set(Link::Up);
        eventually("the server is ready", async || self.health("/readyz").await == 200).await;
    }
}

async fn seen_tokens_keep_reading_and_nothing_else_happens(down: Link) {
    let outage = Outage::start(Link::Up).await;
    let Outage { home, lookout, .. } = &outage;
    let (seen, unseen) = (home.token(&["--name", "ann", "--scopes", "sql,ops:write"]).await, home.token(&[]).await);
    let app = App::register(&lookout.base).await;
    let granted = app.sign_in(&seen).await;
    let client = Client::connect(&lookout.url("/mcp"), &seen).await;
    assert_eq!(status(&lookout.base, &granted.access).await, 200);

    outage.link.set(down);
    let_revocation_spread().await;
    let (refusal, write, refresh, of_grant, ready) = tokio::join!(
        list_tools(&lookout.base, &unseen).send(),
        client.error("service_restart", json!({ "unit": "app.service" })),
        app.refresh(&granted.refresh, &[]),
        status(&lookout.base, &granted.access),
        outage.health("/readyz"),
    );
    let refusal = refusal.unwrap();
    assert_eq!((refusal.status().as_u16(), header(&refusal, "retry-after")), (503, "5"));
    assert_contains!(write, "unavailable: the audit trail cannot be written, so nothing was changed");
    assert_eq!(error(refresh).await, "503 temporarily_unavailable");
    assert_eq!((of_grant, ready, outage.health("/healthz").await), (200, 503, 200));
    for _ in 0..5 {
        assert_contains!(client.ok("query_database", orders()).await, "teapot\n\n(1 row)");
    }

    outage.end().await;
    assert_eq!(home.audit(1 + 5).await.len(), 1 + 5, "the records waited");
    eventually("the other token works", async || status(&lookout.base, &unseen).await == 200).await;
    tokens(app.refresh(&granted.refresh, &[]).await).await;
    home.run(&["token", "revoke", "ann"]).await;
    eventually("revoking works again", async || status(&lookout.base, &seen).await == 401).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn while_the_store_is_down_seen_tokens_keep_reading_and_nothing_else_happens() {
    seen_tokens_keep_reading_and_nothing_else_happens(Link::Cut).await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_server_may_start_before_its_store() {
    let outage = Outage::start(Link::Cut).await;
    assert_eq!((outage.health("/healthz").await, outage.health("/readyz").await), (200, 503));
    outage.end().await;
    assert_eq!(status(&outage.lookout.base, &outage.home.token(&[]).await).await, 200);
}

mod full {
    use futures::StreamExt;

    use super::*;

    #[tokio::test]
    #[ignore = "needs tests/run"]
    async fn a_silent_store_is_like_one_that_is_down() {
        seen_tokens_keep_reading_and_nothing_else_happens(Link::Silent).await;
    }

    #[tokio::test]
    #[ignore = "needs tests/run"]
    async fn a_seen_token_is_trusted_for_a_minute_only() {
        let outage = Outage::start(Link::Up).await;
        let (token, base) = (outage.home.token(&[]).await, &outage.lookout.base);
        assert_eq!(status(base, &token).await, 200);
        outage.link.set(Link::Cut);
        tokio::time::sleep(Duration::from_secs(30)).await;
        assert_eq!(status(base, &token).await, 200);
        tokio::time::sleep(Duration::from_secs(31)).await;
        assert_eq!(status(base, &token).await, 503);
        outage.end().await;
        eventually("the token works again", async || status(base, &token).await == 200).await;
    }

    #[tokio::test]
    #[ignore = "needs tests/run"]
    async fn what_overflows_the_audit_queue_is_counted_and_logged() {
        const CALLS: usize = 11_000;
        let admin = "0123456789abcdef0123456789abcdef";
        let outage = Outage::start(Link::Up).await;
        let Outage { home, lookout, .. } = &outage;
        let config = std::fs::read_to_string(home.path("lookout.toml")).unwrap();
        // This token needs no store, however long the calls take.
        home.write("lookout.toml", format!("{config}\n[tenants.acme]\nadmin_token = '{admin}'"));
        eventually("the token works", async || status(&lookout.base, admin).await == 200).await;

        outage.link.set(Link::Cut);
        let client = Client::connect(&lookout.url("/mcp"), admin).await;
        let call = async |_| _ = client.error("no_such_tool", json!({ "text": "x".repeat(4096) })).await;
        futures::stream::iter(0..CALLS).for_each_concurrent(8, call).await;
        let metrics = scrape(lookout).await;
        let dropped = metrics.lines().find_map(|line| line.strip_prefix("lookout_audit_dropped_records_total "));
        let dropped: usize = dropped.unwrap().parse().unwrap();
        assert!(dropped > 0);
        assert_contains!(lookout.log(), "the audit queue is full");
        outage.end().await;
        assert_eq!(home.audit(CALLS - dropped).await.len(), CALLS - dropped);
    }
}
