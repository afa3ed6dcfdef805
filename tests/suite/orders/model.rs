//! Random sequences of adjustments, orders, steps and repeats, against a model of the shop.

use outboxd_tests::{App, Call, Response, Value, eventually, json, text};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const PRICES: [i64; 3] = [100, 250, 999];
const SEQUENCES: usize = 8;

#[derive(Debug, Clone)]
enum Action {
    Adjust { product: usize, delta: i64 },
    Place { lines: Vec<(usize, i64)> },
    Step { order: Index, step: &'static str },
    Repeat { request: Index },
}

fn action() -> impl Strategy<Value = Action> {
    let (product, steps) =
        (0..PRICES.len(), &["confirm", "confirm", "fulfill", "cancel", "extend"][..]);
    prop_oneof![
        2 => (product.clone(), prop_oneof![-6..0_i64, 1..12_i64])
            .prop_map(|(product, delta)| Action::Adjust { product, delta }),
        3 => vec((product, 1..4_i64), 1..4).prop_map(|lines| Action::Place { lines }),
        5 => (any::<Index>(), select(steps)).prop_map(|(order, step)| Action::Step { order, step }),
        2 => any::<Index>().prop_map(|request| Action::Repeat { request }),
    ]
}

struct Order {
    placed: Value,
    lines: Vec<(usize, i64)>,
    /// The last one is also its status.
    steps: Vec<&'static str>,
}

/// One sequence's own products and orders. Stock is never stored: it follows from the rest.
struct Shop<'a> {
    app: &'a App,
    name: String,
    adjusted: [i64; 3],
    orders: Vec<Order>,
    sent: Vec<(String, Value, Response)>,
}

impl Shop<'_> {
    fn sku(&self, product: usize) -> String {
        format!("{}-{product}", self.name)
    }

    fn stock(&self, product: usize) -> (i64, i64) {
        let units = |statuses: &[&str]| -> i64 {
            let orders =
                self.orders.iter().filter(|order| statuses.contains(order.steps.last().unwrap()));
            orders.map(|order| units_of(product, &order.lines)).sum()
        };
        (self.adjusted[product] - units(&["fulfilled"]), units(&["created", "confirmed"]))
    }

    fn available(&self, product: usize) -> i64 {
        let (on_hand, reserved) = self.stock(product);
        on_hand - reserved
    }

    fn request(&self, number: usize, path: &str, body: &Value) -> Call {
        self.app.backend.post(path, body.clone()).key(&format!("{}-{number}", self.name))
    }

    async fn send(&mut self, path: String, body: Value, status: u16) -> Value {
        let response = self.request(self.sent.len(), &path, &body).await;
        let answer = response.expect(status);
        self.sent.push((path, body, response));
        answer
    }

    async fn act(&mut self, action: Action) {
        match action {
            Action::Adjust { product, delta } => {
                let fits = self.available(product) + delta >= 0;
                let path = format!("/v1/products/{}/adjustments", self.sku(product));
                self.send(
                    path,
                    json!({"delta": delta, "reason": "count"}),
                    if fits { 201 } else { 409 },
                )
                .await;
                self.adjusted[product] += if fits { delta } else { 0 };
            }
            Action::Place { lines } => self.place(lines).await,
            Action::Step { order, step } if !self.orders.is_empty() => {
                self.step(order.index(self.orders.len()), step).await;
            }
            Action::Repeat { request } if !self.sent.is_empty() => {
                let number = request.index(self.sent.len());
                let (path, body, first) = &self.sent[number];
                let again = self.request(number, path, body).await;
                assert_eq!(
                    (again.status, &again.body, again.is_replay()),
                    (first.status, &first.body, true)
                );
            }
            Action::Step { .. } | Action::Repeat { .. } => {}
        }
    }

    async fn place(&mut self, lines: Vec<(usize, i64)>) {
        let fits =
            (0..PRICES.len()).all(|product| units_of(product, &lines) <= self.available(product));
        let wanted: Vec<_> = lines
            .iter()
            .map(|(product, units)| json!({"sku": self.sku(*product), "quantity": units}))
            .collect();
        let body = json!({"customer": {"email": "ada@example.com"}, "lines": wanted});
        let placed = self.send("/v1/orders".into(), body, if fits { 201 } else { 409 }).await;
        if fits {
            let total: i64 = lines.iter().map(|(product, units)| PRICES[*product] * units).sum();
            assert_eq!(placed["total"], total);
            self.orders.push(Order { placed, lines, steps: vec!["created"] });
        }
    }

    async fn step(&mut self, index: usize, step: &str) {
        let order = &mut self.orders[index];
        let path = format!("/v1/orders/{}/{step}", text(&order.placed["id"]));
        let (status, taken) = match (*order.steps.last().unwrap(), step) {
            ("created", "confirm") => (200, Some("confirmed")),
            ("confirmed", "fulfill") => (200, Some("fulfilled")),
            ("created" | "confirmed", "cancel") => (200, Some("cancelled")),
            ("created", "extend") | ("confirmed" | "fulfilled", "confirm") => (200, None),
            ("fulfilled", "fulfill") | ("cancelled", "cancel") => (200, None),
            _ => (409, None),
        };
        order.steps.extend(taken);
        self.send(path, json!({}), status).await;
    }

    async fn assert_stored(&self) {
        for product in 0..PRICES.len() {
            assert_eq!(self.app.db.stock(&self.sku(product)).await, self.stock(product));
        }
        for order in &self.orders {
            let events: Vec<_> = order.steps.iter().map(|step| format!("order.{step}")).collect();
            assert_eq!(self.app.db.events_of(&order.placed).await, events);
        }
    }

    /// Brings the expiry of every order that is still reserved forward, for the worker to act on.
    async fn abandon_the_rest(&mut self) {
        for order in self.orders.iter_mut().filter(|order| order.steps == ["created"]) {
            let soon =
                json!({"expires_at": chrono::Utc::now() + std::time::Duration::from_secs(2)});
            self.app.backend.step(&order.placed, "extend", soon).await.expect(200);
            order.steps.extend(["extended", "cancelled"]);
        }
    }
}

