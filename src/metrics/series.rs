//! What each metric means, and the series that exist before anything has happened.

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge};
use outboxd_outbox::destinations::Health;
use outboxd_outbox::stats::Stats;

/// Prometheus cannot see the increase that brings a series into being, so counters start at zero.
pub fn start() {
    describe_counter!("outboxd_attempts_total", "Attempts at delivery, by how they ended.");
    describe_counter!("outboxd_orders_total", "Orders that were placed or refused, repeats aside.");
    describe_counter!("outboxd_idempotent_replays_total", "Requests that got a stored answer.");
    describe_counter!("outboxd_http_requests_total", "Requests, by route pattern and status.");
    describe_histogram!("outboxd_http_request_duration_seconds", "How long a request took.");
    describe_histogram!("outboxd_attempt_duration_seconds", "How long an attempt took.");
    describe_histogram!("outboxd_delivery_lag_seconds", "Time from publishing to delivery.");

    counter!("outboxd_idempotent_replays_total").increment(0);
    for outcome in ["placed", "refused"] {
        counter!("outboxd_orders_total", "outcome" => outcome).increment(0);
    }
    for status in ["500", "503"] {
        counter!("outboxd_http_requests_total", "route" => "/v1/orders", "status" => status)
            .increment(0);
    }
}

pub fn start_attempts(stats: &Stats) {
    for destination in &stats.destinations {
        for outcome in ["delivered", "retry", "failed"] {
            let labels = [("destination", destination.name.clone()), ("outcome", outcome.into())];
            counter!("outboxd_attempts_total", &labels).increment(0);
        }
    }
}

/// `stats` is `None` when the database could not be read.
pub fn set_gauges(stats: Option<&Stats>) {
    let set = |name: &'static str, help: &'static str, destination: Option<&str>, value: i64| {
        describe_gauge!(name, help);
        let labels = Vec::from_iter(destination.map(|name| ("destination", name.to_owned())));
        gauge!(name, &labels).set(value as f64);
    };
    set("outboxd_database_up", "1 if the database could be read.", None, stats.is_some().into());
    let Some(stats) = stats else { return };
    set("outboxd_workers", "Live workers.", None, stats.workers.len() as i64);
    for destination in &stats.destinations {
        let set = |name, help, value| set(name, help, Some(&destination.name), value);
        let is = |health| i64::from(destination.health == health);
        let oldest = destination.oldest_waiting_seconds.unwrap_or(0);
        set("outboxd_backlog", "Deliveries pending, held or being sent.", destination.backlog);
        set("outboxd_oldest_waiting_seconds", "Age of the oldest in the backlog.", oldest);
        set("outboxd_failed_deliveries", "Deliveries that need an operator.", destination.failed);
        set("outboxd_destination_down", "1 while the breaker is open.", is(Health::Down));
        set("outboxd_destination_paused", "1 while paused.", is(Health::Paused));
    }
}
