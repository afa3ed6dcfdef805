//! How each destination is doing.

mod counts;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;
use uuid::Uuid;

use self::counts::Counts;
use crate::destinations::{Health, KindName, Kinds, Profile};
use crate::workers::{self, Worker};
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Db, Result};

const TOP_ERRORS: usize = 10;

#[derive(Serialize, JsonSchema)]
pub struct Stats {
    /// By name.
    pub destinations: Vec<DestinationStats>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
    pub workers: Vec<Worker>,
}

#[derive(Serialize, JsonSchema)]
pub struct DestinationStats {
    pub id: Uuid,
    pub name: String,
    pub kind: KindName,
    pub health: Health,
    /// Why nothing, or next to nothing, is being sent.
    pub reason: Option<String>,
    /// The attempts a second that it is held to for now, because the receiver asked us to slow down.
    pub slowed_to_per_second: Option<f64>,
    /// Deliveries that are pending, held or being sent.
    pub backlog: i64,
    /// Large backlogs are counted from a sample.
    pub backlog_is_estimate: bool,
    pub oldest_waiting_seconds: Option<i64>,
    /// Over the last one to two minutes.
    pub delivered_per_second: f64,
    pub seconds_to_drain: Option<i64>,
    pub failed: i64,
    /// The commonest causes among unfinished deliveries.
    pub top_errors: Vec<Cause>,
    /// With very many errors, `failed` and `top_errors` are counted from a sample.
    pub errors_are_estimates: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Cause {
    /// The class of error, such as `status`, `timeout` or `connect`.
    pub error: String,
    pub status: Option<i16>,
    /// Deliveries that have given up.
    pub failed: i64,
    /// Deliveries that will be tried again.
    pub retrying: i64,
}

/// Of every destination.
pub async fn stats(db: &Db, kinds: &Kinds) -> Result<Stats> {
    read(db, kinds, None, None).await
}

/// Of a page of destinations, by name. A page has 1,000 unless its request says otherwise.
pub async fn page(db: &Db, kinds: &Kinds, request: PageRequest) -> Result<Stats> {
    let request =
        if request.limit.is_some() { request } else { PageRequest::new(1000, request.cursor) };
    let Stats { destinations, workers, .. } = read(db, kinds, None, Some(&request)).await?;
    let Page { data, next_cursor } = request.page(destinations, |last| last.name.clone());
    Ok(Stats { destinations: data, next_cursor, workers })
}

/// Of one destination, unless it has been deleted.
pub async fn of(db: &Db, kinds: &Kinds, id: Uuid) -> Result<Option<DestinationStats>> {
    Ok(read(db, kinds, Some(id), None).await?.destinations.pop())
}

async fn read(
    db: &Db,
    kinds: &Kinds,
    only: Option<Uuid>,
    page: Option<&PageRequest>,
) -> Result<Stats> {
    let after: Option<String> = page.map(PageRequest::after).transpose()?.flatten();
    db.browse(async |transaction| {
        let workers = workers::live(transaction).await?;
        let rows = sqlx::query!(
            r#"SELECT d.number, d.id, d.name, d.kind, outbox.health(g, d.deleted_at) AS "health!: Health",
                      g.pause_reason, g.down_since, outbox.slowed_rate(g, clock_timestamp()) AS slowed_to,
                      has_rows AS "has_rows!",
                      CASE WHEN has_rows THEN (
                          SELECT date_part('epoch', now() - published_at)::bigint FROM outbox.queue
                          WHERE destination = d.number AND event_seq = (SELECT min(event_seq) FROM outbox.waiting(d.number, 1))) END AS oldest,
                      (SELECT coalesce(sum(succeeded)::float8 / greatest(date_part('epoch', now() - min(first_at)), 1), 0)
                       FROM outbox.activity a WHERE a.destination = d.number
                         AND a.minute IN (date_trunc('minute', now()), date_trunc('minute', now()) - interval '1 min')) AS "rate!"
               FROM (SELECT number, id, name, kind, deleted_at FROM outbox.destinations
                     WHERE deleted_at IS NULL AND ($1::uuid IS NULL OR id = $1) AND ($2::text IS NULL OR lower(name) > lower($2))
                     ORDER BY lower(name) LIMIT $3) d
               JOIN outbox.gates g ON g.destination = d.number,
               LATERAL (SELECT (SELECT event_seq FROM outbox.queue WHERE destination = d.number ORDER BY event_seq DESC LIMIT 1)
                               IS NOT NULL AS has_rows OFFSET 0) queued
               ORDER BY lower(d.name)"#,
            only,
            after,
            page.map(PageRequest::rows_to_fetch),
        );
        let rows = rows.fetch_all(&mut **transaction).await?;
        let with_rows: Vec<_> = rows.iter().filter(|row| row.has_rows).map(|row| row.number).collect();
        let mut counts = counts::of(transaction, &with_rows).await?;
        let destinations = rows.into_iter().map(|row| {
            let Counts { backlog, backlog_is_estimate, failed, causes: mut top_errors, errors_are_estimates } =
                counts.remove(&row.number).unwrap_or_default();
            top_errors.truncate(TOP_ERRORS);
            let kind = KindName(row.kind);
            let reason = reason(kinds.of(&kind)?.profile(), row.pause_reason, row.down_since, &workers);
            let draining = backlog > 0 && row.rate > 0.0 && reason.is_none();
            Ok(DestinationStats {
                id: row.id,
                name: row.name,
                kind,
                health: row.health,
                reason,
                slowed_to_per_second: row.slowed_to,
                backlog,
                backlog_is_estimate,
                oldest_waiting_seconds: row.oldest,
                delivered_per_second: row.rate,
                seconds_to_drain: draining.then(|| (backlog as f64 / row.rate).ceil() as i64),
                failed,
                top_errors,
                errors_are_estimates,
            })
        });
        Ok(Stats { destinations: destinations.collect::<Result<_>>()?, next_cursor: None, workers })
    })
    .await
}

fn reason(
    kind: &Profile,
    paused: Option<String>,
    down_since: Option<DateTime<Utc>>,
    workers: &[Worker],
) -> Option<String> {
    if let Some(reason) = paused {
        Some(format!("paused: {reason}"))
    } else if workers.is_empty() {
        Some("no worker is running".into())
    } else if !workers.iter().any(|worker| worker.kinds.iter().any(|served| served == kind.name)) {
        Some(format!("no running worker has {} set", kind.needs))
    } else {
        down_since.map(|since| {
            format!(
                "down since {}: one attempt at a time until one succeeds",
                since.format("%F %T UTC")
            )
        })
    }
}
