use outboxd_shared::Code::{InvalidState, NameTaken, UnfinishedDeliveries};
use outboxd_shared::Result;
use outboxd_shared::access::keys::Role::Operator;
use outboxd_shared::destinations::{self, Control, Definition, Destination, Trial, TrialResult};
use outboxd_shared::idempotency::{Answer, Keyed};
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::Nothing;
use crate::call::Call;
use crate::route::Route;

/// Room for four templates and fifty headers.
const DEFINITION_LIMIT: usize = 1024 * 1024;

/// The description fills in its fields, from those of each kind.
#[derive(ToSchema)]
struct DestinationPatch {}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Deletion {
    /// Discard its unfinished deliveries.
    #[serde(default)]
    discard: bool,
}

pub fn routes() -> Vec<Route> {
    let control = |line, summary, which| {
        Route::new(line, summary, move |call| control(call, which))
            .roles(&[Operator])
            .gives::<Destination>(&[200])
    };
    vec![
        Route::new("POST /v1/destinations", "Create a destination", create)
            .takes::<Definition>()
            .up_to(DEFINITION_LIMIT)
            .gives::<Destination>(&[201])
            .refuses(&[NameTaken]),
        Route::new("GET /v1/destinations", "List destinations", list)
            .roles(&[Operator])
            .lists::<Destination>(),
        Route::new("GET /v1/destinations/{id}", "Get a destination", get)
            .roles(&[Operator])
            .gives::<Destination>(&[200]),
        Route::new("PATCH /v1/destinations/{id}", "Change a destination", update)
            .takes::<DestinationPatch>()
            .up_to(DEFINITION_LIMIT)
            .gives::<Destination>(&[200])
            .refuses(&[NameTaken]),
        Route::new(
            "DELETE /v1/destinations/{id}",
            "Delete a destination, keeping its history",
            delete,
        )
        .query::<Deletion>()
        .refuses(&[UnfinishedDeliveries]),
        Route::new(
            "POST /v1/destinations/{id}/rotate-secret",
            "Make a new signing secret",
            rotate_secret,
        )
        .gives::<Destination>(&[200])
        .refuses(&[InvalidState]),
        control(
            "POST /v1/destinations/{id}/pause",
            "Stop sending, and keep collecting",
            Control::Pause,
        ),
        control("POST /v1/destinations/{id}/resume", "Send again", Control::Resume),
        control(
            "POST /v1/destinations/{id}/retry-now",
            "Make waiting retries due",
            Control::RetryNow,
        ),
        Route::new("POST /v1/destinations/{id}/test", "Send or render a sample", test)
            .roles(&[Operator])
            .takes::<Trial>()
            .gives::<TrialResult>(&[200]),
    ]
}

async fn create(call: Call) -> Result<Answer> {
    let Keyed { key, request: fields } = call.read::<Map<String, Value>>()?;
    let transports = &call.state.process.transports;
    call.once(key, async |transaction| {
        Ok(Answer::new(
            201,
            &destinations::create(transaction, &call.actor(), transports, fields.clone()).await?,
        ))
    })
    .await
}

async fn list(call: Call) -> Result<Answer> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(Answer::new(200, &destinations::list(&call.state.db, &page).await?))
}

async fn get(call: Call) -> Result<Answer> {
    Ok(Answer::new(200, &destinations::get(&call.state.db, call.id("destination")?).await?))
}

async fn update(call: Call) -> Result<Answer> {
    let (patch, id) = (call.read::<Map<String, Value>>()?.request, call.id("destination")?);
    let transports = &call.state.process.transports;
    call.once(None, async |transaction| {
        Ok(Answer::new(
            200,
            &destinations::update(transaction, &call.actor(), transports, id, patch.clone())
                .await?,
        ))
    })
    .await
}

async fn delete(call: Call) -> Result<Answer> {
    let (Deletion { discard }, id) = (call.query()?, call.id("destination")?);
    call.once(None, async |transaction| {
        Ok(Answer::new(204, &destinations::delete(transaction, &call.actor(), id, discard).await?))
    })
    .await
}

async fn rotate_secret(call: Call) -> Result<Answer> {
    let (key, id) = (call.read::<Nothing>()?.key, call.id("destination")?);
    call.once(key, async |transaction| {
        Ok(Answer::new(200, &destinations::rotate_secret(transaction, &call.actor(), id).await?))
    })
    .await
}

async fn control(call: Call, which: Control) -> Result<Answer> {
    let (key, id) = (call.read::<Nothing>()?.key, call.id("destination")?);
    call.once(key, async |transaction| {
        Ok(Answer::new(200, &destinations::control(transaction, &call.actor(), id, which).await?))
    })
    .await
}

async fn test(call: Call) -> Result<Answer> {
    let (Keyed { key, request: trial }, id) = (call.read()?, call.id("destination")?);
    let (db, transports) = (&call.state.db, &call.state.process.transports);
    call.around(key, async || {
        Ok(Answer::new(200, &destinations::trial(db, transports, id, &trial).await?))
    })
    .await
}
