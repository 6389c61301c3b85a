//! Time limits and lost connections: the answer must agree with what became of the write.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::AbortHandle;

use super::{ALL, ITEMS, ITEMS_AS_MADE, ROWS, Writer, dangerously};
use crate::support::{Database, Engine, eventually, http, tool_call};
use crate::{assert_contains, assert_lacks, on_every_engine};

const INSERT: &str = "INSERT INTO items VALUES (4, 'four')";

#[derive(Clone, Copy)]
enum Fault {
    /// The server gets the message, and its reply is lost with the connection.
    Cut,
    /// Its reply comes this late.
    Delay(Duration),
}

/// Serves `items` through a proxy that meets each message holding `word` with `fault`, and counts those messages.
async fn behind_proxy(engine: Engine, word: &'static str, fault: Fault, config: &str) -> (Writer, Arc<AtomicUsize>) {
    let database = Database::new(engine, ITEMS).await;
    let mut url = url::Url::parse(&database.url).unwrap();
    let (listener, port) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), url.port().unwrap());
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    let seen = Arc::new(AtomicUsize::new(0));
    let counter = seen.clone();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            tokio::spawn(relay(client, server, word, fault, counter.clone()));
        }
    });
    let config = format!("[tenants.acme.databases.main]\nurl = \"{url}?sslmode=disable\"\n{config}");
    (Writer::serve(database, &config).await, seen)
}

async fn relay(
    mut client: TcpStream,
    mut server: TcpStream,
    word: &str,
    fault: Fault,
    seen: Arc<AtomicUsize>,
) -> Option<()> {
    let (mut request, mut reply, mut is_armed) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
    loop {
        tokio::select! {
            read = client.read(&mut request) => {
                let request = &request[..read.ok().filter(|length| *length > 0)?];
                if String::from_utf8_lossy(request).contains(word) {
                    seen.fetch_add(1, Ordering::Relaxed);
                    is_armed = true;
                }
                server.write_all(request).await.ok()?;
            }
            read = server.read(&mut reply) => {
                if std::mem::take(&mut is_armed) {
                    let Fault::Delay(delay) = fault else { return None };
                    tokio::time::sleep(delay).await;
                }
                client.write_all(&reply[..read.ok().filter(|length| *length > 0)?]).await.ok()?;
            }
        }
    }
}

on_every_engine!(a_connection_lost_in_the_commit_leaves_the_outcome_unknown: servers);
async fn a_connection_lost_in_the_commit_leaves_the_outcome_unknown(engine: Engine) {
    let (writer, commits) = behind_proxy(engine, "COMMIT", Fault::Cut, ROWS).await;
    let error = writer.refusal(INSERT).await;
    assert_contains!(error, "unavailable: the outcome is unknown", "before running it again");
    assert_lacks!(error, "othing was changed");
    eventually("the row is there", async || writer.count("items").await == 4).await;
    assert_eq!(commits.load(Ordering::Relaxed), 1);
}

on_every_engine!(a_write_is_never_retried: servers);
async fn a_write_is_never_retried(engine: Engine) {
    let (writer, sent) = behind_proxy(engine, INSERT, Fault::Cut, ROWS).await;
    writer.write("DELETE FROM items WHERE id = 0").await;
    assert_contains!(writer.refusal(INSERT).await, "unavailable: ", "Nothing was changed");
    assert_eq!(sent.load(Ordering::Relaxed), 1);
    assert_eq!(writer.rows("items").await, ITEMS_AS_MADE);
}

on_every_engine!(a_commit_that_outlasts_the_limit_is_reported_as_done: servers);
async fn a_commit_that_outlasts_the_limit_is_reported_as_done(engine: Engine) {
    let config = format!("{ROWS}[tenants.acme.limits]\ntimeout = \"6s\"");
    let (writer, _) = behind_proxy(engine, "COMMIT", Fault::Delay(Duration::from_secs(7)), &config).await;
    assert_eq!(writer.write(INSERT).await, "1 row affected");
    assert_eq!(writer.count("items").await, 4);
}

