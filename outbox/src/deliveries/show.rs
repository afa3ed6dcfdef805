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

/// Of payloads, in a page of an export.
const PAGE_BYTES: i64 = 32 * 1024 * 1024;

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

/// A delivery, with what else its own row and its event's tell.
struct Loaded {
    delivery: Delivery,
    last_attempt: Option<Attempt>,
    /// No less than the payload's size.
    most_bytes: i64,
}

/// Newest first.
pub async fn list(db: &Db, filter: &DeliveryFilter, page: &PageRequest) -> Result<Page<Delivery>> {
    let found = db.browse(async |transaction| find(transaction, filter, page).await).await?;
    Ok(found.map(|loaded| loaded.delivery))
}

/// As `list`, with payloads and attempts. A page of large payloads ends early.
pub async fn export(
    db: &Db,
    filter: &DeliveryFilter,
    page: &PageRequest,
) -> Result<Page<DeliveryDetail>> {
    db.browse(async |transaction| {
        let Page { mut data, mut next_cursor } = find(transaction, filter, page).await?;
        let mut bytes = 0;
        let is_full = |loaded: &Loaded| {
            bytes += loaded.most_bytes;
            bytes >= PAGE_BYTES
        };
        if let Some(last) = data.iter().position(is_full).filter(|last| last + 1 < data.len()) {
            data.truncate(last + 1);
            next_cursor = Some(data[last].delivery.id.to_string());
        }
        Ok(Page { data: add_details(transaction, data).await?, next_cursor })
    })
    .await
}

pub async fn get(db: &Db, id: DeliveryId) -> Result<DeliveryDetail> {
    db.browse(async |transaction| {
        let loaded = load(transaction, &[id]).await?;
        Ok(add_details(transaction, loaded).await?.pop().ok_or_else(not_found)?)
    })
    .await
}

async fn find(
    connection: &mut PgConnection,
    filter: &DeliveryFilter,
    page: &PageRequest,
) -> Result<Page<Loaded>> {
    let mut search = Search::plan(connection, filter).await?;
    search.after = page.after()?;
    let ids = search.next(connection, page.rows_to_fetch()).await?;
    Ok(page.page(load(connection, &ids).await?, |loaded| loaded.delivery.id.to_string()))
}

pub(super) async fn load_one(connection: &mut PgConnection, id: DeliveryId) -> Result<Delivery> {
    Ok(load(connection, &[id]).await?.pop().ok_or_else(not_found)?.delivery)
}

fn not_found() -> Problem {
    Problem::not_found("delivery")
}

fn columns(ids: impl Iterator<Item = DeliveryId>) -> (Vec<i32>, Vec<i64>) {
    ids.map(|id| (id.destination, id.event_seq)).unzip()
}

async fn load(connection: &mut PgConnection, ids: &[DeliveryId]) -> Result<Vec<Loaded>> {
    let (destinations, seqs) = columns(ids.iter().copied());
    let rows = sqlx::query!(
        r#"SELECT e.seq, d.number, e.id AS event_id, d.id AS destination_id, d.name, e.type, e.key, e.published_at,
                  x.state AS "state!: DeliveryState", x.attempt_count AS "attempt_count!", x.next_attempt_at, x.finished_at,
                  x.last_attempt_at, x.last_duration_ms, x.last_status, x.last_error, x.last_response,
                  -- Only unpacking would tell a compressed payload's size.
                  CASE WHEN pg_column_compression(e.data) IS NULL THEN pg_column_size(e.data)
                       ELSE least(255 * pg_column_size(e.data), 1048576) END::bigint AS "most_bytes!"
           FROM unnest($1::int[], $2::bigint[]) WITH ORDINALITY wanted(number, seq, position),
                LATERAL (SELECT * FROM outbox.deliveries WHERE destination = wanted.number AND event_seq = wanted.seq LIMIT 1) x,
                LATERAL (SELECT * FROM outbox.events WHERE seq = wanted.seq LIMIT 1) e,
                LATERAL (SELECT * FROM outbox.destinations WHERE number = wanted.number LIMIT 1) d
           ORDER BY position"#,
        &destinations,
        &seqs,
    );
    let loaded = rows.fetch_all(connection).await?.into_iter().map(|row| Loaded {
        most_bytes: row.most_bytes,
        last_attempt: row.last_attempt_at.map(|started_at| Attempt {
            number: row.attempt_count,
            started_at,
            duration_ms: row.last_duration_ms.unwrap_or(0),
            status: row.last_status,
            error: row.last_error.clone(),
            response: row.last_response,
        }),
        delivery: Delivery {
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
        },
    });
    Ok(loaded.collect())
}

async fn add_details(
    connection: &mut PgConnection,
    loaded: Vec<Loaded>,
) -> Result<Vec<DeliveryDetail>> {
    let deliveries = || loaded.iter().map(|one| &one.delivery);
    let (destinations, seqs) = columns(deliveries().map(|delivery| delivery.id));
    let was_retried: Vec<_> = deliveries().map(|delivery| delivery.attempt_count > 1).collect();
    let has_a_turn: Vec<_> =
        deliveries().map(|it| it.finished_at.is_none() && it.key.is_some()).collect();
    let rows = sqlx::query!(
        r#"SELECT (SELECT data FROM outbox.events WHERE seq = wanted.seq) AS "payload!: Json<Box<RawValue>>",
                  CASE WHEN was_retried THEN (
                      SELECT json_agg(a ORDER BY a.number)
                      FROM (SELECT number, started_at, duration_ms, status, error, response FROM outbox.earlier_attempts
                            WHERE destination = wanted.destination AND event_seq = wanted.seq) a)
                  END AS "earlier: Json<Vec<Attempt>>",
                  CASE WHEN has_a_turn THEN (
                      SELECT first.seq FROM outbox.queue q, outbox.held_by(q) first
                      WHERE q.destination = wanted.destination AND q.event_seq = wanted.seq
                        AND (SELECT ordered FROM outbox.destinations WHERE number = wanted.destination))
                  END AS held_by
           FROM unnest($1::int[], $2::bigint[], $3::bool[], $4::bool[])
                WITH ORDINALITY wanted(destination, seq, was_retried, has_a_turn, position) ORDER BY position"#,
        &destinations,
        &seqs,
        &was_retried,
        &has_a_turn,
    );
    let details = rows.fetch_all(connection).await?.into_iter().zip(loaded).map(|(row, loaded)| {
        let mut attempts = row.earlier.map_or_else(Vec::new, |earlier| earlier.0);
        attempts.extend(loaded.last_attempt);
        DeliveryDetail {
            held_by: row.held_by.map(|event_seq| DeliveryId { event_seq, ..loaded.delivery.id }),
            payload: row.payload.0,
            attempts,
            delivery: loaded.delivery,
        }
    });
    Ok(details.collect())
}
