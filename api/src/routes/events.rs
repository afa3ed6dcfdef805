use outboxd_shared::Result;
use outboxd_shared::access::keys::Role::{Backend, Operator};
use outboxd_shared::idempotency::{Answer, Keyed};
use outboxd_shared::outbox::events::{
    self, Event, EventFilter, MAX_DATA_BYTES, NewEvent, Published,
};

use crate::call::Call;
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /v1/events", "Publish an event", publish)
            .roles(&[Backend])
            .key_required()
            .takes::<NewEvent>()
            .up_to(MAX_DATA_BYTES + 8 * 1024)
            .gives::<Published>(&[201]),
        Route::new("GET /v1/events", "List events, newest first", list)
            .roles(&[Operator])
            .query::<EventFilter>()
            .lists::<Event>(),
    ]
}

async fn publish(call: Call) -> Result<Answer> {
    let Keyed { key, request } = call.read::<NewEvent>()?;
    call.state
        .events
        .submit(&call.state.waiting_room, Keyed { key, request: request.checked()? })
        .await
}

async fn list(call: Call) -> Result<Answer> {
    let (filter, page) = call.list_query()?;
    Ok(Answer::new(200, &events::list(&call.state.db, &filter, &page).await?))
}
