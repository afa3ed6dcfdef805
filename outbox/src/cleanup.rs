//! Removing what has been kept long enough, in small batches.

use chrono::{DateTime, Utc};

use outboxd_shared::{Db, Result};

const BATCH: i64 = 1000;
/// These rows are small, and have one index.
const ACTIVITY_BATCH: i64 = 10_000;

/// When the clean-up last ran, and what the time is, by the database's clock.
pub struct Clock {
    pub last_run_at: DateTime<Utc>,
    pub now: DateTime<Utc>,
}

pub async fn clock(db: &Db) -> Result<Clock> {
    let clock = sqlx::query_as!(
        Clock,
        r#"SELECT last_run_at, now() AS "now!" FROM outbox.jobs WHERE name = 'cleanup'"#
    );
    db.run(async |connection| Ok(clock.fetch_one(connection).await?)).await
}

/// Whether this worker is to do the next run. Of all that saw the same last run, only one is.
pub async fn claim_tick(db: &Db, seen: &Clock) -> Result<bool> {
    let claim = sqlx::query!(
        "UPDATE outbox.jobs SET last_run_at = now() WHERE name = 'cleanup' AND last_run_at = $1",
        seen.last_run_at
    );
    db.run(async |connection| Ok(claim.execute(connection).await?.rows_affected() == 1)).await
}

/// Removes the rotated-out secrets that no longer sign.
pub async fn remove_secrets(db: &Db) -> Result<()> {
    let delete = sqlx::query!("DELETE FROM outbox.signing_secrets WHERE expires_at < now()");
    db.run(async |connection| Ok(delete.execute(connection).await.map(drop)?)).await
}

/// Removes the workers that are long gone.
pub async fn remove_workers(db: &Db) -> Result<()> {
    let delete =
        sqlx::query!("DELETE FROM outbox.workers WHERE seen_at < now() - interval '1 hour'");
    db.run(async |connection| Ok(delete.execute(connection).await.map(drop)?)).await
}

/// Removes the figures that are too old for any chart.
pub async fn remove_activity(db: &Db) -> Result<()> {
    loop {
        let delete = sqlx::query!(
            "DELETE FROM outbox.activity WHERE ctid = ANY (ARRAY(
                 SELECT ctid FROM outbox.activity WHERE minute < now() - interval '2 days'
                 ORDER BY minute LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ACTIVITY_BATCH,
        );
        if db.run(async |connection| Ok(delete.execute(connection).await?)).await?.rows_affected()
            == 0
        {
            return Ok(());
        }
    }
}

/// An event goes with its deliveries, once all of them finished before the cutoff. Returns how many went.
pub async fn remove_events(db: &Db, cutoff: DateTime<Utc>) -> Result<u64> {
    let (mut removed, mut after) = (0, 0);
    loop {
        // A batch is bounded in deliveries too, since one event can have a thousand.
        let oldest = sqlx::query!(
            r#"SELECT seq AS "seq!", published_at < $2 AS "is_old!"
               FROM (SELECT *, sum(cardinality(destinations)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
                     FROM (SELECT seq, published_at, destinations FROM outbox.events WHERE seq > $1 ORDER BY seq LIMIT $3) e) e
               WHERE coalesce(before, 0) < 10 * $3"#,
            after,
            cutoff,
            BATCH,
        );
        let oldest = db.run(async |connection| Ok(oldest.fetch_all(connection).await?)).await?;
        let old: Vec<_> =
            oldest.iter().filter(|event| event.is_old).map(|event| event.seq).collect();
        let Some(&last) = old.last() else { return Ok(removed) };
        after = last;
        removed += db
            .transaction(async |transaction| remove_finished(transaction, &old, cutoff).await)
            .await?;
    }
}

/// Locks first and decides with a later snapshot, so that a replay either comes first and is seen, or
/// finds in `outbox.cleaned` what is gone. A destination's events stay while a replay is working through them.
async fn remove_finished(
    transaction: &mut sqlx::PgTransaction<'_>,
    seqs: &[i64],
    cutoff: DateTime<Utc>,
) -> Result<u64> {
    sqlx::query!("UPDATE outbox.cleaned SET cutoff = greatest(cutoff, $1) WHERE only_row", cutoff)
        .execute(&mut **transaction)
        .await?;
    let locked = sqlx::query_scalar!(
        "SELECT seq FROM outbox.events e WHERE seq = ANY ($1) AND outbox.finished_before(e.seq, e.destinations, $2)
           AND NOT destinations && ARRAY(SELECT destination FROM outbox.replays ORDER BY destination)
         FOR UPDATE SKIP LOCKED",
        seqs,
        cutoff,
    )
    .fetch_all(&mut **transaction)
    .await?;
    let removed = sqlx::query_scalar!(
        r#"WITH gone AS (
               DELETE FROM outbox.events e WHERE seq = ANY ($1) AND outbox.finished_before(e.seq, e.destinations, $2)
               RETURNING seq, key, destinations
           ), noted AS (
               UPDATE outbox.cleaned SET last_seq = greatest(last_seq, (SELECT max(seq) FROM gone WHERE key IS NOT NULL)) WHERE only_row
           ), history AS (
               DELETE FROM outbox.history h USING gone WHERE h.destination = ANY (gone.destinations) AND h.event_seq = gone.seq
           ), attempts AS (
               DELETE FROM outbox.earlier_attempts a USING gone WHERE a.event_seq = ANY (ARRAY[gone.seq])
           )
           SELECT count(*) AS "removed!" FROM gone"#,
        &locked,
        cutoff,
    );
    Ok(removed.fetch_one(&mut **transaction).await? as u64)
}