on_every_engine!(a_write_that_times_out_is_undone);
async fn a_write_that_times_out_is_undone(engine: Engine) {
    let writer = Writer::start(engine, ITEMS, &format!("{ROWS}[tenants.acme.limits]\ntimeout = \"2s\"")).await;
    let error = writer.refusal(&slow_insert(engine)).await;
    assert_contains!(error, "timeout: ", "Nothing was changed");
    assert_undone(&writer).await;
}

on_every_engine!(a_write_whose_client_hangs_up_is_undone);
async fn a_write_whose_client_hangs_up_is_undone(engine: Engine) {
    let writer = Writer::start(engine, ITEMS, &format!("{ROWS}[tenants.acme.limits]\ntimeout = \"10m\"")).await;
    let call = hang_up_later(&writer, &slow_insert(engine)).await;
    eventually("the write has begun", async || !writer.lookout.audit(0).await.is_empty()).await;
    tokio::time::sleep(Duration::from_millis(500)).await;
    call.abort();
    assert_eq!(writer.lookout.audit(1).await[0]["outcome"], "timeout");
    assert_undone(&writer).await;
}

on_every_engine!(a_commit_whose_client_hangs_up_is_recorded_as_done: servers);
async fn a_commit_whose_client_hangs_up_is_recorded_as_done(engine: Engine) {
    let (writer, commits) = behind_proxy(engine, "COMMIT", Fault::Delay(Duration::from_secs(2)), ROWS).await;
    let call = hang_up_later(&writer, INSERT).await;
    eventually("the commit is sent", async || commits.load(Ordering::Relaxed) == 1).await;
    call.abort();
    assert_eq!(writer.lookout.audit(1).await[0]["outcome"], "ok");
    assert_eq!(writer.count("items").await, 4);
}

/// Starts a write. Aborting the task closes its connection.
async fn hang_up_later(writer: &Writer, sql: &str) -> AbortHandle {
    let token = writer.lookout.token(&["--scopes", "sql,sql:write"]).await;
    let request = http().post(writer.lookout.url("/mcp")).bearer_auth(token);
    tokio::spawn(request.json(&tool_call("run_write", json!({ "sql": sql }))).send()).abort_handle()
}

/// Takes the key of [`INSERT`], and then runs for a minute or more.
fn slow_insert(engine: Engine) -> String {
    let slow = match engine {
        Engine::Postgres => "(SELECT 0 FROM pg_sleep(60))",
        Engine::Mariadb => "SLEEP(60)",
        Engine::Sqlite => "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT min(i) FROM n)",
    };
    format!("{INSERT}, (5 + {slow}, 'five')")
}

/// Taking the same key shows that the slow write neither committed nor still holds its locks.
async fn assert_undone(writer: &Writer) {
    eventually("the key is free", async || !writer.client.call("run_write", dangerously(INSERT)).await.is_error).await;
    assert_eq!(writer.count("items").await, 4);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn ddl_that_mysql_ran_is_never_reported_as_a_timeout() {
    let config = format!("{ALL}[tenants.acme.limits]\ntimeout = \"4s\"");
    let (writer, _) = behind_proxy(Engine::Mariadb, "DROP TABLE", Fault::Delay(Duration::from_secs(60)), &config).await;
    assert_contains!(writer.client.error("run_write", dangerously("DROP TABLE items")).await, "the outcome is unknown");
    assert_eq!(writer.database.run("SHOW TABLES").await, "");
}

on_every_engine!(a_connection_that_died_while_idle_is_replaced: servers);
async fn a_connection_that_died_while_idle_is_replaced(engine: Engine) {
    let writer = Writer::start(engine, ITEMS, &format!("{ROWS}pool_size = 1")).await;
    let own_id = if engine == Engine::Postgres { "pg_backend_pid()" } else { "CONNECTION_ID()" };
    writer.write(&format!("UPDATE items SET name = {own_id} WHERE id = 1")).await;
    let id = writer.database.run("SELECT name FROM items WHERE id = 1").await;
    let end = if engine == Engine::Postgres {
        format!("SELECT pg_terminate_backend({id}, 20000)")
    } else {
        format!("KILL {id}")
    };
    writer.database.run(&end).await;
    assert_eq!(writer.write(INSERT).await, "1 row affected");
}
