//! Shoppers, receivers and an operator carry on while processes, links and the database break. Then
//! what each of them saw is held against the guarantees. See docs/guarantees.md.

mod caller;
mod check;
mod fleet;
mod neighbours;
mod operator;
mod plan;
mod receivers;
mod shoppers;
mod timeline;

use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use outboxd_tests::{App, Database, Postgres, PostgresOptions, json};
use tokio::time::{Instant, sleep};

use self::check::Evidence;
use self::fleet::Fleet;
use self::operator::Operator;
use self::plan::Plan;
use self::receivers::Receivers;
use self::shoppers::{LOCKED, Shoppers, UNDISTURBED};
use self::timeline::Clock;

/// A queue that has not shrunk for this long never will. The checker then says what is left in it.
const STUCK_AFTER: Duration = Duration::from_secs(30);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_guarantees_hold_while_processes_links_and_the_database_fail() {
    let plan = Plan::from_environment();
    println!("{plan}");
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most_files.min(10_240), most_files).unwrap();
    // A stalled link leaves its sessions open on the server.
    let options = PostgresOptions { tcp: true, settings: vec!["max_connections=400".into()] };
    let mut server = Postgres::throwaway_with(options).await.unwrap();
    // This API process only sets the scene. All traffic goes through the fleet's.
    let app = App::on(Database::migrated_on(&server).await, &[]).await;
    Evidence::watch_for_failures(&app.db).await;
    let clock = Clock::start();
    let receivers = Receivers::start(&app, plan.seed).await;
    let fleet = Fleet::start(&app.db, clock).await;
    let shoppers = Shoppers::open_shop(&app, &fleet, &plan).await;
    let operator = Operator::new(&app, &fleet, &receivers.flaky.id);

    // Before any fault: one destination is slow, one dead, a key held, a product locked, and requests bad.
    let lock = app.db.lock_product(LOCKED).await;
    let calm = Duration::from_secs(4);
    let nuisances = async {
        let began = Instant::now();
        while began.elapsed() < calm {
            fleet
                .apis(&app.backend)
                .post("/v1/orders", json!({"lines": 1}))
                .await
                .first()
                .expect(422);
            sleep(Duration::from_millis(100)).await;
        }
        drop(lock);
        receivers.release_held_key();
    };
    let (mut visits, ()) = tokio::join!(shoppers.come(0..UNDISTURBED, calm), nuisances);
    // Their webhooks are out before the first fault.
    sleep(Duration::from_millis(500)).await;

    let storm = async {
        let shopping = shoppers.come(UNDISTURBED..plan.orders, plan.length());
        let suffering = async { tokio::join!(shopping, fleet.suffer(&plan, &mut server)) };
        tokio::select! {
            (more, ()) = suffering => visits.extend(more),
            () = neighbours::carry_on(app.db.url(), plan.seed) => {}
        }
    };
    let replays = operator.work_during(storm, plan.seed).await;

    // A publisher's last transaction goes on without its client.
    app.db.wait_for_no_session("state = 'active' AND query LIKE 'BEGIN; %outbox.publish%'").await;

    receivers.heal();
    let (mut shortest, mut since) = (i64::MAX, Instant::now());
    while shortest > 0 && since.elapsed() < STUCK_AFTER {
        operator.replay_failed().await;
        sleep(Duration::from_millis(250)).await;
        let waiting = app.db.count("outbox.queue").await;
        if waiting < shortest {
            (shortest, since) = (waiting, Instant::now());
        }
    }
    fleet.prove_each_works_alone(&app).await;
    let timeline = fleet.stop().await;

    let report =
        Evidence::gather(&app.db, &plan, timeline, visits, replays).await.judge(&receivers);
    println!("{report}");
    assert!(report.is_clean(), "guarantees were broken with seed {}", plan.seed);
    app.verify().await;
}
