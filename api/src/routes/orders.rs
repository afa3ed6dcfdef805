use metrics::counter;
use outboxd_access::Right::{MoveOrders, PlaceOrders, ReadOrders};
use outboxd_shared::Code::*;
use outboxd_shared::idempotency::{self, Answer, Keyed};
use outboxd_shared::page::Page;
use outboxd_shared::{Error, Problem, Result};
use outboxd_shop::checkout::{Checkout, NewOrder, StorefrontRules};
use outboxd_shop::lifecycle::{Cancel, Confirm, Extend, Fulfill, Step};
use outboxd_shop::order::{CancelledBy, Order, PlacedOrder};
use outboxd_shop::orders::{self, OrderFilter};
use outboxd_shop::transition::Transition;
use schemars::json_schema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::examples::{LATER, TIME, with};
use crate::call::Call;
use crate::respond::Json;
use crate::route::Route;
use crate::topic::{EventDescription, Parameter, Topic};

const ID: &str = "01a33f6e-2c40-7b1a-9d55-3f0c8e7a41b2";

pub fn topic() -> Topic {
    let customer = json!({ "email": "ada@example.com", "name": "Ada Lovelace" });
    let address = json!({ "street": "12 Main Street", "city": "Dublin", "country": "IE" });
    let order = json!({
        "id": ID, "status": "reserved", "version": 1, "customer": customer, "shipping_address": address,
        "lines": [{ "sku": "mug", "name": "Enamel mug", "quantity": 2, "unit_price": 1250, "total": 2500 }],
        "charges": [], "total": 2500, "currency": "EUR", "metadata": {}, "customer_metadata": { "gift_wrap": true },
        "expires_at": "2027-01-02T16:04:05.123456Z", "confirmed_at": null, "fulfilled_at": null,
        "cancelled_by": null, "cancel_reason": null, "created_at": TIME, "updated_at": TIME,
    });
    let after =
        |step: Value| with(with(order.clone(), json!({ "version": 2, "expires_at": null })), step);
    let confirmed = after(
        json!({ "status": "confirmed", "confirmed_at": TIME, "metadata": { "payment": "pay_123" } }),
    );
    let fulfilled = after(json!({
        "status": "fulfilled", "version": 3, "confirmed_at": TIME, "fulfilled_at": LATER,
        "metadata": { "payment": "pay_123", "tracking": "IE123456789" },
    }));
    let cancelled = after(
        json!({ "status": "cancelled", "cancelled_by": "shop", "cancel_reason": "Ordered by mistake" }),
    );
    let extended = after(json!({ "expires_at": "2040-01-01T12:00:00Z" }));

    let lines = json!([{ "sku": "mug", "quantity": 2 }]);
    let from_page = json!({
        "customer": customer, "lines": lines, "shipping_address": address, "metadata": { "gift_wrap": true }, "expected_total": 2500,
    });
    let from_backend = json!({
        "customer": customer, "lines": lines, "charges": [{ "label": "Shipping", "amount": 490 }], "metadata": { "cart": "c_981" },
    });
    let routes = vec![
        Route::new("POST /v1/orders", PlaceOrders, place)
            .named("placeOrder", "Place an order")
            .details("Reserves the stock at the catalogue's prices, and publishes `order.created`.")
            .key_required()
            .takes_any_of::<NewOrder>([("From a web page", from_page), ("From a backend, with shipping", from_backend)])
            .statuses(&[201])
            .gives(with(order.clone(), json!({ "token": "obx_order_01a33f6e2c407b1a9d553f0c8e7a41b2_example" })))
            .refuses(&[UnknownProduct, OutOfStock, PriceChanged, MixedCurrencies, TotalOutOfRange, RateLimited]),
        Route::new("GET /v1/orders", ReadOrders, list)
            .named("listOrders", "List orders, newest first")
            .query::<OrderFilter>()
            .lists(order.clone()),
        Route::new("GET /v1/orders/{id}", ReadOrders, get)
            .named("getOrder", "Get an order")
            .or_order_token()
            .gives(order.clone()),
        Route::new("POST /v1/orders/{id}/confirm", MoveOrders, |call| take_step(call, Step::Confirm))
            .named("confirmOrder", "Confirm a paid order")
            .details("Ends the expiry, and publishes `order.confirmed`. A repeat changes nothing. After `order_expired`, refund the payment.")
            .takes::<Confirm>(json!({ "expected_total": 2500, "metadata": { "payment": "pay_123" } }))
            .gives(confirmed.clone())
            .refuses(&[TotalMismatch, OrderExpired, InvalidTransition]),
        Route::new("POST /v1/orders/{id}/fulfill", MoveOrders, |call| take_step(call, Step::Fulfill))
            .named("fulfillOrder", "Fulfill a confirmed order")
            .details("Takes the units out of stock, and publishes `order.fulfilled`. A repeat changes nothing.")
            .takes::<Fulfill>(json!({ "metadata": { "tracking": "IE123456789" } }))
            .gives(fulfilled.clone())
            .refuses(&[OrderExpired, InvalidTransition]),
        Route::new("POST /v1/orders/{id}/cancel", MoveOrders, cancel)
            .named("cancelOrder", "Cancel an order and release its stock")
            .details("Publishes `order.cancelled`. A key cancels until the order is fulfilled, and its token only while it is reserved.")
            .or_order_token()
            .takes::<Cancel>(json!({ "reason": "Ordered by mistake" }))
            .gives(cancelled.clone())
            .refuses(&[InvalidTransition]),
        Route::new("POST /v1/orders/{id}/extend", MoveOrders, extend)
            .named("extendOrder", "Extend a reservation")
            .details("Publishes `order.extended` if the expiry changes.")
            .takes::<Extend>(json!({ "expires_at": "2040-01-01T12:00:00Z" }))
            .gives(extended.clone())
            .refuses(&[OrderExpired, InvalidTransition]),
    ];
    let event =
        |name, id, summary, order| EventDescription::of::<Order>(name, id, summary, ID, order);
    Topic {
        name: "orders",
        about: "Reserved, then confirmed, then fulfilled; or cancelled before that.",
        parameter: Some(Parameter {
            about: "The order's id.",
            schema: json_schema!({ "type": "string", "format": "uuid" }),
            example: ID,
        }),
        routes,
        events: vec![
            event("order.created", "OrderCreated", "An order was placed", order),
            event("order.confirmed", "OrderConfirmed", "An order was paid", confirmed),
            event("order.fulfilled", "OrderFulfilled", "An order was shipped", fulfilled),
            event(
                "order.cancelled",
                "OrderCancelled",
                "An order was cancelled, or its reservation expired",
                cancelled,
            ),
            event("order.extended", "OrderExtended", "A reservation got a new expiry", extended),
        ],
    }
}

