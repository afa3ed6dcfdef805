use outboxd_access::Right::ReadOutbox;
use outboxd_access::audit::{self, AuditEntry};
use outboxd_outbox::stats::{self, Stats};
use outboxd_shared::Result;
use outboxd_shared::page::{Page, PageRequest};
use serde_json::json;

use super::Nothing;
use super::examples::{DESTINATION_ID, LATER, TIME};
use crate::call::Call;
use crate::respond::Json;
use crate::route::Route;
use crate::topic::Topic;

pub fn stats_topic() -> Topic {
    let destination = json!({
        "id": DESTINATION_ID, "name": "warehouse", "kind": "webhook", "health": "healthy", "reason": null,
        "backlog": 300, "backlog_is_estimate": false, "oldest_waiting_seconds": 4, "delivered_per_second": 150.5,
        "slowed_to_per_second": null, "seconds_to_drain": 2, "failed": 1, "top_errors": [{ "error": "status", "status": 500, "failed": 1, "retrying": 3 }],
        "errors_are_estimates": false,
    });
    let worker = json!({
        "id": "e4b1c9d7-63a0-4c25-8f1e-0a7d5b92c3e8", "name": "app-1:4711", "version": env!("CARGO_PKG_VERSION"),
        "kinds": ["webhook", "email"], "started_at": TIME, "seen_at": LATER,
    });
    let route = Route::new("GET /v1/stats", ReadOutbox, stats)
        .named("getStats", "Get each destination's health and backlog, and the live workers")
        .details("A page has 1,000 destinations, unless `limit` says otherwise.")
        .query::<PageRequest>()
        .gives(json!({ "destinations": [destination], "next_cursor": null, "workers": [worker] }));
    Topic {
        name: "stats",
        about: "How delivery is going.",
        routes: vec![route],
        ..Topic::default()
    }
}

pub fn audit_topic() -> Topic {
    let entry = json!({
        "id": 7, "at": TIME, "actor": "on-call (key 5d1f09ab)", "action": "destination.pause", "target": "warehouse",
        "detail": { "id": DESTINATION_ID },
    });
    let route = Route::new("GET /v1/audit", ReadOutbox, audit)
        .named("listAudit", "List who changed what, newest first")
        .lists(entry);
    Topic { name: "audit", about: "Who changed what.", routes: vec![route], ..Topic::default() }
}

async fn stats(call: Call) -> Result<Json<Stats>> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(stats::page(&call.state.db, call.kinds(), page).await?.into())
}

async fn audit(call: Call) -> Result<Json<Page<AuditEntry>>> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(audit::list(&call.state.db, &page).await?.into())
}
