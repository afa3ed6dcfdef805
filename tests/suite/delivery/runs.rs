//! A worker leases several events of one key together, and sends them one by one.

use outboxd_tests::{Gate, Process, Reply, eventually, json};

use super::support::*;

const EVENTS: u64 = 400;

/// Returns once the worker has leased a run, and the receiver is keeping one of it waiting, with its number.
async fn in_the_middle_of_a_run(hook: &Hook, then: Reply) -> (Process, Gate, u64) {
    publish_series(&hook.app, "thing.changed", EVENTS as usize, "'one'").await;
    let worker = hook.app.worker().await;
    // Where a run starts depends on timing. So the receiver stops now and then, until that is inside one.
    let mut gate = Gate::default();
    (0..30).for_each(|_| hook.receiver.next(Reply::ok()));
    hook.receiver.next(Reply::ok().after(&gate));
    for stop in (31..EVENTS - 3).step_by(3) {
        hook.receiver.wait_for(stop as usize).await;
        let has_run_ahead =
            hook.app.db.count(&format!("{LEASED} WHERE seq > {stop} + 2")).await > 0;
        let passed = std::mem::take(&mut gate);
        hook.receiver.next(Reply::ok());
        if !has_run_ahead {
            hook.receiver.next(Reply::ok());
        }
        hook.receiver.next(if has_run_ahead { then.clone() } else { Reply::ok() }.after(&gate));
        passed.open();
        if has_run_ahead {
            hook.receiver.wait_for(stop as usize + 2).await;
            return (worker, gate, stop + 2);
        }
    }
    panic!("no run was leased");
}

#[tokio::test]
async fn a_run_stops_at_its_first_failure() {
    let hook = Hook::start(attempts(1)).await;
    let (_worker, gate, failing) = in_the_middle_of_a_run(&hook, Reply::status(500)).await;

    gate.open();

    let failed = shown(&hook.app, "state=failed").await;
    wait_for_rows(&hook.app, "outbox.deliveries WHERE state = 'held'", (EVENTS - failing) as i64)
        .await;
    assert_eq!(hook.receiver.count() as u64, failing);
    act(&hook.app, "replay", &failed).await.expect(200);
    drained(&hook.app).await;
    let requests = hook.receiver.requests();
    assert_eq!(accepted_numbers(&requests, "one"), Vec::from_iter(1..=EVENTS));
    assert!(requests.windows(2).all(|pair| !pair[0].overlaps(&pair[1])));
}

#[tokio::test]
async fn what_a_run_has_sent_is_recorded_while_it_stalls_and_another_worker_takes_the_rest() {
    let hook = Hook::start(json!({})).await;
    let (worker, _gate, stalled) = in_the_middle_of_a_run(&hook, Reply::hang()).await;
    wait_for_rows(&hook.app, "outbox.history", stalled as i64 - 1).await;
    hook.app.verify().await;

    worker.kill().await;
    let _next = hook.app.worker().await;

    drained(&hook.app).await;
    assert_eq!(accepted_numbers(&hook.receiver.requests(), "one"), Vec::from_iter(1..=EVENTS));
}

#[tokio::test]
async fn a_replay_in_the_middle_of_a_run_ends_on_the_newest() {
    let hook = Hook::start(json!({})).await;
    let (_worker, gate, _) = in_the_middle_of_a_run(&hook, Reply::ok()).await;

    hook.app.operator.call("POST", "/v1/deliveries/dlv_5_1/replay").await.expect(200);
    gate.open();

    let again = Vec::from_iter(5..=EVENTS);
    eventually("all from the fifth on have come again", async || {
        accepted_numbers(&hook.receiver.requests(), "one").ends_with(&again)
    })
    .await;
    drained(&hook.app).await;
    assert!(hook.receiver.requests().windows(2).all(|pair| !pair[0].overlaps(&pair[1])));
}