async fn place(call: Call) -> Result<Json<PlacedOrder>> {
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
        let refusal = Problem { retry_after: Some(wait), ..refusal };
        let stored = async || idempotency::stored_or(&state.db, key, refusal.clone()).await;
        return Ok(state.waiting_room.until_free(stored).await?.into());
    }

    let answer =
        state.checkouts.submit(&state.waiting_room, Keyed { key, request: checkout }).await;
    let count = |outcome| counter!("outboxd_orders_total", "outcome" => outcome).increment(1);
    match &answer {
        Ok(Answer::Done { .. }) => count("placed"),
        Err(Error::Refused(problem)) if problem.code != Overloaded => count("refused"),
        _ => {}
    }
    Ok(answer?.into())
}

async fn list(call: Call) -> Result<Json<Page<Order>>> {
    let (filter, page) = call.list_query()?;
    Ok(orders::list(&call.state.db, &filter, &page).await?.into())
}

async fn get(call: Call) -> Result<Json<Order>> {
    Ok(orders::get(&call.state.db, call.id("order")?).await?.into())
}

async fn cancel(call: Call) -> Result<Json<Order>> {
    let by = if call.caller.is_public() { CancelledBy::Customer } else { CancelledBy::Shop };
    take_step(call, |cancel| Step::Cancel(cancel, by)).await
}

async fn extend(call: Call) -> Result<Json<Order>> {
    let usual = call.state.process.settings.reservation_ttl;
    take_step(call, |extend| Step::Extend(extend, usual)).await
}

async fn take_step<Body: DeserializeOwned>(
    call: Call,
    step: impl FnOnce(Body) -> Step,
) -> Result<Json<Order>> {
    let Keyed { key, request } = call.read()?;
    let request = Transition { order: call.id("order")?, step: step(request) };
    Ok(call
        .state
        .transitions
        .submit(&call.state.waiting_room, Keyed { key, request })
        .await?
        .into())
}
