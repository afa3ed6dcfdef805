use outboxd_access::Right::{DefineDestinations, OperateOutbox, ReadOutbox};
use outboxd_outbox::destinations::Control::{self, Pause, Resume, RetryNow};
use outboxd_outbox::destinations::{self, Destination, Discard, Kinds, Trial, TrialResult};
use outboxd_shared::Code::{InvalidState, NameTaken, UnfinishedDeliveries};
use outboxd_shared::Result;
use outboxd_shared::idempotency::Keyed;
use outboxd_shared::page::Page;
use outboxd_shop::SAMPLE_ORDER;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::Nothing;
use super::examples::{DESTINATION_ID as ID, EVENT_ID, TIME, with};
use crate::call::Call;
use crate::respond::Json;
use crate::route::Route;
use crate::topic::{EventDescription, Parameter, Topic};

/// Room for four templates and fifty headers.
const DEFINITION_LIMIT: usize = 1024 * 1024;

// The fields of these two depend on the kinds: see `openapi/kinds.rs`.
#[derive(JsonSchema)]
#[schemars(extend("required" = ["name"]))]
struct NewDestination;
#[derive(JsonSchema)]
struct DestinationPatch;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Deletion {
    /// Discard its unfinished deliveries.
    #[serde(default)]
    discard: bool,
}

/// What happened to a destination.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it describes what the SQL function `outbox.announce` publishes")]
struct Notice {
    destination_id: Uuid,
    /// Its name.
    destination: String,
    /// One line for a person.
    summary: String,
    /// For `outboxd.delivery.failed`: how many, since the last notice.
    count: Option<i32>,
}

pub fn topic(kinds: &Kinds) -> Topic {
    let (url, headers) = ("https://warehouse.example.com/hooks", json!({ "Authorization": "***" }));
    let destination = json!({
        "id": ID, "name": "warehouse", "kind": "webhook", "url": url, "headers": headers, "method": "POST", "body": null,
        "success_statuses": null, "event_types": ["order.*"], "timeout_ms": 15_000, "max_in_flight": 64,
        "rate_per_second": null, "ordered": true, "breaker_threshold": 20,
        "retry": { "max_attempts": 25, "first_delay_ms": 1000, "max_delay_ms": 21_600_000 },
        "health": "healthy", "paused": false, "created_at": TIME, "updated_at": TIME,
    });
    let with_secret = with(
        destination.clone(),
        json!({ "secret": "whsec_ZXhhbXBsZS1vbmx5LW5vdC1hLXJlYWwtc2VjcmV0ISE=" }),
    );
    let definitions = kinds.iter().flat_map(|kind| kind.profile().examples);
    let definitions =
        definitions.map(|(title, json)| (*title, json.parse().expect("examples are JSON")));
    let patch = json!({ "timeout_ms": 5000, "rate_per_second": 10 });
    let body = format!(
        r#"{{"id":"{EVENT_ID}","type":"invoice.paid","timestamp":"{TIME}","key":"test","data":{{"invoice":42}}}}"#
    );
    let rendered = json!({
        "success": true, "rendered": { "method": "POST", "url": url, "headers": headers, "body": body },
        "status": null, "error": null, "response": null, "duration_ms": null,
    });
    let routes = vec![
        Route::new("POST /v1/destinations", DefineDestinations, create)
            .named("createDestination", "Create a destination")
            .details("It gets the events that are published from now on. Keep a webhook's `secret`: it is not shown again.")
            .takes_any_of::<NewDestination>(definitions)
            .up_to(DEFINITION_LIMIT)
            .statuses(&[201])
            .gives(with_secret.clone())
            .refuses(&[NameTaken]),
        Route::new("GET /v1/destinations", ReadOutbox, list)
            .named("listDestinations", "List destinations")
            .lists(destination.clone()),
        Route::new("GET /v1/destinations/{id}", ReadOutbox, get)
            .named("getDestination", "Get a destination")
            .gives(destination.clone()),
        Route::new("PATCH /v1/destinations/{id}", DefineDestinations, update)
            .named("updateDestination", "Change a destination")
            .details(
                "Takes the fields of the destination's kind; `kind` and `ordered` cannot change. `retry` and `headers` change \
                 member by member. Null restores a default or removes a header, and a masked value keeps the real one.",
            )
            .takes::<DestinationPatch>(patch.clone())
            .up_to(DEFINITION_LIMIT)
            .gives(with(destination.clone(), patch))
            .refuses(&[NameTaken]),
        Route::new("DELETE /v1/destinations/{id}", DefineDestinations, delete)
            .named("deleteDestination", "Delete a destination, keeping its history")
            .query::<Deletion>()
            .statuses(&[204])
            .refuses(&[UnfinishedDeliveries]),
        Route::new("POST /v1/destinations/{id}/rotate-secret", DefineDestinations, rotate_secret)
            .named("rotateSecret", "Make a new signing secret")
            .details("The old secret signs beside the new one for 24 hours.")
            .gives(with_secret)
            .refuses(&[InvalidState]),
        Route::new("POST /v1/destinations/{id}/pause", OperateOutbox, |call| control(call, Pause))
            .named("pauseDestination", "Stop sending, and keep collecting")
            .gives(with(destination.clone(), json!({ "health": "paused", "paused": true }))),
        Route::new("POST /v1/destinations/{id}/resume", OperateOutbox, |call| control(call, Resume))
            .named("resumeDestination", "Send again")
            .gives(destination.clone()),
        Route::new("POST /v1/destinations/{id}/retry-now", OperateOutbox, |call| control(call, RetryNow))
            .named("retryDestinationNow", "Make waiting retries due")
            .gives(destination),
        Route::new("POST /v1/destinations/{id}/test", OperateOutbox, test)
            .named("testDestination", "Send or render a sample")
            .details(
                "Works while the destination is paused or down, and leaves no delivery behind. The built-in sample is an order. \
                 A sample that fails is still a 200: read `success`.",
            )
            .takes::<Trial>(json!({ "dry_run": true, "type": "invoice.paid", "data": { "invoice": 42 } }))
            .gives(rendered),
    ];
    let schema = json_schema!({ "type": "string", "format": "uuid" });
    let parameter = Some(Parameter { about: "The destination's id.", schema, example: ID });
    Topic { name: "destinations", about: "Where events go.", parameter, routes, events: notices() }
}