fn units_of(product: usize, lines: &[(usize, i64)]) -> i64 {
    lines.iter().filter(|line| line.0 == product).map(|line| line.1).sum()
}

/// The sequences run at once, so that their requests also share batches.
#[tokio::test]
async fn any_sequence_of_actions_agrees_with_the_model_and_passes_verify() {
    let app = App::start().await;
    let _worker = app.worker().await;
    let mut runner = TestRunner::deterministic();
    let sequences = (0..SEQUENCES).map(|number| {
        let actions = vec(action(), 150).new_tree(&mut runner).unwrap().current();
        let name = format!("shop{number}");
        let mut shop = Shop { app: &app, name, adjusted: [0; 3], orders: vec![], sent: vec![] };
        async move {
            for (product, price) in PRICES.into_iter().enumerate() {
                shop.app.product(&shop.sku(product), price, 0).await;
            }
            for action in actions {
                shop.act(action).await;
            }
            shop.abandon_the_rest().await;
            shop
        }
    });

    let shops = futures_util::future::join_all(sequences).await;

    let all_expired =
        async || app.db.count("outbox_shop.orders WHERE status = 'reserved'").await == 0;
    eventually("the abandoned orders expire", all_expired).await;
    for shop in &shops {
        shop.assert_stored().await;
    }
    let orders: Vec<_> = shops.iter().flat_map(|shop| &shop.orders).collect();
    assert_eq!(app.db.count("outbox_shop.orders").await, orders.len() as i64);
    for step in ["confirmed", "fulfilled", "cancelled", "extended"] {
        assert!(orders.iter().any(|order| order.steps.contains(&step)), "no order was {step}");
    }
    app.verify().await;
}
