//! Placing orders: the transaction that this product exists for.

use outboxd_outbox::events;
use outboxd_shared::Result;
use outboxd_shared::db::Writes;
use outboxd_shared::idempotency::{Keyed, Keys, Uncommitted};
use sqlx::PgConnection;

use crate::checkout::Checkout;
use crate::locking::{Locking, begin};
use crate::order::PlacedOrder;
use crate::orders;
use crate::stock::{Movement, Stock};

/// An order, its reservation, its event and its stored answer commit together or not at all.
pub async fn place_orders<'c>(
    connection: &'c mut PgConnection,
    requests: &[Keyed<Checkout>],
    locking: Locking,
) -> Result<Uncommitted<'c, PlacedOrder>> {
    let mut transaction = begin(connection).await?;
    let (keys, checkouts) = Keys::claim(&mut transaction, requests).await?;
    let skus = checkouts.iter().flat_map(|checkout| checkout.skus());
    let mut stock = Stock::lock(&mut transaction, skus, locking).await?;

    let answers = keys.answer(checkouts.iter().map(|checkout| {
        stock.require_locked(checkout.skus())?;
        let order = checkout.decide(&stock)?;
        stock.move_for(&order, Movement::Reserve)?;
        Ok(PlacedOrder::with_new_token(order))
    }))?;

    let placed: Vec<_> = answers.done().collect();
    let created: Vec<_> = placed.iter().map(|placed| placed.order.event("order.created")).collect();
    let mut writes = Writes::default();
    stock.save(&mut writes);
    orders::insert(&mut writes, &placed, &created);
    events::append(&mut writes, &created);
    Ok(Uncommitted::new(transaction, writes, answers))
}
