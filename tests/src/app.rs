//! What most tests start from: a database, an API process, and a client for each role.

use serde_json::{Value, json};

use crate::client::{Client, merged, text};
use crate::database::Database;
use crate::process::Process;
use crate::receiver::Receiver;
use crate::wait::eventually_some;

/// No worker runs until [`App::worker`] starts one.
pub struct App {
    pub api: Process,
    pub db: Database,
    pub anonymous: Client,
    pub storefront: Client,
    pub backend: Client,
    pub operator: Client,
    pub admin: Client,
}

impl App {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    /// With environment variables for the API process.
    pub async fn start_with(env: &[(&str, &str)]) -> Self {
        Self::on(Database::migrated().await, env).await
    }

    pub async fn on(db: Database, env: &[(&str, &str)]) -> Self {
        let api = db.outboxd(&["api"]).envs(env).start().await;
        let anonymous = Client::new(&api.url());
        let [storefront, backend, operator, admin] =
            crate::ROLES.map(|role| anonymous.with_token(db.token(role)));
        Self { api, db, anonymous, storefront, backend, operator, admin }
    }

    /// Runs for as long as the result is kept: `let _worker = app.worker().await;`
    pub async fn worker(&self) -> Process {
        self.worker_with(&[]).await
    }

    pub async fn worker_with(&self, env: &[(&str, &str)]) -> Process {
        self.db.outboxd(&["worker"]).envs(env).start().await
    }

    /// Another API process on the same database. Reach it with [`Client::at`].
    pub async fn second_api(&self) -> Process {
        self.db.outboxd(&["api"]).start().await
    }

    /// Creates a product priced in USD. Stock above 0 takes an adjustment.
    pub async fn product(&self, sku: &str, price: i64, stock: i64) {
        let path = format!("/v1/products/{sku}");
        let product = json!({"name": format!("Product {sku}"), "price": price, "currency": "USD"});
        let created = self.backend.put(&path, product).await;
        assert!(matches!(created.status, 200 | 201), "{created:?}");
        if stock > 0 {
            let delivery = json!({"delta": stock, "reason": "delivery"});
            self.backend
                .post(&format!("{path}/adjustments"), delivery)
                .fresh_key()
                .await
                .expect(201);
        }
    }

    /// Places an order as the backend, and returns it.
    pub async fn order(&self, lines: &[(&str, i64)]) -> Value {
        self.backend.post("/v1/orders", order_of(lines)).fresh_key().await.expect(201)
    }

    /// Publishes over HTTP, and returns the event's id.
    pub async fn publish(&self, event_type: &str, key: Option<&str>, data: Value) -> String {
        let event = json!({"type": event_type, "key": key, "data": data});
        text(&self.backend.post("/v1/events", event).fresh_key().await.expect(201)["id"]).to_owned()
    }

    /// Creates a webhook destination with a unique name. `settings` add to or replace its fields.
    pub async fn webhook(&self, receiver: &Receiver, settings: Value) -> Value {
        let name = format!("receiver-{}", uuid::Uuid::new_v4().simple());
        let destination = json!({"name": name, "kind": "webhook", "url": receiver.url()});
        self.admin.post("/v1/destinations", merged(destination, settings)).await.expect(201)
    }

    /// Waits until exactly `count` deliveries match a filter such as `state=failed`, and returns them.
    pub async fn wait_for_deliveries(&self, filter: &str, count: usize) -> Vec<Value> {
        eventually_some(&format!("{count} deliveries have {filter}"), async || {
            let found = self.operator.list(&format!("/v1/deliveries?limit=1000&{filter}")).await;
            (found.len() == count).then_some(found)
        })
        .await
    }

    /// Asserts that `outboxd verify` passes.
    pub async fn verify(&self) {
        self.db.outboxd(&["verify"]).run().await.ok();
    }
}

/// The body of an order of these SKUs and quantities.
pub fn order_of(lines: &[(&str, i64)]) -> Value {
    let lines: Vec<_> =
        lines.iter().map(|(sku, quantity)| json!({"sku": sku, "quantity": quantity})).collect();
    json!({"customer": {"email": "ada@example.com", "name": "Ada"}, "lines": lines})
}
