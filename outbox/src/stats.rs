//! How each destination is doing.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::destinations::{Health, KindName, Kinds, Profile};
use crate::workers::{self, Worker};
use outboxd_shared::{Db, Result};

const TOP_ERRORS: usize = 10;

#[derive(Serialize, JsonSchema)]
pub struct Stats {
    pub destinations: Vec<DestinationStats>,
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

pub async fn stats(db: &Db, kinds: &Kinds) -> Result<Stats> {
    db.browse(async |transaction| {
        let workers = workers::live(transaction).await?;
        let mut causes = causes(transaction).await?;
        let backlogs = backlogs(transaction).await?;
        let rows = sqlx::query!(
            r#"SELECT d.number, d.id, d.name, d.kind, outbox.health(g, d.deleted_at) AS "health!: Health",
                      g.pause_reason, g.down_since, outbox.slowed_rate(g, clock_timestamp()) AS slowed_to,
                      (SELECT date_part('epoch', now() - published_at)::bigint FROM outbox.queue q
                       WHERE q.destination = d.number AND q.state <> 'failed' ORDER BY q.event_seq LIMIT 1) AS oldest,
                      (SELECT coalesce(sum(succeeded)::float8 / greatest(date_part('epoch', now() - min(first_at)), 1), 0)
                       FROM outbox.activity a WHERE a.destination = d.number
                         AND a.minute IN (date_trunc('minute', now()), date_trunc('minute', now()) - interval '1 min')) AS "rate!"
               FROM outbox.destinations d JOIN outbox.gates g ON g.destination = d.number
               WHERE d.deleted_at IS NULL ORDER BY lower(d.name)"#
        );
        let destinations = rows.fetch_all(&mut **transaction).await?.into_iter().map(|row| {
            let (backlog, backlog_is_estimate) = backlogs.get(&row.number).copied().unwrap_or_default();
            let mut top_errors = causes.remove(&row.number).unwrap_or_default();
            let failed = top_errors.iter().map(|cause| cause.failed).sum();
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
            })
        });
        Ok(Stats { destinations: destinations.collect::<Result<_>>()?, workers })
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

async fn causes(connection: &mut PgConnection) -> Result<HashMap<i32, Vec<Cause>>> {
    let rows = sqlx::query!(
        r#"SELECT destination, last_status, last_error AS "error!",
                  count(*) FILTER (WHERE state = 'failed') AS "failed!", count(*) FILTER (WHERE state <> 'failed') AS "retrying!"
           FROM outbox.queue WHERE attempt_count > 0 AND last_error IS NOT NULL GROUP BY 1, 2, 3 ORDER BY 4 DESC, 5 DESC"#
    );
    let mut causes: HashMap<_, Vec<_>> = HashMap::new();
    for row in rows.fetch_all(connection).await? {
        let cause = Cause {
            error: row.error,
            status: row.last_status,
            failed: row.failed,
            retrying: row.retrying,
        };
        causes.entry(row.destination).or_default().push(cause);
    }
    Ok(causes)
}

/// Each destination's backlog, and whether that is an estimate. It samples at most 32 MB of the queue. A
/// destination with 100 rows or more in the sample is estimated from it, and the others are small enough to count.
async fn backlogs(connection: &mut PgConnection) -> Result<HashMap<i32, (i64, bool)>> {
    let rows = sqlx::query!(
        r#"WITH sample AS (SELECT least(1, 32e6 / greatest(pg_relation_size('outbox.queue'), 1))::float8 AS share),
           seen AS (
               SELECT destination, count(*) AS rows FROM outbox.queue TABLESAMPLE SYSTEM ((SELECT share * 100 FROM sample))
               WHERE state <> 'failed' GROUP BY destination)
           SELECT d.number, coalesce(share < 1 AND rows >= 100, false) AS "is_estimate!",
                  CASE WHEN share = 1 OR rows >= 100 THEN (coalesce(rows, 0) / share)::bigint
                       ELSE (SELECT count(*) FROM outbox.queue q WHERE q.destination = d.number AND q.state <> 'failed')
                  END AS "backlog!"
           FROM sample, outbox.destinations d FULL JOIN seen ON seen.destination = d.number WHERE d.deleted_at IS NULL"#
    );
    let rows = rows.fetch_all(connection).await?;
    Ok(rows
        .into_iter()
        .filter_map(|row| Some((Option::from(row.number)?, (row.backlog, row.is_estimate))))
        .collect())
}
