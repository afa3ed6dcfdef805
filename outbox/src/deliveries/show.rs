//! Reading deliveries.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::search::Search;
use super::{Delivery, DeliveryFilter, DeliveryState};
use crate::DeliveryId;
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Db, Problem, Result};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub number: i32,
    pub started_at: DateTime<Utc>,
    pub duration_ms: i32,
    pub status: Option<i16>,
    /// The class of error; null on success.
    pub error: Option<String>,
    /// The start of the response, or the reason that there was none.
    pub response: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct DeliveryDetail {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// The event's data, as it was published.
    pub payload: Box<RawValue>,
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    /// The earliest unfinished delivery of the same key, if this one must wait for it.
    pub held_by: Option<DeliveryId>,
}

/// Newest first.
pub async fn list(db: &Db, filter: &DeliveryFilter, page: &PageRequest) -> Result<Page<Delivery>> {
    db.browse(async |transaction| find(transaction, filter, page).await).await
}

/// As `list`, with payloads and attempts.
pub async fn export(
    db: &Db,
    filter: &DeliveryFilter,
    page: &PageRequest,
) -> Result<Page<DeliveryDetail>> {
    db.browse(async |transaction| {
        let Page { data, next_cursor } = find(transaction, filter, page).await?;
        Ok(Page { data: add_details(transaction, data).await?, next_cursor })
    })
    .await
}

pub async fn get(db: &Db, id: DeliveryId) -> Result<DeliveryDetail> {
    db.browse(async |transaction| {
        let delivery = load_one(transaction, id).await?;
        Ok(add_details(transaction, vec![delivery]).await?.remove(0))
    })
    .await
}

async fn find(
    connection: &mut PgConnection,
    filter: &DeliveryFilter,
    page: &PageRequest,
) -> Result<Page<Delivery>> {
    let mut search = Search::plan(connection, filter).await?;
    search.after = page.after()?;
    let ids = search.next(connection, page.rows_to_fetch()).await?;
    Ok(page.page(load(connection, &ids).await?, |delivery| delivery.id.to_string()))
}

pub(super) async fn load_one(connection: &mut PgConnection, id: DeliveryId) -> Result<Delivery> {
    Ok(load(connection, &[id]).await?.pop().ok_or_else(|| Problem::not_found("delivery"))?)
}

fn columns(ids: impl Iterator<Item = DeliveryId>) -> (Vec<i32>, Vec<i64>) {
    ids.map(|id| (id.destination, id.event_seq)).unzip()
}

async fn load(connection: &mut PgConnection, ids: &[DeliveryId]) -> Result<Vec<Delivery>> {
    let (destinations, seqs) = columns(ids.iter().copied());
    let rows = sqlx::query!(
        r#"SELECT e.seq, d.number, e.id AS event_id, d.id AS destination_id, d.name, e.type, e.key, e.published_at,
                  x.state AS "state!: DeliveryState", x.attempt_count AS "attempt_count!", x.next_attempt_at, x.finished_at,
                  x.last_attempt_at, x.last_status, x.last_error
           FROM unnest($1::int[], $2::bigint[]) WITH ORDINALITY wanted(number, seq, position),
                LATERAL (SELECT * FROM outbox.deliveries WHERE destination = wanted.number AND event_seq = wanted.seq LIMIT 1) x,
                LATERAL (SELECT * FROM outbox.events WHERE seq = wanted.seq LIMIT 1) e,
                LATERAL (SELECT * FROM outbox.destinations WHERE number = wanted.number LIMIT 1) d
           ORDER BY position"#,
        &destinations,
        &seqs,
    );
    let deliveries = rows.fetch_all(connection).await?.into_iter().map(|row| Delivery {
        id: DeliveryId { event_seq: row.seq, destination: row.number },
        event_id: row.event_id,
        destination_id: row.destination_id,
        destination_name: row.name,
        event_type: row.r#type,
        key: row.key,
        state: row.state,
        attempt_count: row.attempt_count,
        published_at: row.published_at,
        next_attempt_at: row.next_attempt_at,
        finished_at: row.finished_at,
        last_attempt_at: row.last_attempt_at,
        last_status: row.last_status,
        last_error: row.last_error,
    });
    Ok(deliveries.collect())
}

async fn add_details(
    connection: &mut PgConnection,
    deliveries: Vec<Delivery>,
) -> Result<Vec<DeliveryDetail>> {
    let (destinations, seqs) = columns(deliveries.iter().map(|delivery| delivery.id));
    let rows = sqlx::query!(
        r#"SELECT (SELECT data FROM outbox.events WHERE seq = wanted.seq) AS "payload!: Json<Box<RawValue>>",
                  (SELECT coalesce(json_agg(a ORDER BY a.number), '[]')
                   FROM (SELECT number, started_at, duration_ms, status, error, response FROM outbox.earlier_attempts
                         WHERE destination = wanted.destination AND event_seq = wanted.seq
                         UNION ALL
                         SELECT attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
                         FROM outbox.deliveries
                         WHERE destination = wanted.destination AND event_seq = wanted.seq AND attempt_count > 0) a
                  ) AS "attempts!: Json<Vec<Attempt>>",
                  (SELECT (SELECT b.event_seq FROM outbox.queue b
                           WHERE b.key_hash = q.key_hash AND b.state <> 'held' AND b.event_seq < q.event_seq
                           ORDER BY b.event_seq LIMIT 1)
                   FROM outbox.queue q WHERE q.destination = wanted.destination AND q.event_seq = wanted.seq
                     AND (SELECT ordered FROM outbox.destinations WHERE number = wanted.destination)) AS held_by
           FROM unnest($1::int[], $2::bigint[]) WITH ORDINALITY wanted(destination, seq, position) ORDER BY position"#,
        &destinations,
        &seqs,
    );
    let details =
        rows.fetch_all(connection).await?.into_iter().zip(deliveries).map(|(row, delivery)| {
            DeliveryDetail {
                held_by: row.held_by.map(|event_seq| DeliveryId { event_seq, ..delivery.id }),
                payload: row.payload.0,
                attempts: row.attempts.0,
                delivery,
            }
        });
    Ok(details.collect())
}
