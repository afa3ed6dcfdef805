use outboxd_tests::{App, Receiver, Signal, json};

use super::{CommandLine, assert_refused, assert_says, fail, publish, with_partner};

const FAILED: &str = "outbox.queue WHERE state = 'failed'";
const AUDITED_COUNTS: &str = "SELECT (detail ->> 'count')::bigint FROM outbox.audit WHERE action LIKE 'deliveries.%' ORDER BY id";

#[tokio::test]
async fn a_bulk_change_needs_a_state_a_sound_filter_and_consent() {
    let db = with_partner().await;
    publish(&db, 3).await;
    fail(&db, "true").await;

    for (arguments, complaint) in [
        ("--state failed", "Discard 3 failed deliveries of all destinations?"),
        ("--yes", "--state pending or held or failed"),
        ("--yes --state delivered", "--state pending or held or failed"),
        ("--yes --state failed dlv_1_1", "cannot be used with"),
        ("--yes --state failed --destination=", "no such destination"),
        ("--yes --state failed --key=", "--key is invalid"),
        ("--yes --state failed --since=", "--since is invalid"),
        ("--yes --state failed --last-status 4xx", "from 100 to 999"),
    ] {
        let discard = db.command(&format!("deliveries discard {arguments}")).stdin("y\n");
        assert_refused(discard.run().await, complaint);
    }
    let dry_run = db.run("deliveries discard --state failed --dry-run --yes --json").await;
    assert_eq!(dry_run.json(), json!({"count": 3}));
    assert_says(&db.run("deliveries discard --state held").await.ok(), "No delivery matches");
    assert_eq!(db.count(FAILED).await, 3);
}

#[tokio::test]
async fn a_discard_of_several_batches_takes_only_what_matches() {
    let db = with_partner().await;
    publish(&db, 5000).await;
    fail(&db, "event_seq % 10 <> 0").await;

    let discard = db.run("deliveries discard --state failed --destination partner --yes").await;

    assert_eq!(discard.ok(), "Discarded 4,500 deliveries.");
    assert_eq!(db.count("outbox.queue WHERE state = 'pending'").await, 500);
    assert_eq!(db.count("outbox.history WHERE state = 'discarded'").await, 4500);
    assert_eq!(db.column::<i64>(AUDITED_COUNTS).await, [4500]);
    db.run("verify").await.ok();
}

#[tokio::test]
async fn an_interrupted_replay_is_finished_by_running_it_again() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let db = with_partner().await;
        publish(&db, 4500).await;
        fail(&db, "true").await;
        // Every batch but the first amends the audit entry.
        let second_batch = db.suspend("UPDATE ON outbox.audit").await;
        let replay = db.command("deliveries replay --state failed --yes").spawn();
        db.wait_for_blocked(1).await;

        replay.signal(signal);
        let output = replay.wait().await;
        drop(second_batch);

        let left = db.count(FAILED).await;
        assert!((1..4500).contains(&left), "{left}");
        if signal == Signal::SIGINT {
            assert_refused(output, "run the same command again");
        }
        let again = db.run("deliveries replay --state failed --yes --json").await.json();
        assert_eq!(again, json!({"count": left}));
        assert_eq!(db.count("outbox.queue WHERE state = 'pending'").await, 4500);
        assert_eq!(db.column::<i64>(AUDITED_COUNTS).await, [4500 - left, left]);
    }
}

#[tokio::test]
async fn what_a_wrong_url_accepted_reaches_the_right_one_once_and_in_order() {
    let app = App::start().await;
    let _worker = app.worker().await;
    let (wrong, right) = (Receiver::start().await, Receiver::start().await);
    app.webhook(&wrong, json!({"name": "partner"})).await;
    let mut events = Vec::new();
    for number in 0..5 {
        events.push(app.publish("invoice.paid", Some("one-key"), json!(number)).await);
    }
    app.wait_for_deliveries("state=delivered", 5).await;

    let replay =
        "deliveries replay --state delivered --destination partner --since 1h --yes --json";
    app.db.run("destinations pause partner").await.ok();
    app.db.run(&format!("destinations update partner --url {}", right.url())).await.ok();
    assert_eq!(app.db.run(replay).await.json()["count"], 5);
    assert_eq!(app.db.run(replay).await.json()["count"], 0);
    app.db.run("destinations resume partner").await.ok();

    app.wait_for_deliveries("state=delivered", 5).await;
    assert_eq!(Vec::from_iter(right.requests().iter().map(|request| request.id())), events);
}
