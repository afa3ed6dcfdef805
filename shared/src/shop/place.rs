//! Placing orders: the transaction that this product exists for.

use sqlx::PgConnection;

use super::checkout::Checkout;
use super::order::PlacedOrder;
use super::stock::{Movement, Stock};
use super::{Locking, begin, orders};
use crate::Result;
use crate::db::Writes;
use crate::idempotency::{Answer, Answers, Keyed, Outcome};
use crate::outbox::events;

/// An order, its reservation, its event and its stored answer commit together or not at all.
pub async fn place_orders(
    connection: &mut PgConnection,
    requests: &[Keyed<Checkout>],
    locking: Locking,
) -> Result<Vec<Outcome>> {
    let mut transaction = begin(connection).await?;
    let mut answers = Answers::claim(&mut transaction, requests).await?;
    let checkouts = answers.fresh(requests);
    let skus = checkouts.iter().flat_map(|(_, checkout)| checkout.skus());
    let mut stock = Stock::lock(&mut transaction, skus, locking).await?;

    let mut placed = Vec::new();
    for (position, checkout) in checkouts {
        if stock.is_busy(checkout.skus()) {
            continue;
        }
        match checkout.decide(&stock) {
            Ok(order) => {
                stock.move_for(&order, Movement::Reserve)?;
                let order = PlacedOrder::with_new_token(order);
                answers.set(position, Answer::new(201, &order));
                placed.push(order);
            }
            Err(refusal) => answers.set(position, refusal),
        }
    }

    let created: Vec<_> = placed.iter().map(|placed| placed.order.event("order.created")).collect();
    let mut writes = Writes::default();
    stock.save(&mut writes);
    orders::insert(&mut writes, &placed, &created);
    events::publish(&mut writes, &created);
    answers.store(&mut writes);
    writes.send(&mut transaction).await?;
    transaction.commit().await?;
    Ok(answers.into_outcomes())
}
