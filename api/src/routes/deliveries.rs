use outboxd_access::Right::{OperateOutbox, ReadOutbox};
use outboxd_outbox::deliveries::Action::{self, Discard, Replay};
use outboxd_outbox::deliveries::{
    self, Change, Delivery, DeliveryDetail, DeliveryFilter, DeliveryState,
};
use outboxd_shared::Code::InvalidState;
use outboxd_shared::Result;
use outboxd_shared::idempotency::Keyed;
use outboxd_shared::page::Page;
use schemars::{JsonSchema, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Nothing;
use super::examples::{DESTINATION_ID, EVENT_ID, LATER, TIME, with};
use crate::call::Call;
use crate::respond::Json;
use crate::route::Route;
use crate::topic::{Parameter, Topic};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BulkChange {
    #[schemars(with = "FilterWithState")]
    filter: DeliveryFilter,
    /// Only count.
    #[serde(default)]
    dry_run: bool,
}

// A bulk change needs the state that a list may leave out.
#[derive(JsonSchema)]
#[schemars(rename = "DeliveryFilter", deny_unknown_fields)]
#[expect(dead_code, reason = "it is only described")]
struct FilterWithState {
    #[serde(flatten)]
    filter: DeliveryFilter,
    state: DeliveryState,
}

#[derive(Serialize, JsonSchema)]
struct Count {
    /// With the later events of their keys that go again with delivered ones.
    count: i64,
    /// How many others match but cannot be replayed, and why. Left out if there are none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    note: Option<String>,
}

pub fn topic() -> Topic {
    let delivery = json!({
        "id": "dlv_42_1", "event_id": EVENT_ID, "destination_id": DESTINATION_ID, "destination_name": "warehouse",
        "type": "invoice.paid", "key": "invoice-42", "state": "failed", "attempt_count": 1, "published_at": TIME,
        "next_attempt_at": null, "finished_at": null, "last_attempt_at": TIME, "last_status": 500, "last_error": "status",
    });
    let attempt = json!({
        "number": 1, "started_at": TIME, "duration_ms": 38, "status": 500, "error": "status", "response": "Out of disk",
    });
    let routes = vec![
        Route::new("GET /v1/deliveries", ReadOutbox, list)
            .named("listDeliveries", "List deliveries, newest first")
            .query::<DeliveryFilter>()
            .lists(delivery.clone()),
        Route::new("POST /v1/deliveries/replay", OperateOutbox, |call| change_many(call, Replay))
            .named("replayDeliveries", "Replay all failed or delivered deliveries that match")
            .details("`filter.state` is `failed` or `delivered`.")
            .takes::<BulkChange>(json!({ "filter": { "state": "failed", "last_status": 500, "since": "2h" }, "dry_run": true }))
            .gives(json!({ "count": 120 })),
        Route::new("POST /v1/deliveries/discard", OperateOutbox, |call| change_many(call, Discard))
            .named("discardDeliveries", "Discard all pending, held or failed deliveries that match")
            .details("`filter.state` is `pending`, `held` or `failed`. Discarding is final.")
            .takes::<BulkChange>(json!({ "filter": { "state": "failed", "type": "invoice.paid" }, "dry_run": true }))
            .gives(json!({ "count": 120 })),
        Route::new("GET /v1/deliveries/{id}", ReadOutbox, get)
            .named("getDelivery", "Get a delivery with its payload and attempts")
            .gives(with(delivery.clone(), json!({ "payload": { "invoice": 42 }, "held_by": null, "attempts": [attempt] }))),
        Route::new("POST /v1/deliveries/{id}/replay", OperateOutbox, |call| change(call, Replay))
            .named("replayDelivery", "Replay a failed or delivered delivery")
            .details("It gets a fresh retry budget. After a delivered one, the later events of its key are sent again too. \
                 If the clean-up may have removed one of those, it is refused.")
            .gives(with(delivery.clone(), json!({ "state": "pending", "next_attempt_at": LATER })))
            .refuses(&[InvalidState]),
        Route::new("POST /v1/deliveries/{id}/discard", OperateOutbox, |call| change(call, Discard))
            .named("discardDelivery", "Discard a pending, held or failed delivery")
            .details("This is final, and frees the events that wait behind it.")
            .gives(with(delivery, json!({ "state": "discarded", "finished_at": LATER })))
            .refuses(&[InvalidState]),
    ];
    let schema = json_schema!({ "type": "string", "pattern": "^dlv_[0-9]+_[0-9]+$" });
    let parameter = Some(Parameter { about: "The delivery's id.", schema, example: "dlv_42_1" });
    Topic {
        name: "deliveries",
        about: "One event, for one destination.",
        parameter,
        routes,
        events: vec![],
    }
}

async fn list(call: Call) -> Result<Json<Page<Delivery>>> {
    let (filter, page) = call.list_query()?;
    Ok(deliveries::list(&call.state.db, &filter, &page).await?.into())
}

async fn get(call: Call) -> Result<Json<DeliveryDetail>> {
    Ok(deliveries::get(&call.state.db, call.id("delivery")?).await?.into())
}

async fn change(call: Call, action: Action) -> Result<Json<Delivery>> {
    let (key, id) = (call.read::<Nothing>()?.key, call.id("delivery")?);
    let change = Change::plan(&call.state.db, action, id).await?;
    call.once(key, async |transaction| change.make(transaction, &call.actor()).await).await
}

async fn change_many(call: Call, action: Action) -> Result<Json<Count>> {
    let Keyed { key, request: BulkChange { filter, dry_run } } = call.read()?;
    let db = &call.state.db;
    call.around(key, async || {
        let tally = match dry_run {
            true => deliveries::count_matching(db, action, &filter).await?,
            false => {
                deliveries::change_matching(db, &call.actor(), action, &filter, None, drop).await?
            }
        };
        Ok(Count { count: tally.count, note: tally.note() })
    })
    .await
}
