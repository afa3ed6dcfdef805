//! Shoppers arrive at a steady rate. Each places one order, and takes it some steps further.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use outboxd_tests::{App, json, order_of};
use rand::prelude::*;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

use super::caller::{Caller, Told};
use super::fleet::Fleet;
use super::plan::Plan;

/// So many shoppers come before the first fault.
pub const UNDISTURBED: usize = 80;
/// The steady receiver refuses this shopper's events for a while.
pub const WITH_HELD_KEY: usize = 0;
/// This shopper wants the product that is locked for a while.
pub const WITH_LOCKED_PRODUCT: usize = 1;
pub const LOCKED: &str = "locked";
const SCARCE: &str = "scarce";
const PLENTIFUL: [&str; 5] = ["mug", "cap", "pen", "bag", "pin"];
/// The others wait outside, so that an outage is not followed by an overload.
const MOST_AT_ONCE: usize = 600;

/// The steps of an inner list race each other.
const JOURNEYS: [&[&[&str]]; 7] = [
    &[&["confirm"], &["fulfill"]],
    &[&["confirm"], &["cancel"]],
    &[&["confirm", "cancel"]],
    &[&["confirm"]],
    &[&["cancel"]],
    &[],
    &[],
];

pub struct Shoppers {
    caller: Caller,
    seed: u64,
    orders: usize,
}

/// One try at an order. Its email address is unique, and so finds it in the database.
pub struct Visit {
    pub shopper: usize,
    pub email: String,
    pub lines: Vec<(&'static str, i64)>,
    pub placing: Told,
    pub steps: Vec<(&'static str, Told)>,
}

/// Each product with its units at the start.
pub fn opening_stock(orders: usize) -> Vec<(&'static str, i64)> {
    let plenty = PLENTIFUL.into_iter().chain([LOCKED]).map(|sku| (sku, 3 * orders as i64));
    plenty.chain([(SCARCE, orders as i64 / 50)]).collect()
}

impl Shoppers {
    pub async fn open_shop(app: &App, fleet: &Fleet<'_>, plan: &Plan) -> Self {
        for (sku, units) in opening_stock(plan.orders) {
            app.product(sku, 1200, units).await;
        }
        Self { caller: fleet.apis(&app.backend), seed: plan.seed, orders: plan.orders }
    }

    pub async fn come(&self, shoppers: Range<usize>, within: Duration) -> Vec<Visit> {
        let (began, gap) = (Instant::now(), within / shoppers.len() as u32);
        let room = Arc::new(Semaphore::new(MOST_AT_ONCE));
        let mut shopping = Vec::new();
        for (shopper, position) in shoppers.zip(0..) {
            sleep_until(began + gap * position).await;
            let place = room.clone().acquire_owned().await;
            let seed = self.seed.wrapping_mul(self.orders as u64).wrapping_add(shopper as u64);
            let visits = shop(self.caller.clone(), shopper, StdRng::seed_from_u64(seed));
            shopping.push(tokio::spawn(async move { (visits.await, place).0 }));
        }
        let mut visits = Vec::new();
        for shopper in shopping {
            visits.extend(shopper.await.unwrap());
        }
        visits
    }
}

async fn shop(caller: Caller, shopper: usize, mut random: StdRng) -> Vec<Visit> {
    let mut skus = PLENTIFUL.to_vec();
    skus.shuffle(&mut random);
    skus.truncate(random.random_range(1..=3));
    skus.extend((shopper == WITH_LOCKED_PRODUCT).then_some(LOCKED));
    skus.extend(random.random_bool(0.05).then_some(SCARCE));
    let mut lines: Vec<_> = skus.into_iter().map(|sku| (sku, random.random_range(1..=3))).collect();
    let journey =
        if shopper == WITH_HELD_KEY { JOURNEYS[0] } else { JOURNEYS.choose(&mut random).unwrap() };

    let mut visits = Vec::new();
    let mut visit = place(&caller, shopper, "first", &lines).await;
    if visit.placing.first().status != 201 {
        visit.placing.first().expect(409);
        assert_eq!(lines.pop().unwrap().0, SCARCE, "{}", visit.placing.first().body);
        visits.push(std::mem::replace(&mut visit, place(&caller, shopper, "second", &lines).await));
    }
    let order = visit.placing.first().expect(201);
    for steps in journey {
        let path = |step| format!("/v1/orders/{}/{step}", outboxd_tests::text(&order["id"]));
        let paths: Vec<_> = steps.iter().map(path).collect();
        let told = join_all(paths.iter().map(|path| caller.post(path, json!({})))).await;
        visit.steps.extend(steps.iter().copied().zip(told));
    }
    visits.push(visit);
    visits
}

async fn place(caller: &Caller, shopper: usize, nth: &str, lines: &[(&'static str, i64)]) -> Visit {
    let email = format!("shopper-{shopper}-{nth}@example.com");
    let mut order = order_of(lines);
    order["customer"]["email"] = json!(email);
    let placing = caller.post("/v1/orders", order).await;
    Visit { shopper, email, lines: lines.to_vec(), placing, steps: Vec::new() }
}
