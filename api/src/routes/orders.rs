use metrics::counter;
use outboxd_shared::Code::*;
use outboxd_shared::Result;
use outboxd_shared::access::keys::Role::{Backend, Operator, Storefront};
use outboxd_shared::idempotency::{self, Answer, Keyed, Outcome};
use outboxd_shared::shop::checkout::{Checkout, NewOrder, StorefrontRules};
use outboxd_shared::shop::lifecycle::{Cancel, Confirm, Extend, Fulfill, Step};
use outboxd_shared::shop::order::{CancelledBy, Order, PlacedOrder};
use outboxd_shared::shop::orders::{self, OrderFilter};
use outboxd_shared::shop::transition::Transition;
use serde::de::DeserializeOwned;

use crate::call::Call;
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /v1/orders", "Place an order", place)
            .roles(&[Storefront, Backend])
            .key_required()
            .takes::<NewOrder>()
            .gives::<PlacedOrder>(&[201])
            .refuses(&[
                UnknownProduct,
                OutOfStock,
                PriceChanged,
                MixedCurrencies,
                TotalOutOfRange,
                RateLimited,
            ]),
        Route::new("GET /v1/orders", "List orders, newest first", list)
            .roles(&[Backend, Operator])
            .query::<OrderFilter>()
            .lists::<Order>(),
        Route::new("GET /v1/orders/{id}", "Get an order", get)
            .roles(&[Backend, Operator])
            .or_order_token()
            .gives::<Order>(&[200]),
        Route::new("POST /v1/orders/{id}/confirm", "Confirm a paid order", confirm)
            .roles(&[Backend])
            .takes::<Confirm>()
            .gives::<Order>(&[200])
            .refuses(&[TotalMismatch, OrderExpired, InvalidTransition]),
        Route::new("POST /v1/orders/{id}/fulfill", "Fulfill a confirmed order", fulfill)
            .roles(&[Backend])
            .takes::<Fulfill>()
            .gives::<Order>(&[200])
            .refuses(&[OrderExpired, InvalidTransition]),
        Route::new("POST /v1/orders/{id}/cancel", "Cancel an order and release its stock", cancel)
            .roles(&[Backend])
            .or_order_token()
            .takes::<Cancel>()
            .gives::<Order>(&[200])
            .refuses(&[InvalidTransition]),
        Route::new("POST /v1/orders/{id}/extend", "Extend a reservation", extend)
            .roles(&[Backend])
            .takes::<Extend>()
            .gives::<Order>(&[200])
            .refuses(&[OrderExpired, InvalidTransition]),
    ]
}

async fn place(call: Call) -> Result<Answer> {
    let (state, settings) = (&call.state, &call.state.process.settings);
    let Keyed { key, request } = call.read()?;
    let rules = StorefrontRules {
        max_units: settings.storefront_max_units.get().into(),
        reservation_ttl: settings.reservation_ttl,
    };
    let checkout = Checkout::new(request, call.caller.is_public().then_some(rules))?;

    if call.caller.is_public()
        && let Err(wait) = state.process.rate_limit.admit(&call.request, key)
    {
        // The limit is on new orders. A client that lost its answer must still be able to get it.
        let refusal =
            RateLimited.because("Wait for as long as Retry-After says, then send it again.");
        return state
            .waiting_room
            .until_answered(async || match idempotency::stored(&state.db, key).await? {
                Outcome::RowBusy => Ok(Outcome::Answered(Answer {
                    retry_after: Some(wait),
                    ..refusal.clone().into()
                })),
                known => Ok(known),
            })
            .await;
    }

    let answer =
        state.checkouts.submit(&state.waiting_room, Keyed { key, request: checkout }).await?;
    if !answer.replayed {
        counter!("outboxd_orders_total", "outcome" => if answer.status == 201 { "placed" } else { "refused" }).increment(1);
    }
    Ok(answer)
}

async fn list(call: Call) -> Result<Answer> {
    let (filter, page) = call.list_query()?;
    Ok(Answer::new(200, &orders::list(&call.state.db, &filter, &page).await?))
}

async fn get(call: Call) -> Result<Answer> {
    Ok(Answer::new(200, &orders::get(&call.state.db, call.id("order")?).await?))
}

async fn confirm(call: Call) -> Result<Answer> {
    take_step(&call, Step::Confirm).await
}

async fn fulfill(call: Call) -> Result<Answer> {
    take_step(&call, Step::Fulfill).await
}

async fn cancel(call: Call) -> Result<Answer> {
    let by = if call.caller.is_public() { CancelledBy::Customer } else { CancelledBy::Shop };
    take_step(&call, |cancel| Step::Cancel(cancel, by)).await
}

async fn extend(call: Call) -> Result<Answer> {
    take_step(&call, |extend| Step::Extend(extend, call.state.process.settings.reservation_ttl))
        .await
}

async fn take_step<Body: DeserializeOwned>(
    call: &Call,
    step: impl FnOnce(Body) -> Step,
) -> Result<Answer> {
    let Keyed { key, request } = call.read()?;
    let request = Transition { order: call.id("order")?, step: step(request) };
    call.state.transitions.submit(&call.state.waiting_room, Keyed { key, request }).await
}
