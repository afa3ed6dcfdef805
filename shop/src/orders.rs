//! The orders table.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use outboxd_shared::add_write;
use schemars::JsonSchema;
use serde::Deserialize;
use sqlx::PgTransaction;
use uuid::Uuid;

use crate::email::Email;
use crate::order::{Order, OrderStatus, PlacedOrder};
use crate::stored;
use outboxd_access::token;
use outboxd_outbox::events::Draft;
use outboxd_shared::db::Writes;
use outboxd_shared::input::PastMoment;
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Db, Problem, Result};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderFilter {
    pub status: Option<OrderStatus>,
    pub email: Option<Email>,
    /// Placed at or after this time.
    pub since: Option<PastMoment>,
    /// Placed before this time.
    pub until: Option<PastMoment>,
}

/// `created` holds each order's event, whose data is the document to store.
pub(crate) fn insert(writes: &mut Writes, placed: &[&PlacedOrder], created: &[Draft]) {
    let orders = || placed.iter().map(|placed| &placed.order);
    add_write!(
        writes,
        "orders",
        placed.len(),
        "INSERT INTO outbox_shop.orders (status, created_at, id, expires_at, folded_email, token_hash, document)
         SELECT 'reserved', now(), unnest($1::uuid[]), unnest($2::timestamptz[]), unnest($3::text[]),
                unnest($4::bytea[]), unnest($5::text[])::json
         RETURNING 1",
        &orders().map(|order| order.id).collect::<Vec<_>>(),
        &orders().map(|order| order.expires_at).collect::<Vec<_>>() as &[Option<DateTime<Utc>>],
        &orders().map(|order| order.customer.email.to_lowercase()).collect::<Vec<_>>(),
        &placed.iter().map(|placed| token::hash(&placed.token)).collect::<Vec<_>>(),
        &created.iter().map(|event| &*event.data).collect::<Vec<_>>() as &[&str],
    );
}

pub(crate) struct LockedOrders {
    /// `None` is an order that another transaction holds. One that does not exist has no entry.
    pub orders: HashMap<Uuid, Option<Order>>,
    pub now: DateTime<Utc>,
}

/// Never waits: an order that another transaction holds is skipped.
pub(crate) async fn lock(
    transaction: &mut PgTransaction<'_>,
    ids: &[Uuid],
) -> Result<LockedOrders> {
    let rows = sqlx::query!(
        r#"SELECT wanted AS "id!", statement_timestamp() AS "now!", free.document::text, free.recovered::text
           FROM unnest($1::uuid[]) wanted
           LEFT JOIN LATERAL (SELECT document, recovered FROM outbox_shop.orders WHERE id = wanted FOR NO KEY UPDATE SKIP LOCKED) free ON true
           WHERE (SELECT true FROM outbox_shop.orders WHERE id = wanted)"#,
        ids
    )
    .fetch_all(&mut **transaction)
    .await?;
    let now = rows.first().map(|row| row.now).unwrap_or_default();
    let orders = rows.into_iter().map(|row| {
        let read = |document: String| stored::read(row.id, &document, row.recovered.as_deref());
        Ok((row.id, row.document.map(read).transpose()?))
    });
    Ok(LockedOrders { now, orders: orders.collect::<Result<_>>()? })
}

pub(crate) fn update(writes: &mut Writes, orders: &[&Order]) {
    add_write!(
        writes,
        "orders",
        orders.len(),
        "UPDATE outbox_shop.orders o
         SET status = new.status, expires_at = new.expires_at, document = new.document, recovered = NULL
         FROM unnest($1::uuid[], $2::outbox_shop.order_status[], $3::timestamptz[], $4::text[]::json[])
              new(id, status, expires_at, document)
         WHERE o.id = ANY (ARRAY[new.id]) RETURNING 1",
        &orders.iter().map(|order| order.id).collect::<Vec<_>>(),
        &orders.iter().map(|order| order.status).collect::<Vec<_>>() as &[OrderStatus],
        &orders.iter().map(|order| order.expires_at).collect::<Vec<_>>() as &[Option<DateTime<Utc>>],
        &orders.iter().map(|order| order.document()).collect::<Vec<_>>(),
    );
}

pub async fn get(db: &Db, id: Uuid) -> Result<Order> {
    let row = sqlx::query!(
        r#"SELECT document::text AS "document!", recovered::text FROM outbox_shop.orders WHERE id = $1"#,
        id
    );
    let row = db.run(async |connection| Ok(row.fetch_optional(connection).await?)).await?;
    let row = row.ok_or_else(|| Problem::not_found("order"))?;
    stored::read(id, &row.document, row.recovered.as_deref())
}

pub async fn token_opens(db: &Db, id: Uuid, token: &str) -> Result<bool> {
    let order = sqlx::query!(
        "SELECT id FROM outbox_shop.orders WHERE id = $1 AND token_hash = $2",
        id,
        token::hash(token)
    );
    db.run(async |connection| Ok(order.fetch_optional(connection).await?.is_some())).await
}

/// Newest first.
pub async fn list(db: &Db, filter: &OrderFilter, page: &PageRequest) -> Result<Page<Order>> {
    let rows = sqlx::query!(
        r#"SELECT id, document::text AS "document!", recovered::text FROM outbox_shop.orders
           WHERE ($1::outbox_shop.order_status IS NULL OR status = $1) AND ($2::text IS NULL OR folded_email = $2)
             AND ($3::timestamptz IS NULL OR (created_at >= $3 AND id >= outbox.first_uuid_at($3 - interval '1 ms')))
             AND ($4::timestamptz IS NULL OR (created_at < $4 AND id < outbox.first_uuid_at($4 + interval '2 ms')))
             AND ($5::uuid IS NULL OR id < $5)
           ORDER BY id DESC LIMIT $6"#,
        filter.status as Option<OrderStatus>,
        filter.email.as_ref().map(|email| email.to_lowercase()),
        filter.since.map(|since| since.0),
        filter.until.map(|until| until.0),
        page.after::<Uuid>()?,
        page.rows_to_fetch(),
    );
    let rows = db.browse(async |transaction| Ok(rows.fetch_all(&mut **transaction).await?)).await?;
    let orders =
        rows.iter().map(|row| stored::read(row.id, &row.document, row.recovered.as_deref()));
    Ok(page.page(orders.collect::<Result<_>>()?, |order: &Order| order.id.to_string()))
}
