//! Limits on rows, cells, answers and memory.

use serde_json::json;

use super::{body, numbers, query, refusal};
use crate::support::{Database, Engine, Home};
use crate::{assert_contains, on_every_engine};

/// An expression for `length` letters.
fn text(engine: Engine, length: usize) -> String {
    match engine {
        Engine::Sqlite => format!("printf('%.*c', {length}, 'x')"),
        _ => format!("repeat('x', {length})"),
    }
}

on_every_engine!(rows_are_capped_without_reading_the_rest);
async fn rows_are_capped_without_reading_the_rest(engine: Engine) {
    let database = Database::new(engine, "").await;
    let (_lookout, client) = database.serve("pool_size = 1").await;
    // Neither would end before the deadline if it were read whole.
    let endless = numbers(engine, 100_000_000_000);
    for sql in [endless.clone(), format!("{endless} LIMIT 99000000000")] {
        let table = query(&client, &sql).await;
        assert!(table.ends_with("\n200\n\n(first 200 rows; more exist: narrow the query or raise limit)"), "{table}");
    }
    let most = client.ok("query_database", json!({ "sql": endless, "limit": 5000 })).await;
    assert_contains!(most, "\n1000\n\n(first 1000 rows; more exist: that is the most for one call");
    assert!(query(&client, &numbers(engine, 200)).await.ends_with("\n200\n\n(200 rows)"));
}