#[rustfmt::skip]
fn notices() -> Vec<EventDescription> {
    let notice = |name, id, summary, news: &str, count: Option<i32>| {
        let data = json!({ "destination_id": ID, "destination": "warehouse", "summary": format!("warehouse {news}"), "count": count });
        EventDescription::of::<Notice>(name, id, summary, ID, data)
    };
    vec![
        notice("outboxd.destination.down", "DestinationDown", "Another destination is down",
            "is down: 20 attempts failed in a row", None),
        notice("outboxd.destination.paused", "DestinationPaused", "Another destination was paused",
            "is paused: the receiver answered 410 Gone", None),
        notice("outboxd.destination.recovered", "DestinationRecovered", "Another destination is up again",
            "is up again", None),
        notice("outboxd.delivery.failed", "DeliveryFailed", "Deliveries to another destination have run out of attempts",
            "has newly failed deliveries: 3", Some(3)),
    ]
}

async fn create(call: Call) -> Result<Json<Destination>> {
    let Keyed { key, request: fields } = call.read::<Map<String, Value>>()?;
    call.once(key, async |transaction| {
        destinations::create(transaction, &call.actor(), call.kinds(), fields.clone()).await
    })
    .await
}

async fn list(call: Call) -> Result<Json<Page<Destination>>> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(destinations::list(&call.state.db, call.kinds(), &page).await?.into())
}

async fn get(call: Call) -> Result<Json<Destination>> {
    Ok(destinations::get(&call.state.db, call.kinds(), call.id("destination")?).await?.into())
}

async fn update(call: Call) -> Result<Json<Destination>> {
    let (patch, id) = (call.read::<Map<String, Value>>()?.request, call.id("destination")?);
    call.once(None, async |transaction| {
        destinations::update(transaction, &call.actor(), call.kinds(), id, patch.clone()).await
    })
    .await
}

async fn delete(call: Call) -> Result<Json<()>> {
    let (Deletion { discard }, id) = (call.query()?, call.id("destination")?);
    let discard = if discard { Discard::All } else { Discard::Nothing };
    call.once(None, async |transaction| {
        destinations::delete(transaction, &call.actor(), id, discard).await
    })
    .await
}

async fn rotate_secret(call: Call) -> Result<Json<Destination>> {
    let (key, id) = (call.read::<Nothing>()?.key, call.id("destination")?);
    call.once(key, async |transaction| {
        destinations::rotate_secret(transaction, &call.actor(), call.kinds(), id).await
    })
    .await
}

async fn control(call: Call, which: Control) -> Result<Json<Destination>> {
    let (key, id) = (call.read::<Nothing>()?.key, call.id("destination")?);
    call.once(key, async |transaction| {
        destinations::control(transaction, &call.actor(), call.kinds(), id, which).await
    })
    .await
}

async fn test(call: Call) -> Result<Json<TrialResult>> {
    let (Keyed { key, request: trial }, id) = (call.read()?, call.id("destination")?);
    let db = &call.state.db;
    call.around(key, async || destinations::trial(db, call.kinds(), id, &trial, SAMPLE_ORDER).await)
        .await
}
