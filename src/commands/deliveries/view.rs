use outboxd_outbox::deliveries::{Delivery, DeliveryDetail};

use crate::terminal::{self, or_dash, time};

pub const HEADER: [&str; 8] =
    ["ID", "DESTINATION", "TYPE", "KEY", "STATE", "ATTEMPTS", "LAST", "PUBLISHED"];

pub fn row(delivery: &Delivery) -> [String; 8] {
    [
        delivery.id.to_string(),
        delivery.destination_name.clone(),
        delivery.event_type.clone(),
        or_dash(delivery.key.as_ref()),
        delivery.state.to_string(),
        delivery.attempt_count.to_string(),
        result(delivery.last_status, delivery.last_error.as_deref()),
        time(delivery.published_at),
    ]
}

pub fn detail(detail: &DeliveryDetail) -> String {
    let delivery = &detail.delivery;
    let fields = [
        ("Delivery", Some(delivery.id.to_string())),
        ("State", Some(delivery.state.to_string())),
        ("Held by", detail.held_by.map(|id| id.to_string())),
        ("Destination", Some(delivery.destination_name.clone())),
        ("Event", Some(delivery.event_id.to_string())),
        ("Type", Some(delivery.event_type.clone())),
        ("Key", delivery.key.clone()),
        ("Published", Some(time(delivery.published_at))),
        ("Next attempt", delivery.next_attempt_at.map(time)),
        ("Finished", delivery.finished_at.map(time)),
    ];
    let fields = fields.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
    let attempts = detail.attempts.iter().map(|attempt| {
        [
            attempt.number.to_string(),
            time(attempt.started_at),
            format!("{} ms", attempt.duration_ms),
            result(attempt.status, attempt.error.as_deref()),
            attempt.response.clone().unwrap_or_default(),
        ]
    });
    let attempts = match detail.attempts.len() {
        0 => "No attempt yet.".into(),
        _ => terminal::table(["ATTEMPT", "STARTED", "TOOK", "RESULT", "RESPONSE"], attempts),
    };
    let payload = terminal::indented(detail.payload.get());
    format!("{}\n\n{attempts}\n\nPAYLOAD\n{payload}", terminal::columns(fields))
}

/// The class `status` says nothing that the status does not.
fn result(status: Option<i16>, error: Option<&str>) -> String {
    match (status, error) {
        (Some(status), None | Some("status")) => status.to_string(),
        (Some(status), Some(error)) => format!("{status} {error}"),
        (None, error) => or_dash(error),
    }
}
