//! How much work the database does, by its own counters.

use std::time::{Duration, Instant};

use outboxd_tests::{App, Process, Receiver, Reply, json};
use sqlx::postgres::PgListener;

use super::support::*;

/// A worker whose work is counted.
struct Metered<'a> {
    app: &'a App,
    worker: Process,
    started: Instant,
}

struct Work {
    seconds: f64,
    polls: i64,
    exchanges: i64,
    queue_rows: i64,
    destination_rows: i64,
    /// Dead ones too.
    index_entries: i64,
}

impl<'a> Metered<'a> {
    async fn start(app: &'a App) -> Self {
        app.db.execute("SELECT pg_stat_reset()").await;
        let started = Instant::now();
        let env = [("PGAPPNAME", "metered"), ("PGOPTIONS", "-c track_functions=pl")];
        Self { app, worker: app.worker_with(&env).await, started }
    }

    async fn finish(self) -> Work {
        let db = &self.app.db;
        self.worker.kill().await;
        let seconds = self.started.elapsed().as_secs_f64();
        db.wait_for_no_session("application_name = 'metered'").await;
        let calls = async |function: &str| {
            db.value(&format!("SELECT coalesce(sum(calls), 0)::bigint FROM pg_stat_user_functions WHERE funcname = '{function}'")).await
        };
        let rows = async |tables: &str| {
            db.value(&format!("SELECT sum(seq_tup_read + idx_tup_fetch)::bigint FROM pg_stat_user_tables WHERE relname IN ({tables})")).await
        };
        Work {
            seconds,
            polls: calls("due_destinations").await,
            exchanges: calls("exchange").await,
            queue_rows: rows("'queue'").await,
            destination_rows: rows("'destinations', 'gates'").await,
            index_entries: db.value("SELECT sum(idx_tup_read)::bigint FROM pg_stat_user_indexes WHERE schemaname = 'outbox'").await,
        }
    }
}

/// Far quicker than `outbox.publish` for each. `key` is SQL that may use `n`.
async fn flood(app: &App, count: usize, key: &str) {
    app.db
        .execute(&format!(
            "SELECT FROM (SELECT outbox.append(array_agg('thing.changed'::text), array_agg(({key})::text), array_agg(to_json(n)))
                          FROM generate_series(1, {count}) n) appended"
        ))
        .await;
}

/// Hangs after this many requests, so that the worker stops claiming.
fn accept_only(receiver: &Receiver, count: usize) {
    (0..count).for_each(|_| receiver.next(Reply::ok()));
    receiver.always(Reply::hang());
}

#[tokio::test]
async fn plans_made_while_the_queue_was_empty_read_little_once_it_has_100_000_rows() {
    // A queue that was never used, one that is nearly empty, and one that was full and keeps its pages.
    for (used, left) in [(0, 0), (1, 1), (5000, 0)] {
        let settings = json!({"max_in_flight": 10, "retry": {"first_delay_ms": 10}});
        let Hook { app, receiver, .. } = Hook::start(settings).await;
        app.db.execute("ALTER TABLE outbox.queue SET (autovacuum_enabled = off)").await;
        if used > 0 {
            flood(&app, used, "n").await;
        }
        app.db.execute(&format!("DELETE FROM outbox.queue WHERE event_seq > {left}")).await;
        app.db.execute("VACUUM ANALYZE").await;
        let metered = Metered::start(&app).await;
        receiver.next(Reply::status(500));
        for count in 1..=10 {
            app.publish("thing.changed", Some("early"), json!(0)).await;
            receiver.wait_for(1 + left + count).await;
        }
        receiver.next(Reply::status(500));
        accept_only(&receiver, 200);

        flood(&app, 100_000, "n").await;
        receiver.wait_for(222 + left).await;

        let work = metered.finish().await;
        assert!(work.queue_rows < 20_000, "{} rows read after {used} and {left}", work.queue_rows);
        // Those in flight, and the largest read-ahead.
        assert!(app.db.count(LEASED).await <= 10 + 1500);
    }
}

