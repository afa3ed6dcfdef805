//! Several requests in one transaction. It goes from `Keys` to `Answers` to `Uncommitted`, and only the
//! commit lets the answers out.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Serialize;
use sqlx::PgTransaction;

use super::answer::{Answer, to_json};
use super::key::{Key, Keyed};
use crate::db::Writes;
use crate::{Busy, Code, Error, Result, add_write};

/// The status that a success is stored with. Each route knows its own.
const SUCCESS: u16 = 200;

/// The keys of a batch, in the order of its requests.
pub struct Keys<T>(Vec<Slot<T>>);

enum Slot<T> {
    /// This transaction does the work.
    Fresh(Option<Key>),
    /// The key has been used, or is in use.
    Taken(Result<Answer<T>>),
}

impl<T: Serialize> Keys<T> {
    /// Locks the requests' keys until the transaction ends, and looks up their stored answers. Also returns
    /// the fresh requests: those that this transaction must decide.
    pub async fn claim<'a, R>(
        transaction: &mut PgTransaction<'_>,
        requests: &'a [Keyed<R>],
    ) -> Result<(Self, Vec<&'a R>)> {
        let ids: Vec<_> = requests.iter().filter_map(|request| Some(request.key?.id)).collect();
        let rows = sqlx::query!(
            r#"SELECT locked AS "locked!", fingerprint, status, body FROM outbox.claim_keys($1)"#,
            &ids
        );
        let rows = if ids.is_empty() { vec![] } else { rows.fetch_all(&mut **transaction).await? };

        let (mut rows, mut claimed) = (rows.into_iter(), HashSet::new());
        let slots = requests.iter().map(|request| {
            let Some(key) = request.key else { return Slot::Fresh(None) };
            let row = rows.next().expect("there is a row for each key");
            match row.status.zip(row.body) {
                Some((status, json)) if row.fingerprint == Some(key.fingerprint) => {
                    let refusal = (status >= 400).then_some(status as u16);
                    Slot::Taken(Ok(Answer::Replayed { json, refusal }))
                }
                Some(_) => Slot::Taken(Err(reused())),
                // Of equal keys in one batch the first runs, and the others come back for its answer.
                None if row.locked && claimed.insert(key.id) => Slot::Fresh(Some(key)),
                None => Slot::Taken(Err(Busy::Key.into())),
            }
        });
        let slots: Vec<_> = slots.collect();
        let fresh = requests.iter().zip(&slots).filter(|(_, slot)| matches!(slot, Slot::Fresh(_)));
        let fresh = fresh.map(|(keyed, _)| &keyed.request).collect();
        Ok((Self(slots), fresh))
    }

    /// Takes a flag for each fresh request, in their order. Where it is set, no answer is stored.
    pub fn leave_unused(&mut self, flags: impl IntoIterator<Item = bool>) {
        let fresh = self.0.iter_mut().filter(|slot| matches!(slot, Slot::Fresh(_)));
        for (slot, _) in fresh.zip(flags).filter(|(_, unused)| *unused) {
            *slot = Slot::Fresh(None);
        }
    }

    /// Takes a result for each fresh request, in their order. `Refused` and `Busy` concern that request
    /// alone, and any other error fails the batch.
    pub fn answer(self, results: impl IntoIterator<Item = Result<T>>) -> Result<Answers<T>> {
        let mut results = results.into_iter();
        let answers = self.0.into_iter().map(|slot| match slot {
            Slot::Taken(answer) => Ok((None, answer)),
            Slot::Fresh(key) => match results.next().expect("each fresh request has a result") {
                Ok(value) => Ok((key, Ok(Answer::done(value)))),
                Err(own @ (Error::Refused(_) | Error::Busy(_))) => Ok((key, Err(own))),
                Err(fault) => Err(fault),
            },
        });
        Ok(Answers(answers.collect::<Result<_>>()?))
    }
}

fn reused() -> Error {
    let detail = "This key was used with another path or body. Make a new key for a new request.";
    Code::IdempotencyKeyReused.because(detail).into()
}

/// Each request's answer, with its key if this transaction is the first to use that.
pub struct Answers<T>(Vec<(Option<Key>, Result<Answer<T>>)>);

impl<T> Answers<T> {
    /// The values of the requests that take effect in this transaction.
    pub fn done(&self) -> impl Iterator<Item = &T> {
        self.0.iter().filter_map(|(_, answer)| match answer {
            Ok(Answer::Done { value, .. }) => Some(value),
            _ => None,
        })
    }

    /// Stores successes, and the refusals that come from stored state. After any other refusal, the key is
    /// free for the corrected request.
    fn store(&self, writes: &mut Writes) {
        let stored = self.0.iter().filter_map(|(key, answer)| {
            let (status, json) = match (key, answer) {
                (Some(_), Ok(Answer::Done { json, .. })) => (SUCCESS, Cow::from(json)),
                (Some(_), Err(Error::Refused(problem))) if matches!(problem.status, 404 | 409) => {
                    (problem.status, to_json(problem).into())
                }
                _ => return None,
            };
            key.map(|key| (key.id, key.fingerprint, status as i16, json))
        });
        let (ids, fingerprints, statuses, bodies): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            stored.collect();
        add_write!(
            writes,
            "idempotency_keys",
            ids.len(),
            "INSERT INTO outbox.idempotency_keys (key, fingerprint, status, body)
             SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::smallint[]), unnest($4::bytea[]) RETURNING 1",
            &ids,
            &fingerprints,
            &statuses,
            &bodies.iter().map(|body| &**body).collect::<Vec<_>>() as &[&[u8]],
        );
    }
}

/// A batch that is decided, and holds its locks.
#[must_use = "nothing is written until it is committed"]
pub struct Uncommitted<'c, T> {
    transaction: PgTransaction<'c>,
    writes: Writes,
    answers: Answers<T>,
}

impl<'c, T> Uncommitted<'c, T> {
    pub fn new(transaction: PgTransaction<'c>, mut writes: Writes, answers: Answers<T>) -> Self {
        answers.store(&mut writes);
        Self { transaction, writes, answers }
    }

    /// Sends the writes, commits them, and returns each request's answer.
    pub async fn commit(mut self) -> Result<Vec<Result<Answer<T>>>> {
        self.writes.send(&mut self.transaction).await?;
        self.transaction.commit().await?;
        Ok(self.answers.0.into_iter().map(|(_, answer)| answer).collect())
    }
}
