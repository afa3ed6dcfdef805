//! What the delivery tests have in common.

use outboxd_tests::{App, Call, Receiver, Reply, Request, Value, eventually, json, text};

pub const AN_HOUR_MS: u64 = 3_600_000;
/// What to count the leased deliveries from, whether their leases are live or not.
pub const LEASED: &str = "outbox.leases l, unnest(l.event_seqs) seq";

/// An API, and one webhook destination with its receiver. No worker runs yet.
pub struct Hook {
    pub app: App,
    pub receiver: Receiver,
    pub destination: Value,
}

impl Hook {
    pub async fn start(settings: Value) -> Self {
        let (app, receiver) = (App::start().await, Receiver::start().await);
        let destination = app.webhook(&receiver, settings).await;
        Self { app, receiver, destination }
    }

    pub fn path(&self) -> String {
        path_of(&self.destination)
    }

    /// Pause, resume or retry-now.
    pub async fn control(&self, control: &str) -> Value {
        self.app.operator.call("POST", &format!("{}/{control}", self.path())).await.expect(200)
    }

    pub async fn patch(&self, changes: Value) -> Value {
        self.app.admin.patch(&self.path(), changes).await.expect(200)
    }

    pub async fn wait_for_health(&self, health: &str) {
        let reached = async || self.app.operator.get(&self.path()).await.json()["health"] == health;
        eventually(&format!("the destination is {health}"), reached).await;
    }

    /// Publishes an event whose data is `label`, and returns its id.
    pub async fn publish(&self, key: &str, label: &str) -> String {
        self.app.publish("thing.changed", Some(key), json!(label)).await
    }

    /// Answers 500 to the event with this label, and 200 to the others.
    pub fn refuse(&self, label: &'static str) {
        self.receiver.script(move |request| {
            Reply::status(if request.json()["data"] == label { 500 } else { 200 })
        });
    }

    /// The labels of the requests so far, joined by spaces.
    pub fn labels(&self) -> String {
        let label = |request: &Request| text(&request.json()["data"]).to_owned();
        self.receiver.requests().iter().map(label).collect::<Vec<_>>().join(" ")
    }
}

pub fn path_of(destination: &Value) -> String {
    format!("/v1/destinations/{}", text(&destination["id"]))
}

/// Settings under which a delivery fails after this many attempts, made at once.
pub fn attempts(count: u32) -> Value {
    json!({"retry": {"max_attempts": count, "first_delay_ms": 1, "max_delay_ms": 20}})
}

/// Settings under which no retry comes by itself.
pub fn long_backoff() -> Value {
    json!({"retry": {"first_delay_ms": AN_HOUR_MS}})
}

pub fn merged(mut settings: Value, more: Value) -> Value {
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    settings
}

/// Publishes events with the data 1 to `count` in one transaction. `key` is SQL that may use `n`.
pub async fn publish_series(app: &App, event_type: &str, count: usize, key: &str) {
    let series = format!(
        "SELECT count(outbox.publish('{event_type}', to_json(n), {key})) FROM generate_series(1, {count}) n"
    );
    app.db.execute(&series).await;
}

/// Waits until exactly one delivery matches the filter, and returns it with its attempts.
pub async fn shown(app: &App, filter: &str) -> Value {
    let id = app.wait_for_deliveries(filter, 1).await.remove(0)["id"].take();
    app.operator.get(&format!("/v1/deliveries/{}", text(&id))).await.expect(200)
}

/// Waits until an event's only delivery is in this state.
pub async fn reaches(app: &App, event: &str, state: &str) -> Value {
    shown(app, &format!("event={event}&state={state}")).await
}

/// One member of each of a shown delivery's attempts.
pub fn of_attempts(delivery: &Value, member: &str) -> Value {
    outboxd_tests::pluck(delivery["attempts"].as_array().unwrap(), member)
}

/// Replay or discard.
pub fn act(app: &App, action: &str, delivery: &Value) -> Call {
    app.operator.call("POST", &format!("/v1/deliveries/{}/{action}", text(&delivery["id"])))
}

/// Replays or discards in bulk, and returns the count.
pub async fn act_on_all(app: &App, action: &str, request: Value) -> Value {
    let path = format!("/v1/deliveries/{action}");
    app.operator.post(&path, request).await.expect(200)["count"].take()
}

pub async fn wait_for_rows(app: &App, from: &str, count: i64) {
    eventually(&format!("{from} has {count} rows"), async || app.db.count(from).await == count)
        .await;
}

/// How often any destination has been announced as down.
pub async fn times_down(app: &App) -> i64 {
    app.db.count("outbox.events WHERE type = 'outboxd.destination.down'").await
}

pub async fn drained(app: &App) {
    wait_for_rows(app, "outbox.queue", 0).await;
}

/// The numbers that `publish_series` gave the accepted requests of one key, in order of arrival.
pub fn accepted_numbers(requests: &[Request], key: &str) -> Vec<u64> {
    let accepted = requests.iter().filter(|request| request.status == Some(200)).map(Request::json);
    accepted.filter(|body| body["key"] == key).map(|body| body["data"].as_u64().unwrap()).collect()
}

/// The audit log, newest first, less the creation of destinations and keys.
pub async fn audit(app: &App) -> Vec<Value> {
    let mut entries = app.operator.list("/v1/audit").await;
    entries.retain(|entry| !text(&entry["action"]).ends_with(".create"));
    entries
}