#[tokio::test]
async fn a_claim_does_not_read_the_backlog_of_each_key() {
    let Hook { app, receiver, .. } = Hook::start(json!({"max_in_flight": 10})).await;
    accept_only(&receiver, 300);
    flood(&app, 40_000, "n % 500").await;

    let metered = Metered::start(&app).await;
    receiver.wait_for(310).await;

    let work = metered.finish().await;
    assert!(work.queue_rows < 15_000, "{} rows read", work.queue_rows);
}

#[tokio::test]
async fn what_has_finished_since_an_old_snapshot_is_not_read_again() {
    let Hook { app, receiver, .. } = Hook::start(json!({})).await;
    let backup = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT pg_current_xact_id()";
    let _backup = app.db.hold(backup).await;
    flood(&app, 8_000, "CASE WHEN n > 1000 THEN n ELSE 0 END").await;
    let worker = app.worker().await;
    drained(&app).await;
    worker.stop().await;
    app.db.wait_for_no_session("query LIKE '%outbox.exchange(%' AND pid <> pg_backend_pid()").await;

    let metered = Metered::start(&app).await;
    for count in 1..=100 {
        app.publish("thing.changed", Some("0"), json!(0)).await;
        receiver.wait_for(8_000 + count).await;
    }

    // The worker's first poll reads each event once. One scan from the start for each claim would read 800,000.
    let work = metered.finish().await;
    assert!(work.index_entries < 100_000, "{} index entries read", work.index_entries);
}

#[tokio::test]
async fn lanes_that_wait_for_answers_keep_their_leases_with_no_exchange() {
    let Hook { app, receiver, .. } = Hook::start(json!({"max_in_flight": 1})).await;
    receiver.always(Reply::ok().delay(Duration::from_secs(12)));
    for _ in 1..100 {
        app.webhook(&receiver, json!({"max_in_flight": 1})).await;
    }
    flood(&app, 1, "n").await;
    let metered = Metered::start(&app).await;
    receiver.wait_for(100).await;
    let _rival = app.worker().await;

    drained(&app).await;

    let work = metered.finish().await;
    assert_eq!((receiver.count(), app.db.count("outbox.earlier_attempts").await), (100, 0));
    assert!(work.exchanges < 400, "{} exchanges", work.exchanges);
}

#[tokio::test]
async fn a_claim_stops_at_32_mib_of_payloads() {
    let Hook { app, receiver, .. } = Hook::start(json!({"body": "{}"})).await;
    receiver.always(Reply::hang());
    let of_1_mib = "SELECT outbox.publish('thing.changed', to_json(repeat('x', 1048574))) FROM generate_series(1, 40)";
    app.db.execute(of_1_mib).await;

    let _worker = app.worker().await;
    receiver.wait_for(32).await;

    assert_eq!(app.db.count(LEASED).await, 32);
}

#[tokio::test]
async fn a_key_with_100_000_events_behind_a_failing_one_costs_other_keys_nothing() {
    let hook = Hook::start(long_backoff()).await;
    let app = &hook.app;
    hook.refuse("first");
    hook.publish("stuck", "first").await;
    flood(app, 100_000, "'stuck'").await;
    let overtaker = hook.publish("other", "overtaker").await;

    let parker = app.worker().await;
    wait_for_rows(app, "outbox.queue WHERE state = 'held'", 100_000).await;
    reaches(app, &overtaker, "delivered").await;
    parker.stop().await;
    let parked_later = "outbox.queue WHERE age(xmin) < (SELECT age(xmin) FROM outbox.history)";
    assert!(app.db.count(parked_later).await > 50_000, "it waited for the parking to end");

    let metered = Metered::start(app).await;
    publish_series(app, "thing.changed", 200, "n::text").await;
    hook.receiver.wait_for(202).await;
    let work = metered.finish().await;
    assert!(work.queue_rows < 20_000, "{} rows read", work.queue_rows);
}

