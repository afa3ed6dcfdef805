//! Replaying delivered deliveries. On an ordered destination each takes the later delivered events of its key
//! with it, its *followers*, and one whose followers may have been cleaned up is *outdated* and cannot go.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use sqlx::PgConnection;

use crate::gate;
use outboxd_shared::{Db, Result};

pub(super) const OUTDATED: &str = "the clean-up may have removed later events of the same key, so the receiver would not end on the newest";

/// The events that one statement counts, well within its time limit.
const COUNTED_AT_ONCE: i32 = 50_000;

/// What a replay of some deliveries would do.
pub(super) struct Reach {
    /// Those of them that would go, and that no earlier call has counted as followers.
    pub taken: i64,
    pub followers: i64,
    pub outdated: i64,
}

/// Counts each delivery once, if it is given a destination's batches oldest first.
#[derive(Default)]
pub(super) struct Counter {
    /// Hashes of the keys whose followers have been counted.
    keys: HashSet<u64>,
    hasher: RandomState,
}

impl Counter {
    /// Passes over those of `seqs` that are not delivered.
    pub async fn add(&mut self, db: &Db, destination: i32, seqs: &[i64]) -> Result<Reach> {
        let rows = sqlx::query!(
            r#"SELECT wanted AS "seq!", wanted = ANY ((SELECT outbox.outdated($1, $2))::bigint[]) AS "outdated!",
                      (SELECT key FROM outbox.events WHERE seq = wanted
                          AND (SELECT ordered FROM outbox.destinations WHERE number = $1)) AS key
               FROM unnest($2::bigint[]) wanted
               WHERE (SELECT state = 'delivered' FROM outbox.history WHERE destination = $1 AND event_seq = wanted)
               ORDER BY wanted"#,
            destination,
            seqs,
        );
        let rows = db.run(async |connection| Ok(rows.fetch_all(connection).await?)).await?;

        let (mut alone, mut chained, mut outdated) = (0, 0, 0);
        let (mut keys, mut afters, mut new_keys) = (Vec::new(), Vec::new(), HashSet::new());
        for row in rows {
            match row.key {
                _ if row.outdated => outdated += 1,
                None => alone += 1,
                Some(key) => {
                    let hash = self.hasher.hash_one((destination, &key));
                    if self.keys.contains(&hash) {
                        continue;
                    }
                    chained += 1;
                    if new_keys.insert(hash) {
                        keys.push(key);
                        afters.push(row.seq - 1);
                    }
                }
            }
        }
        self.keys.extend(new_keys);
        let followers = count_delivered(db, destination, keys, afters).await? - chained;
        Ok(Reach { taken: alone + chained, followers: followers.max(0), outdated })
    }
}

/// The destination's delivered events that come after `afters` under `keys`.
async fn count_delivered(
    db: &Db,
    destination: i32,
    mut keys: Vec<String>,
    mut afters: Vec<i64>,
) -> Result<i64> {
    let mut count = 0;
    while !keys.is_empty() {
        let step = sqlx::query!(
            r#"SELECT count(*) = $4::int AS "has_more!", max(ARRAY[place, seq]) AS reached,
                      count(*) FILTER (WHERE (SELECT state = 'delivered' FROM outbox.history
                                              WHERE destination = $1 AND event_seq = seq)) AS "delivered!"
               FROM outbox.later_events($2, $3, $4)"#,
            destination,
            &keys,
            &afters,
            COUNTED_AT_ONCE,
        );
        let step = db.run(async |connection| Ok(step.fetch_one(connection).await?)).await?;
        count += step.delivered;
        let (true, Some(&[place, seq])) = (step.has_more, step.reached.as_deref()) else { break };
        keys.drain(..place as usize - 1);
        afters.drain(..place as usize - 1);
        afters[0] = seq;
    }
    Ok(count)
}

pub(super) async fn count_outdated(
    connection: &mut PgConnection,
    destination: i32,
    seqs: &[i64],
) -> Result<i64> {
    let count = sqlx::query_scalar!(
        r#"SELECT cardinality(outbox.outdated($1, $2)) AS "count!""#,
        destination,
        seqs
    );
    Ok(count.fetch_one(connection).await?.into())
}

/// No later event than this can be outdated. Usually none can.
pub(super) async fn last_at_risk(connection: &mut PgConnection) -> Result<Option<i64>> {
    let last = sqlx::query_scalar!(
        "SELECT max(seq) FROM outbox.events WHERE seq < (SELECT last_seq FROM outbox.cleaned WHERE only_row)"
    );
    Ok(last.fetch_one(connection).await?)
}

/// Queues the followers that are left, a batch to a transaction. Workers do the same, so it may be cut short.
pub(super) async fn finish(db: &Db, destination: i32) -> Result<()> {
    let step = async |transaction: &mut sqlx::PgTransaction<'_>| {
        gate::lock(transaction, destination).await?;
        gate::wake_workers(transaction, destination).await?;
        let more =
            sqlx::query_scalar!(r#"SELECT outbox.continue_replay($1) AS "more!""#, destination);
        Ok(more.fetch_one(&mut **transaction).await?)
    };
    while db.transaction(step).await? {}
    Ok(())
}
