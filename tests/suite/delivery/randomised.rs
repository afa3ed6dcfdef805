//! Publishers, two workers, a flaky receiver and an operator, all at once. The receiver's log must show
//! that nothing was lost (G4) and that each key went in order (G5). `OUTBOXD_TEST_SEED` picks another run.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::future::join_all;
use outboxd_tests::{Reply, Request, Value, eventually, json, text};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::support::*;

const PUBLISHERS: u64 = 4;
const KEYS_EACH: u64 = 5;
const EVENTS_EACH: u64 = 150;

/// Each publisher has its own keys, so that the order of a key's commits is known.
async fn publish(hook: &Hook, publisher: u64, mut random: StdRng) -> Vec<(String, String)> {
    let mut published = vec![];
    for _ in 0..EVENTS_EACH {
        let key = format!("{publisher}-{}", random.random_range(0..KEYS_EACH));
        let event = hook.publish(&key, "").await;
        published.push((key, event));
        tokio::time::sleep(Duration::from_millis(random.random_range(0..20))).await;
    }
    published
}

fn flaky(mut random: StdRng) -> impl FnMut(&Request) -> Reply {
    move |_| {
        let reply = match random.random_range(0..200) {
            0 => Reply::status(410),
            1..10 => Reply::hang_up(),
            10..50 => Reply::status(500),
            _ => Reply::ok(),
        };
        reply.delay(Duration::from_millis(random.random_range(0..8)))
    }
}

/// Acts until `done`, and returns the keys of which a delivered event was replayed.
async fn operate(hook: &Hook, mut random: StdRng, done: &Cell<bool>) -> HashSet<String> {
    let mut replayed = HashSet::new();
    while !done.get() {
        let (action, state) = match random.random_range(0..20) {
            0 => ("pause", ""),
            1..5 => ("resume", ""),
            5 => ("retry-now", ""),
            6 => ("replay", "delivered"),
            7..10 => ("discard", *["pending", "held", "failed"].choose(&mut random).unwrap()),
            _ => ("replay", "failed"),
        };
        if state.is_empty() {
            hook.control(action).await;
            continue;
        }
        let page = hook.app.operator.get(&format!("/v1/deliveries?state={state}&limit=20")).await;
        // Half of the keys see no replay of a delivered event, and so must get each exactly once.
        let eligible = |delivery: &&Value| {
            action == "discard" || text(&delivery["key"]) < "2" || state == "failed"
        };
        let page = page.expect(200);
        let Some(delivery) = page["data"].as_array().unwrap().choose(&mut random).filter(eligible)
        else {
            continue;
        };
        // The delivery may have moved on.
        let answer = act(&hook.app, action, delivery).await;
        assert!(matches!(answer.status, 200 | 409), "{answer:?}");
        if answer.status == 200 && state == "delivered" {
            replayed.insert(text(&delivery["key"]).to_owned());
        }
    }
    replayed
}

/// `events` are one key's, in the order of their commits, and `requests` are all that carried one of them.
fn check_key(events: &[&str], requests: &[&Request], discarded: &HashSet<&str>, replayed: bool) {
    for pair in requests.windows(2) {
        assert!(!pair[0].overlaps(pair[1]), "two of one key at once: {pair:#?}");
    }
    let position = |request: &Request| events.iter().position(|id| *id == request.id()).unwrap();
    let mut accepted = vec![];
    for request in requests {
        let passed_over = events[..position(request)]
            .iter()
            .find(|id| !accepted.contains(*id) && !discarded.contains(*id));
        assert_eq!(passed_over, None, "{} was sent ahead of its turn", request.id());
        accepted.extend((request.status == Some(200)).then_some(request.id()));
    }
    let kept: Vec<_> = events.iter().copied().filter(|id| !discarded.contains(id)).collect();
    if replayed {
        // Of each event only its last arrival counts: those are in order, so the receiver ends on the newest.
        let last = |id| accepted.iter().rposition(|seen| seen == id).expect("an event was lost");
        assert!(kept.iter().map(last).is_sorted(), "{kept:?} arrived as {accepted:?}");
    } else {
        assert_eq!(accepted, kept);
        assert!(requests.iter().map(|request| position(request)).is_sorted());
    }
}

#[tokio::test]
async fn nothing_is_lost_or_out_of_order_whatever_happens_at_once() {
    let seed = std::env::var("OUTBOXD_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let random = |stream: u64| StdRng::seed_from_u64(seed * 100 + stream);
    let hook =
        Hook::start(merged(attempts(2), json!({"max_in_flight": 4, "breaker_threshold": 4}))).await;
    let app = &hook.app;
    hook.receiver.script(flaky(random(10)));
    let (_steady, done) = (app.worker().await, Cell::new(false));

    let publishing = async {
        let all = join_all((0..PUBLISHERS).map(|n| publish(&hook, n, random(n)))).await;
        done.set(true);
        all.concat()
    };
    let restarting = async {
        let mut random = random(11);
        while !done.get() {
            let worker = app.worker().await;
            tokio::time::sleep(Duration::from_millis(random.random_range(200..800))).await;
            worker.stop().await;
        }
    };
    let (published, replayed, ()) =
        tokio::join!(publishing, operate(&hook, random(12), &done), restarting);
    hook.receiver.always(Reply::ok());
    eventually("the queue is empty", async || {
        hook.control("resume").await;
        act_on_all(app, "replay", json!({"filter": {"state": "failed"}})).await;
        app.db.count("outbox.queue").await == 0
    })
    .await;

    let discarded = app.operator.list("/v1/deliveries?state=discarded&limit=1000").await;
    let discarded = discarded.iter().map(|delivery| text(&delivery["event_id"])).collect();
    let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
    published.iter().for_each(|(key, event)| by_key.entry(key).or_default().push(event.as_str()));
    let log = hook.receiver.requests();
    for (key, events) in by_key {
        let requests: Vec<_> =
            log.iter().filter(|request| events.contains(&request.id())).collect();
        check_key(&events, &requests, &discarded, replayed.contains(key));
    }
    let recorded: i64 = app.db.value("SELECT sum(attempt_count) FROM outbox.history").await;
    assert_eq!(recorded, log.len() as i64);
    app.verify().await;
}