#[tokio::test]
async fn a_poll_reads_nothing_of_1_000_idle_destinations() {
    let hook = Hook::start(json!({})).await;
    let idle = "WITH made AS (
                    INSERT INTO outbox.destinations (definition)
                    SELECT definition || jsonb_build_object('name', n::text) FROM outbox.destinations, generate_series(1, 1000) n
                    RETURNING number),
                placed AS (INSERT INTO outbox.positions (destination) SELECT number FROM made)
                INSERT INTO outbox.gates (destination) SELECT number FROM made";
    hook.app.db.execute(idle).await;

    let metered = Metered::start(&hook.app).await;
    for count in 1..=10 {
        hook.publish("key", "label").await;
        hook.receiver.wait_for(count).await;
    }

    let work = metered.finish().await;
    assert!(work.polls >= 5 && work.exchanges < 100, "{} exchanges", work.exchanges);
    // The one set-up statement above may report its thousand rows late.
    assert!(work.destination_rows < 3_000, "{} rows read", work.destination_rows);
}

#[tokio::test]
async fn an_idle_worker_only_polls_and_seldom() {
    let hook = Hook::start(long_backoff()).await;
    hook.refuse("waiting");
    let metered = Metered::start(&hook.app).await;
    hook.publish("key", "waiting").await;
    hook.publish("key", "held").await;
    hook.receiver.wait_for(1).await;

    tokio::time::sleep(Duration::from_secs(2)).await;

    let work = metered.finish().await;
    assert!(work.exchanges <= 10, "{} exchanges", work.exchanges);
    assert!((work.polls as f64) < 25.0 + 2.0 * work.seconds, "{} polls", work.polls);
}

#[tokio::test]
async fn lanes_that_cannot_send_do_not_answer_every_doorbell() {
    let paused = Hook::start(json!({})).await;
    paused.control("pause").await;
    let (app, hanging, failing) = (&paused.app, Receiver::start().await, Receiver::start().await);
    hanging.always(Reply::hang());
    failing.always(Reply::status(500));
    app.webhook(&hanging, json!({"max_in_flight": 1})).await;
    app.webhook(&failing, json!({"max_in_flight": 1, "breaker_threshold": 1})).await;
    app.webhook(&paused.receiver, json!({"rate_per_second": 1})).await;
    let unserved = json!({"name": "mail", "kind": "email", "from": "a@example.com", "to": "b@example.com", "subject": "s", "text": "t"});
    app.admin.post("/v1/destinations", unserved).await.expect(201);

    let metered = Metered::start(app).await;
    publish_steadily(app).await;

    // Each second: 4 when paused, 4 when down, 10 under a rate limit, and 1 for each of the others.
    let work = metered.finish().await;
    assert!(work.polls > 50, "only {} polls", work.polls);
    assert!((work.exchanges as f64) < 20.0 + 25.0 * work.seconds, "{} exchanges", work.exchanges);
}

async fn publish_steadily(app: &App) {
    let steady = "DO $$ BEGIN FOR n IN 1..300 LOOP
                      PERFORM outbox.publish('thing.changed', '1'), pg_sleep(0.005); COMMIT;
                  END LOOP; END $$";
    app.db.execute(steady).await;
}

#[tokio::test]
async fn of_many_publishers_only_one_notifies_until_a_worker_polls_again() {
    let hook = Hook::start(json!({})).await;
    let db = &hook.app.db;
    let mut listener = PgListener::connect(db.url()).await.unwrap();
    listener.listen("outboxd").await.unwrap();

    for _ in 0..2 {
        db.execute("SELECT outbox.due_destinations('{webhook}', NULL, NULL)").await;
        let publish = |_| db.execute("SELECT outbox.publish('thing.changed', '1')");
        futures_util::future::join_all((0..20).map(publish)).await;
        db.execute("NOTIFY outboxd, 'end'").await;

        assert_eq!(listener.recv().await.unwrap().payload(), "1");
        assert_eq!(listener.recv().await.unwrap().payload(), "end");
    }
}
