//! Keys for requests that are not batched.

use std::pin::pin;
use std::time::Duration;

use serde::Serialize;
use sqlx::{Connection, PgTransaction};
use tokio::time::timeout;

use super::answer::Answer;
use super::batch::{Keys, Uncommitted};
use super::key::{Key, Keyed};
use crate::db::{Writes, in_time};
use crate::{Db, Problem, Result};

/// The server ends a transaction that is idle for five seconds, which frees the key of a frozen process.
const KEEP_ALIVE_EVERY: Duration = Duration::from_secs(1);

/// Runs `work` and stores its answer, in one transaction.
pub async fn once<T: Serialize>(
    db: &Db,
    key: Option<Key>,
    work: impl AsyncFnOnce(&mut PgTransaction<'_>) -> Result<T>,
) -> Result<Answer<T>> {
    unless_answered(db, key, async |transaction| {
        // A refusal is stored, but nothing that was written before it.
        let mut savepoint = transaction.begin().await?;
        let result = work(&mut savepoint).await;
        if result.is_ok() {
            savepoint.commit().await?
        } else {
            savepoint.rollback().await?
        }
        result
    })
    .await
}

/// The key's stored answer or, if it has none, this refusal.
pub async fn stored_or<T: Serialize>(
    db: &Db,
    key: Option<Key>,
    refusal: Problem,
) -> Result<Answer<T>> {
    unless_answered(db, key, async |_| Err(refusal.into())).await
}

async fn unless_answered<T: Serialize>(
    db: &Db,
    key: Option<Key>,
    work: impl AsyncFnOnce(&mut PgTransaction<'_>) -> Result<T>,
) -> Result<Answer<T>> {
    let answers = db.run(async |connection| {
        let mut transaction = connection.begin().await?;
        let (keys, is_fresh) = claim(&mut transaction, key).await?;
        let result = if is_fresh { Some(work(&mut transaction).await) } else { None };
        Uncommitted::new(transaction, Writes::default(), keys.answer(result)?).commit().await
    });
    answers.await?.remove(0)
}

/// Holds the key around `work`, which has transactions of its own or waits on the network. A crash
/// leaves the work partly done and the key free, so `work` must be safe to run again.
pub async fn around<T: Serialize>(
    db: &Db,
    key: Option<Key>,
    work: impl Future<Output = Result<T>>,
) -> Result<Answer<T>> {
    if key.is_none() {
        return work.await.map(Answer::done);
    }
    let answers = db.hold(async |connection| {
        let mut transaction = in_time(connection.begin()).await?;
        let (keys, is_fresh) = in_time(claim(&mut transaction, key)).await?;
        let (mut work, mut result) = (pin!(work), None);
        while is_fresh && result.is_none() {
            in_time(sqlx::raw_sql("SELECT").execute(&mut *transaction)).await?;
            result = timeout(KEEP_ALIVE_EVERY, &mut work).await.ok();
        }
        let decided = Uncommitted::new(transaction, Writes::default(), keys.answer(result)?);
        in_time(decided.commit()).await
    });
    answers.await?.remove(0)
}

async fn claim<T: Serialize>(
    transaction: &mut PgTransaction<'_>,
    key: Option<Key>,
) -> Result<(Keys<T>, bool)> {
    let requests = [Keyed { key, request: () }];
    let (keys, fresh) = Keys::claim(transaction, &requests).await?;
    Ok((keys, !fresh.is_empty()))
}
