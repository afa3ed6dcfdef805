//! Moving orders on: confirm, fulfill, cancel, extend and expire.

use std::collections::HashSet;

use chrono::DateTime;
use sqlx::PgConnection;
use uuid::Uuid;

use super::lifecycle::Step;
use super::orders::LockedOrders;
use super::stock::Stock;
use super::{Locking, begin, orders};
use crate::db::Writes;
use crate::idempotency::{Answer, Answers, Keyed, Outcome};
use crate::outbox::events;
use crate::{Db, Problem, Result};

const EXPIRY_BATCH: i64 = 200;

pub struct Transition {
    pub order: Uuid,
    pub step: Step,
}

/// A step, its stock movement, its event and its stored answer commit together or not at all. The event
/// draws its sequence number under the order's lock, so an order's events follow its steps.
pub async fn move_orders(
    connection: &mut PgConnection,
    requests: &[Keyed<Transition>],
    locking: Locking,
) -> Result<Vec<Outcome>> {
    let mut transaction = begin(connection).await?;
    let mut answers = Answers::claim(&mut transaction, requests).await?;
    let transitions = answers.fresh(requests);
    let ids: Vec<_> = transitions.iter().map(|(_, transition)| transition.order).collect();
    let LockedOrders { mut orders, now } = orders::lock(&mut transaction, &ids).await?;
    let moving = transitions.iter().filter(|(_, each)| each.step.moves_stock());
    let skus = moving
        .filter_map(|(_, each)| orders.get(&each.order)?.as_ref())
        .flat_map(|order| order.skus());
    let mut stock = Stock::lock(&mut transaction, skus, locking).await?;

    let (mut changed, mut published) = (HashSet::new(), Vec::new());
    for (position, Transition { order: id, step }) in transitions {
        let order = match orders.get_mut(id) {
            Some(Some(order)) if !(step.moves_stock() && stock.is_busy(order.skus())) => order,
            Some(_) => continue,
            None => {
                answers.set(position, Problem::not_found("order"));
                continue;
            }
        };
        match step.decide(order, now) {
            Ok(Some(taken)) => {
                *order = taken.order;
                if let Some(movement) = taken.movement {
                    stock.move_for(order, movement)?;
                }
                changed.insert(*id);
                published.push(order.event(taken.event_type));
                answers.set(position, Answer::new(200, order));
            }
            Ok(None) => answers.set(position, Answer::new(200, order)),
            Err(refusal) => answers.set(position, refusal),
        }
    }

    let changed: Vec<_> =
        orders.values().flatten().filter(|order| changed.contains(&order.id)).collect();
    let mut writes = Writes::default();
    stock.save(&mut writes);
    orders::update(&mut writes, &changed);
    events::publish(&mut writes, &published);
    answers.store(&mut writes);
    writes.send(&mut transaction).await?;
    transaction.commit().await?;
    Ok(answers.into_outcomes())
}

/// Cancels the reservations that have run out. Those whose order or product is locked wait for the next
/// call, and hold up no others.
pub async fn expire_orders(db: &Db) -> Result<()> {
    let mut after = (DateTime::UNIX_EPOCH, Uuid::nil());
    loop {
        let due = sqlx::query!(
            r#"SELECT id, expires_at AS "expires_at!" FROM outbox_shop.orders
               WHERE expires_at <= now() AND expires_at >= $1 AND (expires_at, id) > ($1, $2)
               ORDER BY expires_at, id LIMIT $3"#,
            after.0,
            after.1,
            EXPIRY_BATCH,
        );
        let due = db.run(async |connection| Ok(due.fetch_all(connection).await?)).await?;
        let Some(last) = due.last() else { return Ok(()) };
        after = (last.expires_at, last.id);
        let expire = |order| Keyed { key: None, request: Transition { order, step: Step::Expire } };
        let requests: Vec<_> = due.iter().map(|order| expire(order.id)).collect();
        db.run(async |connection| match move_orders(connection, &requests, Locking::Wait).await {
            Err(error) if error.is_lock_timeout() => {
                move_orders(connection, &requests, Locking::Skip).await
            }
            other => other,
        })
        .await?;
    }
}
