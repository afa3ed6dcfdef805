//! Moving orders on: confirm, fulfill, cancel, extend and expire.

use std::collections::HashSet;

use chrono::DateTime;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::lifecycle::Step;
use crate::locking::{Locking, begin};
use crate::order::Order;
use crate::orders::{self, LockedOrders};
use crate::stock::Stock;
use outboxd_outbox::events;
use outboxd_shared::db::Writes;
use outboxd_shared::idempotency::{Keyed, Keys, Uncommitted};
use outboxd_shared::{Busy, Db, Error, Problem, Result};

const EXPIRY_BATCH: i64 = 200;

pub struct Transition {
    pub order: Uuid,
    pub step: Step,
}

/// A step, its stock movement, its event and its stored answer commit together or not at all. The event
/// gets its sequence number while the order is locked, so an order's events are numbered in order.
pub async fn move_orders<'c>(
    connection: &'c mut PgConnection,
    requests: &[Keyed<Transition>],
    locking: Locking,
) -> Result<Uncommitted<'c, Order>> {
    let mut transaction = begin(connection).await?;
    let (mut keys, transitions) = Keys::claim(&mut transaction, requests).await?;
    let ids: Vec<_> = transitions.iter().map(|transition| transition.order).collect();
    let LockedOrders { mut orders, now } = orders::lock(&mut transaction, &ids).await?;
    let moving = transitions.iter().filter(|transition| transition.step.moves_stock());
    let skus = moving.filter_map(|each| orders.get(&each.order)?.as_ref()).flat_map(Order::skus);
    let mut stock = Stock::lock(&mut transaction, skus, locking).await?;

    let (mut changed, mut published) = (HashSet::new(), Vec::new());
    let mut take = |Transition { order: id, step }: &Transition| {
        let order = orders.get_mut(id).ok_or_else(|| Problem::not_found("order"))?;
        let order = order.as_mut().ok_or(Busy::Row)?;
        if step.moves_stock() {
            stock.require_locked(order.skus())?;
        }
        let Some(taken) = step.decide(order, now)? else { return Ok((order.clone(), false)) };
        *order = taken.order;
        if let Some(movement) = taken.movement {
            stock.move_for(order, movement)?;
        }
        changed.insert(*id);
        published.push(order.event(taken.event_type));
        Ok((order.clone(), true))
    };
    // Each order as it is after its step, and whether that changed it.
    let results: Vec<Result<(Order, bool)>> = transitions.iter().map(|each| take(each)).collect();
    // A token can ask without end, under a new key each time. So only the request that took effect is stored.
    keys.leave_unused(transitions.iter().zip(&results).map(|(transition, result)| {
        transition.step.is_public() && !matches!(result, Ok((_, true)))
    }));
    let answers = keys.answer(results.into_iter().map(|result| Ok(result?.0)))?;

    let changed: Vec<_> =
        orders.values().flatten().filter(|order| changed.contains(&order.id)).collect();
    let mut writes = Writes::default();
    stock.save(&mut writes);
    orders::update(&mut writes, &changed);
    events::append(&mut writes, &published);
    Ok(Uncommitted::new(transaction, writes, answers))
}

/// Cancels the reservations that have run out. Those whose order or product is locked wait for the next
/// call, and hold up no others. Nor does one that fails, whose error is returned at the end.
pub async fn expire_orders(db: &Db) -> Result<()> {
    let (mut after, mut outcome) = ((DateTime::UNIX_EPOCH, Uuid::nil()), Ok(()));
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
        let Some(last) = due.last() else { return outcome };
        after = (last.expires_at, last.id);
        let due: Vec<_> = due.iter().map(|order| order.id).collect();
        // A part that fails is halved, until the order that is at fault stands alone.
        let mut parts = vec![&due[..]];
        while let Some(part) = parts.pop() {
            match (expire(db, part).await, part) {
                (Ok(()), _) => {}
                (Err(error), _) if error.is_outage() || matches!(error, Error::Busy(_)) => {
                    return Err(error);
                }
                (Err(error), [id]) => {
                    let named = format!("order {id} cannot expire, while the others do: {error}");
                    outcome = Err(Error::Inconsistent(named));
                }
                (Err(_), _) => parts.extend(part.chunks(part.len().div_ceil(2))),
            }
        }
    }
}

async fn expire(db: &Db, ids: &[Uuid]) -> Result<()> {
    let request = |&order| Keyed { key: None, request: Transition { order, step: Step::Expire } };
    let requests: Vec<_> = ids.iter().map(request).collect();
    let expire_all = async |locking| {
        db.run(async |connection| move_orders(connection, &requests, locking).await?.commit().await)
            .await
    };
    match expire_all(Locking::Wait).await {
        Err(Error::Busy(_)) => expire_all(Locking::Skip).await.map(drop),
        other => other.map(drop),
    }
}
