//! The moment at which deliveries were counted, in a form that a later query can use.
//!
//! No column of times can say whether a row was already there, because a time is written before its transaction
//! commits. So this goes by `xmin`, the transaction that last wrote the row: the row is as it was at the count
//! if that transaction had ended by then.

use chrono::{DateTime, Utc};
use sqlx::{Postgres, QueryBuilder};

use outboxd_shared::{Db, Result};

/// How many of the latest transaction ids are checked for savepoints that have not committed.
const SEARCHED_IDS: i64 = 500_000;

#[derive(Clone)]
pub(super) struct Moment {
    pub at: DateTime<Utc>,
    /// No transaction with this id or a higher one had ended.
    pub horizon: i64,
    /// The lower ids that had not ended either.
    pub running: Vec<i64>,
}

impl Moment {
    /// Take it before the count, so that the count sees all that it stands for.
    pub async fn now(db: &Db) -> Result<Self> {
        // A savepoint writes under an id of its own, which a snapshot does not list.
        let now = sqlx::query_as!(
            Moment,
            r#"SELECT now() AS "at!", horizon AS "horizon!",
                      ARRAY(SELECT pg_snapshot_xip(snapshot)::text::bigint
                            UNION
                            SELECT id FROM generate_series(greatest(oldest, horizon - $1), horizon - 1) id
                            WHERE pg_xact_status(id::text::xid8) = 'in progress') AS "running!"
               FROM pg_current_snapshot() snapshot,
                    LATERAL (SELECT pg_snapshot_xmin(snapshot)::text::bigint AS oldest,
                                    pg_snapshot_xmax(snapshot)::text::bigint AS horizon) bounds"#,
            SEARCHED_IDS,
        );
        db.run(async |connection| Ok(now.fetch_one(connection).await?)).await
    }

    /// Leaves out the rows that have been written since. `xmin` has 32 bits and wraps around, which `age` allows for.
    pub fn push_unchanged(&self, sql: &mut QueryBuilder<Postgres>) {
        sql.push(" AND age(xmin) NOT BETWEEN 0 AND (SELECT age(")
            .push_bind(self.horizon)
            .push("::text::xid8::xid)) AND xmin <> ALL (ARRAY(SELECT unnest(")
            .push_bind(&self.running)
            .push(")::text::xid8::xid))");
    }
}
