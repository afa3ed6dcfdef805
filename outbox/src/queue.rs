//! The worker's side of the queue.

use std::collections::HashMap;
use std::time::Duration;

use outboxd_shared::{Db, Result};
use tokio::time::Instant;
use uuid::Uuid;

use crate::deliveries::DeliveryState;
use crate::destinations::Health;
use crate::policy::{Decision, Past, Probe, Signal};
use crate::{DeliveryId, Message, Outcome};

/// How long a lease lasts after an exchange, or after its worker's check-in. The SQL has the same figure.
pub const LEASE: Duration = Duration::from_secs(10);

/// An attempt that has ended, and is yet to be recorded.
pub struct Attempt {
    pub delivery: DeliveryId,
    /// Counted over the delivery's whole life.
    pub number: i32,
    /// Of the destination's settings that it used.
    pub version: i32,
    pub began_at: Instant,
    pub ended_at: Instant,
    pub outcome: Outcome,
    pub decision: Decision,
}

/// What a worker tells the queue about one destination. Whatever it had leased and does not name is given back.
/// Sending it again, under a new number, does no harm.
pub struct Report {
    pub worker: Uuid,
    /// Higher than in any earlier report of this worker.
    pub number: i64,
    pub attempts: Vec<Attempt>,
    /// The events that it dropped when it could no longer be sure of its lease.
    pub abandoned: Vec<i64>,
    /// The events that it is sending, or has yet to send.
    pub holding: Vec<i64>,
    /// How many more deliveries it has room for, and how many bytes of payload.
    pub wanted: usize,
    pub wanted_bytes: usize,
    /// How many deliveries of one key it may hold. It must send them one by one, and stop at a failure.
    pub run: usize,
    /// Whether one of them may be a suspect.
    pub takes_a_suspect: bool,
}

/// What the queue gives a worker in return for its report.
pub struct Assignment {
    /// Of the destination's settings.
    pub version: i32,
    pub health: Health,
    /// Whether all of `Report::holding` is still the worker's.
    pub is_renewed: bool,
    /// Oldest first.
    pub claims: Vec<Claim>,
    /// The size of the next payload, if that did not fit.
    pub needed_bytes: Option<usize>,
    /// Whether suspects are due that were not claimed.
    pub has_suspects: bool,
    /// The most attempts a second, if the destination has a limit or has been slowed down.
    pub rate: Option<f64>,
    /// When the first claim may be sent.
    pub start_in: Duration,
    /// When there will be more to do, if that is known.
    pub next_in: Option<Duration>,
}

/// A delivery that a worker has leased.
pub struct Claim {
    /// A hash of the event's key, if the destination keeps order.
    pub key: Option<i64>,
    /// The number of the attempt to be made, counted over the delivery's whole life.
    pub attempt: i32,
    pub past: Past,
    /// Its last attempts were all lost, so it may be what makes workers die. A worker sends one such at a time.
    pub is_suspect: bool,
    pub message: Message,
}

