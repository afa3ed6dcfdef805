//! Moving orders on, and reading the shop's state back from the database.

use serde_json::Value;
use sqlx::PgConnection;

use crate::app::{App, order_of};
use crate::client::{Call, Client, text};
use crate::database::Database;

/// The tables that requests change. Those that time or a worker changes are left out.
const TABLES: [&str; 8] = [
    "outbox_shop.products",
    "outbox_shop.ledger",
    "outbox_shop.orders",
    "outbox.events",
    "outbox.queue",
    "outbox.destinations",
    "outbox.audit",
    "outbox.idempotency_keys",
];

impl Client {
    /// `POST /v1/orders` of these SKUs and quantities, with no key yet.
    pub fn place(&self, lines: &[(&str, i64)]) -> Call {
        self.post("/v1/orders", order_of(lines))
    }

    /// `POST /v1/orders/{id}/{step}`
    pub fn step(&self, order: &Value, step: &str, body: Value) -> Call {
        self.post(&format!("/v1/orders/{}/{step}", text(&order["id"])), body)
    }

    /// `GET /v1/orders/{id}`
    pub fn read(&self, order: &Value) -> Call {
        self.get(&format!("/v1/orders/{}", text(&order["id"])))
    }
}

impl App {
    /// With ten of `mug` in stock, at 1200 each.
    pub async fn with_mugs(env: &[(&str, &str)]) -> Self {
        let app = Self::start_with(env).await;
        app.product("mug", 1200, 10).await;
        app
    }
}

impl Database {
    /// A product's `on_hand` and `reserved`.
    pub async fn stock(&self, sku: &str) -> (i64, i64) {
        self.rows(&format!(
            "SELECT on_hand, reserved FROM outbox_shop.products WHERE sku = '{sku}'"
        ))
        .await[0]
    }

    pub async fn orders_and_events(&self) -> (i64, i64) {
        (self.count("outbox_shop.orders").await, self.count("outbox.events").await)
    }

    /// The types of an order's events, oldest first.
    pub async fn events_of(&self, order: &Value) -> Vec<String> {
        let id = text(&order["id"]);
        self.column(&format!("SELECT type FROM outbox.events WHERE key = '{id}' ORDER BY seq"))
            .await
    }

    /// Holds a product's row lock until the result is dropped.
    pub async fn lock_product(&self, sku: &str) -> PgConnection {
        self.hold(&format!("SELECT FROM outbox_shop.products WHERE sku = '{sku}' FOR UPDATE")).await
    }

    /// Every row that a request could have written. Equal contents show that nothing was.
    pub async fn contents(&self) -> Vec<String> {
        let tables = TABLES.map(|table| format!("SELECT '{table} ' || t::text FROM {table} t"));
        self.column(&format!("{} ORDER BY 1", tables.join(" UNION ALL "))).await
    }
}