on_every_engine!(the_cap_does_not_change_what_a_query_means);
async fn the_cap_does_not_change_what_a_query_means(engine: Engine) {
    let database = Database::new(engine, &format!("CREATE TABLE big AS {};", numbers(engine, 3000))).await;
    let (_lookout, client) = database.serve("").await;
    let first_two = async |sql: &str| client.ok("query_database", json!({ "sql": sql, "limit": 2 })).await;
    assert_eq!(body(&first_two("SELECT n FROM big ORDER BY n DESC").await), "3000\n2999");
    assert_eq!(body(&first_two("SELECT count(*) FROM (SELECT n FROM big UNION SELECT n FROM big) x").await), "3000");
    assert_eq!(body(&first_two("SELECT count(*) OVER () FROM big -- all").await), "3000\n3000");
    assert_eq!(first_two("SELECT n FROM big ORDER BY n LIMIT 1 OFFSET 2500").await, "n\n2501\n\n(1 row)");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn postgres_keeps_its_parallel_plans() {
    let script = "CREATE TABLE big AS SELECT generate_series(1, 300000) n; ALTER TABLE big SET (parallel_workers = 2);
        CREATE FUNCTION in_parallel() RETURNS bool LANGUAGE plpgsql PARALLEL SAFE COST 1000 AS
        'BEGIN PERFORM set_config(''app.x'', ''1'', true); RETURN false; EXCEPTION WHEN OTHERS THEN RETURN true; END';
        ANALYZE big;";
    let database = Database::new(Engine::Postgres, script).await;
    let (_lookout, client) = database.serve("").await;
    // Postgres 15 and 16 start no subtransaction in parallel mode, and later ones refuse the setting.
    for sql in ["SELECT bool_and(in_parallel()) FROM big", "SELECT bool_and(in_parallel()) FROM big WHERE ';' = ';'"] {
        let reply = client.call("query_database", json!({ "sql": sql })).await;
        assert!(reply.text.contains("parallel operation") || reply.text.contains("\nt\n"), "{}", reply.text);
    }
}

on_every_engine!(a_very_long_statement_is_guarded_and_answered);
async fn a_very_long_statement_is_guarded_and_answered(engine: Engine) {
    let database = Database::new(engine, &format!("CREATE TABLE big AS {};", numbers(engine, 1000))).await;
    let (_lookout, client) = database.serve("").await;
    let even: Vec<String> = (0..20_000).map(|half| (2 * half).to_string()).collect();
    let filter = format!("FROM big WHERE n IN ({})", even.join(", "));
    assert_eq!(body(&query(&client, &format!("SELECT count(*) {filter}")).await), "500");
    assert_contains!(refusal(&client, &format!("DELETE {filter}")).await, "read_only: ");
    assert_eq!(database.run("SELECT count(*) FROM big;").await, "1000");
}

on_every_engine!(long_cells_and_answers_are_cut_and_say_so);
async fn long_cells_and_answers_are_cut_and_say_so(engine: Engine) {
    let database = Database::new(engine, "").await;
    let (_lookout, client) = database.serve("").await;
    let two = query(&client, &format!("SELECT {} AS a, 1 AS b", text(engine, 5000))).await;
    assert_eq!(body(&two), format!("{}…(cut; 5000 characters in all)\t1", "x".repeat(2000)));
    assert_eq!(body(&query(&client, &format!("SELECT {} AS a", text(engine, 39_000))).await), "x".repeat(39_000));

    let one = query(&client, &format!("SELECT {} AS a", text(engine, 1_000_000))).await;
    assert_contains!(one, "(cut; 1000000 characters in all)");
    let many =
        query(&client, &format!("SELECT {} AS a FROM ({}) x", text(engine, 100_000), numbers(engine, 900))).await;
    assert_contains!(many, "(first 19 rows; more exist: the answer is full");
    assert!([one, many].iter().all(|answer| (36_000..=40_000).contains(&answer.chars().count())));
}

on_every_engine!(a_huge_row_is_refused);
async fn a_huge_row_is_refused(engine: Engine) {
    let database = Database::new(engine, "").await;
    let (_lookout, client) = database.serve("pool_size = 1").await;
    let half = text(engine, 34 << 20);
    assert_contains!(
        refusal(&client, &format!("SELECT {half}, {half}")).await,
        "too_large: a row or value is over 64 MiB"
    );
    assert_eq!(body(&query(&client, "SELECT 1").await), "1");
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn sqlite_cannot_exhaust_memory() {
    let database = Database::new(Engine::Sqlite, "").await;
    let (lookout, client) = database.serve("").await;
    let (endless, many) = (numbers(Engine::Sqlite, u64::MAX >> 1), numbers(Engine::Sqlite, 400));
    for sql in [
        format!("SELECT n, zeroblob(100000) || n FROM ({endless}) ORDER BY -n"),
        format!("SELECT length(group_concat(zeroblob(100000) || 'x' || hex(zeroblob(100000)))) FROM ({many})"),
        "SELECT zeroblob(900000000)".to_owned(),
    ] {
        assert_contains!(refusal(&client, &sql).await, "too_large: ");
    }
    assert_eq!(body(&query(&client, "SELECT 1").await), "1");
    assert_eq!(lookout.audit(4).await.len(), 4);
}

/// Each of these outgrows its cache, and so goes through a temporary file.
#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs tests/run"]
async fn large_sqlite_sorts_are_exact_and_stay_off_the_disk() {
    let rows = numbers(Engine::Sqlite, 300_000);
    let script = format!("CREATE TABLE t AS SELECT n, printf('%060d', n * 7919 % 100003) AS key FROM ({rows});");
    let database = Database::new(Engine::Sqlite, &script).await;
    let scratch = tempfile::tempdir().unwrap();
    let touched = || scratch.path().metadata().unwrap().modified().unwrap();
    let before = touched();
    let lookout = Home::new(&database.config("")).env("SQLITE_TMPDIR", scratch.path().to_str().unwrap()).serve().await;
    let client = lookout.client(&[]).await;
    for sql in [
        "SELECT key, count(*), sum(n) FROM t GROUP BY key HAVING min(n) % 9001 = 0",
        "SELECT count(DISTINCT key) FROM t",
        "SELECT sum(a.n - b.n), count(*) FROM t a JOIN t b USING (key) WHERE a.n < b.n",
        "SELECT sum(n * place % 1009) FROM (SELECT n, row_number() OVER (ORDER BY key, n) AS place FROM t)",
    ] {
        assert_eq!(body(&query(&client, sql).await), database.run(&format!("{sql};")).await, "{sql}");
    }
    assert_eq!(touched(), before);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_value_that_mariadb_cut_is_reported() {
    let database = Database::new(Engine::Mariadb, "").await;
    let (_lookout, client) = database.serve("").await;
    let sql = "SELECT length(group_concat(seq)) FROM seq_1_to_400000";
    assert_contains!(query(&client, sql).await, "the engine warns: ", "GROUP_CONCAT");
}
