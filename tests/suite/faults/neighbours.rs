//! Other programs on the database: one keeps an old snapshot open, and some publish in transactions that commit late.

use std::time::Duration;

use futures_util::future::join_all;
use rand::prelude::*;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::time::sleep;

pub const LATE_EVENT: &str = "ledger.posted";
const PUBLISHERS: u64 = 4;

/// Never returns. Each of them connects again when the database has been restarted.
pub async fn carry_on(url: &str, seed: u64) {
    let snapshot = async {
        loop {
            let backup = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_current_xact_id(), pg_sleep(86400)";
            if let Ok(mut connection) = PgConnection::connect(url).await {
                connection.execute(backup).await.ok();
            }
            sleep(Duration::from_millis(100)).await;
        }
    };
    let publisher = async |number: u64| {
        let mut random = StdRng::seed_from_u64(seed + number);
        loop {
            publish_under_one_key(url, &mut random).await.ok();
            sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::join!(snapshot, join_all((0..PUBLISHERS).map(publisher)));
}

/// Bursts, so that workers send runs. Half of them are written under a savepoint, and a few are rolled back.
async fn publish_under_one_key(url: &str, random: &mut StdRng) -> sqlx::Result<()> {
    let (mut connection, key) = (PgConnection::connect(url).await?, random.random::<u64>());
    for _ in 0..3 {
        let transaction = format!(
            "BEGIN; {}
             SELECT outbox.publish('{LATE_EVENT}', to_json(n), 'late-{key}') FROM generate_series(1, {}) n;
             SELECT pg_sleep({}); {}",
            if random.random_bool(0.5) { "SAVEPOINT inside;" } else { "" },
            random.random_range(1..12),
            random.random_range(0.0..1.2_f64).powi(4),
            if random.random_bool(0.1) { "ROLLBACK" } else { "COMMIT" },
        );
        connection.execute(AssertSqlSafe(transaction)).await?;
    }
    Ok(())
}
