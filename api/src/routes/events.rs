use outboxd_access::Right::{PublishEvents, ReadOutbox};
use outboxd_outbox::events::{self, Event, EventFilter, MAX_DATA_BYTES, NewEvent, Published};
use outboxd_shared::Result;
use outboxd_shared::idempotency::Keyed;
use outboxd_shared::page::Page;
use serde_json::json;

use super::examples::{EVENT_ID, TIME, with};
use crate::call::Call;
use crate::respond::Json;
use crate::route::Route;
use crate::topic::Topic;

pub fn topic() -> Topic {
    let event = json!({ "type": "invoice.paid", "key": "invoice-42", "data": { "invoice": 42 } });
    let routes = vec![
        Route::new("POST /v1/events", PublishEvents, publish)
            .named("publishEvent", "Publish an event")
            .details("Queues it for each destination that subscribes to its type. Types that start with `outboxd.` are reserved.")
            .key_required()
            .takes::<NewEvent>(event.clone())
            .up_to(MAX_DATA_BYTES + 8 * 1024)
            .statuses(&[201])
            .gives(json!({ "id": EVENT_ID })),
        Route::new("GET /v1/events", ReadOutbox, list)
            .named("listEvents", "List events, newest first")
            .details("Includes those that reached no destination.")
            .query::<EventFilter>()
            .lists(with(event, json!({ "id": EVENT_ID, "timestamp": TIME, "deliveries": 1 }))),
    ];
    Topic {
        name: "events",
        about: "What has happened, for destinations to hear of.",
        routes,
        ..Topic::default()
    }
}

async fn publish(call: Call) -> Result<Json<Published>> {
    let Keyed { key, request } = call.read::<NewEvent>()?;
    let request = request.checked()?;
    Ok(call.state.events.submit(&call.state.waiting_room, Keyed { key, request }).await?.into())
}

async fn list(call: Call) -> Result<Json<Page<Event>>> {
    let (filter, page) = call.list_query()?;
    Ok(events::list(&call.state.db, &filter, &page).await?.into())
}
