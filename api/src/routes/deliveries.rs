use outboxd_shared::Code::InvalidState;
use outboxd_shared::Result;
use outboxd_shared::access::keys::Role::Operator;
use outboxd_shared::idempotency::{Answer, Keyed};
use outboxd_shared::outbox::deliveries::{self, Action, Delivery, DeliveryDetail, DeliveryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Nothing;
use crate::call::Call;
use crate::route::Route;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BulkChange {
    filter: DeliveryFilter,
    /// Only count.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, ToSchema)]
struct Count {
    count: i64,
}

pub fn routes() -> Vec<Route> {
    let many = |line, summary, action| {
        Route::new(line, summary, move |call| change_many(call, action))
            .roles(&[Operator])
            .takes::<BulkChange>()
            .gives::<Count>(&[200])
    };
    let one = |line, summary, action| {
        Route::new(line, summary, move |call| change(call, action))
            .roles(&[Operator])
            .gives::<Delivery>(&[200])
            .refuses(&[InvalidState])
    };
    vec![
        Route::new("GET /v1/deliveries", "List deliveries, newest first", list)
            .roles(&[Operator])
            .query::<DeliveryFilter>()
            .lists::<Delivery>(),
        many(
            "POST /v1/deliveries/replay",
            "Replay all failed or delivered deliveries that match",
            Action::Replay,
        ),
        many(
            "POST /v1/deliveries/discard",
            "Discard all pending, held or failed deliveries that match",
            Action::Discard,
        ),
        Route::new("GET /v1/deliveries/{id}", "Get a delivery with its payload and attempts", get)
            .roles(&[Operator])
            .gives::<DeliveryDetail>(&[200]),
        one(
            "POST /v1/deliveries/{id}/replay",
            "Replay a failed or delivered delivery",
            Action::Replay,
        ),
        one(
            "POST /v1/deliveries/{id}/discard",
            "Discard a pending, held or failed delivery",
            Action::Discard,
        ),
    ]
}

async fn list(call: Call) -> Result<Answer> {
    let (filter, page) = call.list_query()?;
    Ok(Answer::new(200, &deliveries::list(&call.state.db, &filter, &page).await?))
}

async fn get(call: Call) -> Result<Answer> {
    Ok(Answer::new(200, &deliveries::get(&call.state.db, call.id("delivery")?).await?))
}

async fn change(call: Call, action: Action) -> Result<Answer> {
    let (key, id) = (call.read::<Nothing>()?.key, call.id("delivery")?);
    call.once(key, async |transaction| {
        Ok(Answer::new(200, &deliveries::change(transaction, &call.actor(), action, id).await?))
    })
    .await
}

async fn change_many(call: Call, action: Action) -> Result<Answer> {
    let Keyed { key, request: BulkChange { filter, dry_run } } = call.read()?;
    let db = &call.state.db;
    call.around(key, async || {
        let count = match dry_run {
            true => deliveries::count_matching(db, action, &filter).await?,
            false => deliveries::change_matching(db, &call.actor(), action, &filter, drop).await?,
        };
        Ok(Answer::new(200, &Count { count }))
    })
    .await
}