/// Records, renews and claims in one commit, and then reads the claimed events. That is a second
/// statement, because a server that is stuck writing large payloads to a frozen worker must hold no lock.
pub async fn exchange(db: &Db, destination: i32, report: &Report) -> Result<Assignment> {
    let now = Instant::now();
    let attempts: Vec<_> =
        report.attempts.iter().map(|attempt| AttemptRow::of(attempt, now)).collect();
    db.run(async |connection| {
        let row = sqlx::query!(
            r#"SELECT version AS "version!", health AS "health!: Health", is_renewed AS "is_renewed!",
                      event_seqs AS "event_seqs!", key_hashes AS "key_hashes!: Vec<Option<i64>>", pasts AS "pasts: Vec<PastRow>",
                      untried_probe, has_suspects AS "has_suspects!", needed_bytes, rate, start_in_ms AS "start_in_ms!", next_in_ms
               FROM outbox.exchange($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"#,
            destination,
            report.worker,
            report.number,
            &attempts as &[AttemptRow],
            &report.abandoned,
            &report.holding,
            report.wanted as i32,
            report.wanted_bytes as i64,
            report.run as i32,
            report.takes_a_suspect,
        )
        .fetch_one(&mut *connection)
        .await?;

        let events = sqlx::query!(
            r#"SELECT seq, id, type, key, published_at, data::text AS "data!" FROM outbox.events WHERE seq = ANY ($1) ORDER BY seq"#,
            &row.event_seqs
        );
        let events = if row.event_seqs.is_empty() { vec![] } else { events.fetch_all(connection).await? };
        let keys: HashMap<_, _> = row.event_seqs.into_iter().zip(row.key_hashes).collect();
        let pasts: HashMap<_, _> = row.pasts.into_iter().flatten().map(|past| (past.event_seq, past)).collect();
        let probe = row.untried_probe.map(|untried| if untried { Probe::Untried } else { Probe::Retry });
        let claims = events.into_iter().map(|event| {
            let (event_seq, key) = (event.seq, keys[&event.seq]);
            let PastRow { attempt_count, tries, throttles, last_status, is_suspect, .. } = pasts.get(&event_seq).copied().unwrap_or_default();
            let message = Message {
                delivery_id: DeliveryId { event_seq, destination },
                event_id: event.id,
                event_type: event.r#type,
                key: event.key,
                timestamp: event.published_at,
                data: event.data,
            };
            let past = Past { tries, throttles, last_status: last_status.map(|status| status as u16), probe };
            Claim { key, attempt: attempt_count + 1, past, is_suspect, message }
        });

        let from_now = |milliseconds: f64| Duration::from_secs_f64(milliseconds.max(0.0) / 1000.0);
        Ok(Assignment {
            version: row.version,
            health: row.health,
            is_renewed: row.is_renewed,
            needed_bytes: row.needed_bytes.map(|bytes| bytes as usize),
            claims: claims.collect(),
            has_suspects: row.has_suspects,
            rate: row.rate,
            start_in: from_now(row.start_in_ms),
            next_in: row.next_in_ms.map(from_now),
        })
    })
    .await
}

/// A claimed delivery's past, as `outbox.exchange` gives it.
#[derive(Clone, Copy, Debug, Default, sqlx::Type)]
#[sqlx(type_name = "outbox.past")]
struct PastRow {
    event_seq: i64,
    attempt_count: i32,
    tries: i16,
    throttles: i16,
    last_status: Option<i16>,
    is_suspect: bool,
}

/// An attempt, as `outbox.exchange` takes it.
#[derive(sqlx::Type)]
#[sqlx(type_name = "outbox.attempt")]
struct AttemptRow {
    destination: i32,
    event_seq: i64,
    number: i32,
    version: i32,
    state: DeliveryState,
    tries: i16,
    throttles: i16,
    backoff_ms: i64,
    asked_ms: Option<i64>,
    signal: Option<Signal>,
    age_ms: i32,
    duration_ms: i32,
    status: Option<i16>,
    error: Option<String>,
    response: Option<String>,
}

impl AttemptRow {
    fn of(attempt: &Attempt, now: Instant) -> Self {
        let Attempt { delivery, outcome, decision, .. } = attempt;
        let since_began =
            |end: Instant| (end - attempt.began_at).as_millis().try_into().unwrap_or(i32::MAX);
        Self {
            destination: delivery.destination,
            event_seq: delivery.event_seq,
            number: attempt.number,
            version: attempt.version,
            state: decision.state,
            tries: decision.tries,
            throttles: decision.throttles,
            backoff_ms: decision.backoff.as_millis() as i64,
            asked_ms: decision.asked.map(|wait| wait.as_millis() as i64),
            signal: decision.signal,
            age_ms: since_began(now),
            duration_ms: since_began(attempt.ended_at),
            status: outcome.status.map(|status| status as i16),
            error: outcome.error.map(str::to_owned),
            response: outcome.response.clone(),
        }
    }
}
