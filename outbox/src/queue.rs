//! The worker's side of the queue.

use std::time::Duration;

use outboxd_shared::{Db, Error, Result};
use tokio::time::Instant;

use crate::destinations::Health;
use crate::{DeliveryId, Message, Outcome, Verdict};

/// How long a claim or a renewal lasts. The SQL functions have the same figure.
pub const LEASE: Duration = Duration::from_secs(10);

/// A worker's right to send one delivery and to record its outcome.
#[derive(Clone, Copy, sqlx::Type)]
#[sqlx(type_name = "outbox.lease")]
pub struct Lease {
    pub destination: i32,
    pub event_seq: i64,
    pub token: i64,
}

/// An attempt that has ended, and is yet to be recorded.
pub struct Attempt {
    pub lease: Lease,
    /// Counted over the delivery's whole life.
    pub number: i32,
    /// Of the destination's settings that it used.
    pub version: i32,
    pub began_at: Instant,
    pub ended_at: Instant,
    pub outcome: Outcome,
}

/// What a worker tells the queue about one destination. Sending it twice does no harm.
pub struct Report {
    pub attempts: Vec<Attempt>,
    /// Given back, with nothing sent.
    pub released: Vec<Lease>,
    pub renewing: Vec<Lease>,
    /// Whether it still holds any lease.
    pub holding: bool,
    /// How many more deliveries it has room for, and how many bytes of payload.
    pub wanted: usize,
    pub wanted_bytes: usize,
}

/// What the queue gives a worker in return for its report.
pub struct Assignment {
    /// Of the destination's settings.
    pub version: i32,
    pub health: Health,
    /// How many of the leases in `Report::renewing` were still live.
    pub renewed: usize,
    pub claims: Vec<Claim>,
    /// When the first claim may be sent.
    pub start_in: Duration,
    /// When there will be more to claim, if that is known.
    pub next_in: Option<Duration>,
}

/// A delivery that a worker has leased.
pub struct Claim {
    pub lease: Lease,
    /// The number of the attempt to be made, counted over the delivery's whole life.
    pub attempt: i32,
    /// Attempts made since the last replay.
    pub tries: u32,
    pub message: Message,
}

/// Records, renews and claims in one commit, and then reads the claimed events. That is a second
/// statement, because a server that is stuck writing large payloads to a frozen worker must hold no lock.
pub async fn exchange(db: &Db, destination: i32, report: &Report) -> Result<Assignment> {
    let (token, now) = (rand::random::<i64>(), Instant::now());
    let outcomes: Vec<_> =
        report.attempts.iter().map(|attempt| OutcomeRow::of(attempt, now)).collect();
    db.run(async |connection| {
        let row = sqlx::query!(
            r#"SELECT version AS "version!", health AS "health!: Health", renewed AS "renewed!", start_in_ms AS "start_in_ms!", next_in_ms,
                      coalesce(seqs, '{}') AS "seqs!", coalesce(attempt_counts, '{}') AS "attempt_counts!", coalesce(tries, '{}') AS "tries!"
               FROM outbox.exchange($1, $2, $3, $4, $5, $6, $7, $8)"#,
            destination,
            &outcomes as &[OutcomeRow],
            &report.released as &[Lease],
            &report.renewing as &[Lease],
            report.holding,
            token,
            report.wanted as i32,
            report.wanted_bytes as i64,
        )
        .fetch_one(&mut *connection)
        .await?;

        let mut claimed: Vec<_> = row.seqs.iter().zip(row.attempt_counts).zip(row.tries).collect();
        claimed.sort_unstable();
        let events = sqlx::query!(
            r#"SELECT seq, id, type, key, published_at, data::text AS "data!" FROM outbox.events WHERE seq = ANY ($1) ORDER BY seq"#,
            &row.seqs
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
        Ok(Assignment {
            version: row.version,
            health: row.health,
            renewed: row.renewed as usize,
            claims: claims.collect::<Result<_>>()?,
            start_in: from_now(row.start_in_ms),
            next_in: row.next_in_ms.map(from_now),
        })
    })
    .await
}

/// An attempt, as the SQL type that `outbox.exchange` takes.
#[derive(sqlx::Type)]
#[sqlx(type_name = "outbox.outcome")]
struct OutcomeRow {
    destination: i32,
    event_seq: i64,
    token: i64,
    attempt: i32,
    version: i32,
    verdict: Verdict,
    retry_in_ms: i64,
    age_ms: i32,
    duration_ms: i32,
    status: Option<i16>,
    error: Option<String>,
    response: Option<String>,
}

impl OutcomeRow {
    fn of(
        Attempt { lease, number, version, began_at, ended_at, outcome }: &Attempt,
        now: Instant,
    ) -> Self {
        let since_began =
            |end: Instant| (end - *began_at).as_millis().try_into().unwrap_or(i32::MAX);
        Self {
            destination: lease.destination,
            event_seq: lease.event_seq,
            token: lease.token,
            attempt: *number,
            version: *version,
            verdict: outcome.verdict,
            retry_in_ms: outcome.retry_in.as_millis() as i64,
            age_ms: since_began(now),
            duration_ms: since_began(*ended_at),
            status: outcome.status.map(|status| status as i16),
            error: outcome.error.map(str::to_owned),
            response: outcome.response.clone(),
        }
    }
}
