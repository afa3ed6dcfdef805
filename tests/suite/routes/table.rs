//! Every route, who may call it, and a request to it that succeeds.

use outboxd_tests::{App, Call, Client, Receiver, Value, json, order_of, text};

/// Method and path, the status of a success, and who gets it beside admin. `token` is the order's.
pub const ROUTES: &[Route] = &[
    Route("POST /v1/orders", 201, "storefront backend"),
    Route("GET /v1/orders", 200, "backend operator"),
    Route("GET /v1/orders/{id}", 200, "backend operator token"),
    Route("POST /v1/orders/{id}/confirm", 200, "backend"),
    Route("POST /v1/orders/{id}/fulfill", 200, "backend"),
    Route("POST /v1/orders/{id}/cancel", 200, "backend token"),
    Route("POST /v1/orders/{id}/extend", 200, "backend"),
    Route("GET /v1/products", 200, "storefront backend operator"),
    Route("GET /v1/products/{sku}", 200, "storefront backend operator"),
    Route("PUT /v1/products/{sku}", 200, "backend"),
    Route("POST /v1/products/{sku}/adjustments", 201, "backend"),
    Route("GET /v1/products/{sku}/adjustments", 200, "backend"),
    Route("POST /v1/events", 201, "backend"),
    Route("GET /v1/events", 200, "operator"),
    Route("POST /v1/destinations", 201, ""),
    Route("GET /v1/destinations", 200, "operator"),
    Route("GET /v1/destinations/{id}", 200, "operator"),
    Route("PATCH /v1/destinations/{id}", 200, ""),
    Route("DELETE /v1/destinations/{id}", 204, ""),
    Route("POST /v1/destinations/{id}/rotate-secret", 200, ""),
    Route("POST /v1/destinations/{id}/pause", 200, "operator"),
    Route("POST /v1/destinations/{id}/resume", 200, "operator"),
    Route("POST /v1/destinations/{id}/retry-now", 200, "operator"),
    Route("POST /v1/destinations/{id}/test", 200, "operator"),
    Route("GET /v1/deliveries", 200, "operator"),
    Route("GET /v1/deliveries/{id}", 200, "operator"),
    Route("POST /v1/deliveries/{id}/replay", 200, "operator"),
    Route("POST /v1/deliveries/{id}/discard", 200, "operator"),
    Route("POST /v1/deliveries/replay", 200, "operator"),
    Route("POST /v1/deliveries/discard", 200, "operator"),
    Route("GET /v1/stats", 200, "operator"),
    Route("GET /v1/audit", 200, "operator"),
];

pub struct Route(pub &'static str, pub u16, pub &'static str);

pub struct Fixture {
    pub app: App,
    pub receiver: Receiver,
    /// The order that the latest request was made for.
    pub order: Value,
}

pub struct Request {
    method: &'static str,
    path: String,
    body: Option<Value>,
}

impl Request {
    pub fn from(&self, client: &Client) -> Call {
        let call = client.call(self.method, &self.path);
        match &self.body {
            Some(body) => call.json_text(body.to_string()),
            None => call,
        }
    }
}

impl Fixture {
    pub async fn start() -> Self {
        let app = App::start().await;
        app.product("mug", 1200, 1000).await;
        let order = app.order(&[("mug", 1)]).await;
        Self { app, receiver: Receiver::start().await, order }
    }

    /// Makes anew whatever the route acts on.
    pub async fn request_to(&mut self, Route(line, ..): &Route) -> Request {
        let (method, path) = line.split_once(' ').unwrap();
        let unique = uuid::Uuid::new_v4().to_string();
        let subject = match path.split('/').nth(2).unwrap() {
            "orders" => self.new_order(path.ends_with("/fulfill")).await,
            "destinations" => self.new_destination(&unique).await,
            "deliveries" => self.new_failed_delivery(&unique).await,
            _ => json!({"id": ""}),
        };
        let body = match *line {
            "POST /v1/orders" => Some(order_of(&[("mug", 1)])),
            "POST /v1/orders/{id}/extend" => Some(json!({"expires_at": "2999-01-01T00:00:00Z"})),
            "PUT /v1/products/{sku}" => {
                Some(json!({"name": unique, "price": 1, "currency": "USD"}))
            }
            "POST /v1/products/{sku}/adjustments" => Some(json!({"delta": 1, "reason": "found"})),
            "POST /v1/events" => Some(json!({"type": "a.b", "data": {}})),
            "POST /v1/destinations" => {
                Some(json!({"name": unique, "kind": "webhook", "url": self.receiver.url()}))
            }
            "PATCH /v1/destinations/{id}" => Some(json!({"name": unique})),
            "POST /v1/deliveries/replay" | "POST /v1/deliveries/discard" => {
                Some(json!({"filter": {"state": "failed"}}))
            }
            _ => None,
        };
        Request {
            method,
            path: path.replace("{sku}", "mug").replace("{id}", text(&subject["id"])),
            body,
        }
    }

    async fn new_order(&mut self, paid: bool) -> Value {
        self.order = self.app.order(&[("mug", 1)]).await;
        if paid {
            self.app.backend.step(&self.order, "confirm", json!({})).await.expect(200);
        }
        self.order.clone()
    }

    async fn new_destination(&self, event_type: &str) -> Value {
        self.app.webhook(&self.receiver, json!({"event_types": [event_type]})).await
    }

    async fn new_failed_delivery(&self, event_type: &str) -> Value {
        let destination = self.new_destination(event_type).await;
        self.app.publish(event_type, None, json!({})).await;
        self.app.db.execute("UPDATE outbox.queue SET state = 'failed', line = 'due'").await;
        let filter = format!("destination={}", text(&destination["id"]));
        self.app.wait_for_deliveries(&filter, 1).await.remove(0)
    }
}
