//! Keys for requests that are not batched.

use std::pin::pin;
use std::time::Duration;

use sqlx::{Connection, PgTransaction};
use tokio::time::timeout;

use super::{Answer, Answers, Key, Keyed, Outcome};
use crate::db::{Writes, in_time};
use crate::{Db, Error, Result};

/// Runs `work` and stores its answer, in one transaction.
pub async fn once(
    db: &Db,
    key: Option<Key>,
    work: impl AsyncFnOnce(&mut PgTransaction<'_>) -> Result<Answer>,
) -> Result<Outcome> {
    db.transaction(async |transaction| {
        let (mut answers, fresh) = claim(transaction, key).await?;
        if fresh {
            // A refusal is stored, but nothing that was written before it.
            let mut savepoint = transaction.begin().await?;
            let result = work(&mut savepoint).await;
            if result.is_ok() {
                savepoint.commit().await?
            } else {
                savepoint.rollback().await?
            }
            answers.set(0, refusal_as_answer(result)?);
        }
        store(transaction, answers).await
    })
    .await
}

/// Holds the key around `work`, which has transactions of its own or waits on the network. A crash
/// leaves the work partly done and the key free, so `work` must be safe to run again.
pub async fn around(
    db: &Db,
    key: Option<Key>,
    work: impl Future<Output = Result<Answer>>,
) -> Result<Outcome> {
    if key.is_none() {
        return Ok(Outcome::Answered(work.await?));
    }
    let mut connection = db.database().connect().await?;
    let mut transaction = in_time(connection.begin()).await?;
    let (mut answers, fresh) = in_time(claim(&mut transaction, key)).await?;
    if fresh {
        let mut work = pin!(work);
        let result = loop {
            match timeout(Duration::from_secs(1), &mut work).await {
                Ok(result) => break result,
                // The server ends a transaction that stays silent, which frees the key of a frozen process.
                Err(_) => in_time(sqlx::raw_sql("SELECT").execute(&mut *transaction)).await?,
            };
        };
        answers.set(0, refusal_as_answer(result)?);
    }
    let outcome = in_time(store(&mut transaction, answers)).await?;
    in_time(transaction.commit()).await?;
    Ok(outcome)
}

/// What is known of a key, without doing anything new. `RowBusy` means that it has not been seen.
pub async fn stored(db: &Db, key: Option<Key>) -> Result<Outcome> {
    db.transaction(async |transaction| {
        Ok(claim(transaction, key).await?.0.into_outcomes().remove(0))
    })
    .await
}

async fn claim(transaction: &mut PgTransaction<'_>, key: Option<Key>) -> Result<(Answers, bool)> {
    let requests = [Keyed { key, request: () }];
    let answers = Answers::claim(transaction, &requests).await?;
    let fresh = !answers.fresh(&requests).is_empty();
    Ok((answers, fresh))
}

async fn store(transaction: &mut PgTransaction<'_>, answers: Answers) -> Result<Outcome> {
    let mut writes = Writes::default();
    answers.store(&mut writes);
    writes.send(transaction).await?;
    Ok(answers.into_outcomes().remove(0))
}

fn refusal_as_answer(result: Result<Answer>) -> Result<Answer> {
    match result {
        Err(Error::Refused(problem)) => Ok(problem.into()),
        other => other,
    }
}
