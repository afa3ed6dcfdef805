//! The worker's side of the queue.

use std::time::Duration;

use super::deliveries::DeliveryId;
use crate::destinations::{Health, Message};
use crate::{Db, Error, Result};

/// How long a claim or a renewal lasts. The SQL functions have the same figure.
pub const LEASE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, sqlx::Type)]
#[sqlx(type_name = "outbox.lease")]
pub struct Lease {
    pub destination: i32,
    pub event_seq: i64,
    pub token: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "outbox.verdict", rename_all = "lowercase")]
pub enum Verdict {
    Delivered,
    Retry,
    Exhausted,
    Rejected,
    Gone,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "outbox.outcome")]
pub struct Outcome {
    pub destination: i32,
    pub event_seq: i64,
    pub token: i64,
    pub attempt: i32,
    pub version: i32,
    pub verdict: Verdict,
    pub retry_in_ms: i64,
    pub age_ms: i32,
    pub duration_ms: i32,
    pub status: Option<i16>,
    pub error: Option<String>,
    pub response: Option<String>,
}

/// What a worker tells the queue about one destination.
pub struct Report<'a> {
    pub destination: i32,
    pub outcomes: &'a [Outcome],
    pub released: &'a [Lease],
    pub renewing: &'a [Lease],
    /// Whether it still holds any lease.
    pub holding: bool,
    pub wanted: usize,
    pub wanted_bytes: usize,
}

pub struct Reply {
    /// Of the destination's settings.
    pub version: i32,
    pub health: Health,
    pub renewed: usize,
    pub claims: Vec<Claim>,
    /// When the first claim may be sent.
    pub start_in: Duration,
    /// When there will be more to claim, if that is known.
    pub next_in: Option<Duration>,
}

pub struct Claim {
    pub lease: Lease,
    /// The number of the attempt to be made, counted over the delivery's whole life.
    pub attempt: i32,
    /// Attempts made since the last replay.
    pub tries: u32,
    pub message: Message,
}

/// Records, renews and claims in one commit, and then reads the claimed events. The payloads come
/// apart because a server that is stuck writing them to a frozen worker must hold no lock.
pub async fn exchange(db: &Db, report: &Report<'_>) -> Result<Reply> {
    let (destination, token) = (report.destination, rand::random::<i64>());
    db.run(async |connection| {
        let reply = sqlx::query!(
            r#"SELECT version AS "version!", health AS "health!: Health", renewed AS "renewed!", start_in_ms AS "start_in_ms!", next_in_ms,
                      coalesce(seqs, '{}') AS "seqs!", coalesce(attempt_counts, '{}') AS "attempt_counts!", coalesce(tries, '{}') AS "tries!"
               FROM outbox.exchange($1, $2, $3, $4, $5, $6, $7, $8)"#,
            destination,
            report.outcomes as &[Outcome],
            report.released as &[Lease],
            report.renewing as &[Lease],
            report.holding,
            token,
            report.wanted as i32,
            report.wanted_bytes as i64,
        )
        .fetch_one(&mut *connection)
        .await?;

        let mut claimed: Vec<_> = reply.seqs.iter().zip(reply.attempt_counts).zip(reply.tries).collect();
        claimed.sort_unstable();
        let events = sqlx::query!(
            r#"SELECT seq, id, type, key, published_at, data::text AS "data!" FROM outbox.events WHERE seq = ANY ($1) ORDER BY seq"#,
            &reply.seqs
        );
        let events = if claimed.is_empty() { vec![] } else { events.fetch_all(connection).await? };
        let claims = events.into_iter().map(|event| {
            let position = claimed.binary_search_by_key(&event.seq, |((seq, _), _)| **seq);
            let ((_, attempt_count), tries) = claimed[position.map_err(|_| Error::Inconsistent("an unclaimed event was read".into()))?];
            let message = Message {
                delivery_id: DeliveryId { event_seq: event.seq, destination },
                event_id: event.id,
                event_type: event.r#type,
                key: event.key,
                timestamp: event.published_at,
                data: event.data,
            };
            let lease = Lease { destination, event_seq: event.seq, token };
            Ok(Claim { lease, attempt: attempt_count + 1, tries: tries as u32, message })
        });

        let from_now = |milliseconds: f64| Duration::from_secs_f64(milliseconds.max(0.0) / 1000.0);
        Ok(Reply {
            version: reply.version,
            health: reply.health,
            renewed: reply.renewed as usize,
            claims: claims.collect::<Result<_>>()?,
            start_in: from_now(reply.start_in_ms),
            next_in: reply.next_in_ms.map(from_now),
        })
    })
    .await
}
