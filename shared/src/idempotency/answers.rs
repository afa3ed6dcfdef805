use std::collections::HashSet;

use sqlx::PgTransaction;

use super::{Answer, Key, Keyed, Outcome};
use crate::db::{Writes, add_write};
use crate::{Code, Result};

/// The outcomes of a batch of requests, as they are decided inside its transaction.
pub(crate) struct Answers {
    slots: Vec<Slot>,
}

enum Slot {
    /// This transaction may do the work. Left like this, the request is tried again.
    Claimed(Option<Key>),
    Decided(Option<Key>, Answer),
    /// The key was not this transaction's to use.
    Settled(Outcome),
}

impl Answers {
    /// Locks the requests' keys until the transaction ends, and looks up their stored answers.
    pub async fn claim<T>(
        transaction: &mut PgTransaction<'_>,
        requests: &[Keyed<T>],
    ) -> Result<Self> {
        let ids: Vec<_> = requests.iter().filter_map(|request| Some(request.key?.id)).collect();
        let rows = sqlx::query!(
            r#"SELECT locked AS "locked!", fingerprint, status, body FROM outbox.claim_keys($1)"#,
            &ids
        );
        let mut rows =
            if ids.is_empty() { vec![] } else { rows.fetch_all(&mut **transaction).await? }
                .into_iter();

        let mut claimed = HashSet::new();
        let slots = requests.iter().map(|request| {
            let Some(key) = request.key else { return Slot::Claimed(None) };
            let row = rows.next().expect("there is a row for each key");
            match row.status.zip(row.body) {
                Some((status, body)) if row.fingerprint == Some(key.fingerprint) => {
                    Slot::Settled(Outcome::Answered(Answer { status: status as u16, body, replayed: true, retry_after: None }))
                }
                Some(_) => {
                    let detail = "This key was used with another path or body. Make a new key for a new request.";
                    Slot::Settled(Outcome::Answered(Code::IdempotencyKeyReused.because(detail).into()))
                }
                // Of equal keys in one batch the first runs, and the others come back for its answer.
                None if row.locked && claimed.insert(key.id) => Slot::Claimed(Some(key)),
                None => Slot::Settled(Outcome::KeyBusy),
            }
        });
        Ok(Self { slots: slots.collect() })
    }

    /// The requests that have no answer yet, with their positions.
    pub fn fresh<'a, T>(&self, requests: &'a [Keyed<T>]) -> Vec<(usize, &'a T)> {
        let is_fresh =
            |&(position, _): &(usize, _)| matches!(self.slots[position], Slot::Claimed(_));
        requests.iter().map(|keyed| &keyed.request).enumerate().filter(is_fresh).collect()
    }

    pub fn set(&mut self, position: usize, answer: impl Into<Answer>) {
        if let Slot::Claimed(key) = self.slots[position] {
            self.slots[position] = Slot::Decided(key, answer.into());
        }
    }

    pub fn store(&self, writes: &mut Writes) {
        let (mut ids, mut fingerprints, mut statuses, mut bodies) =
            (vec![], vec![], vec![], vec![]);
        for slot in &self.slots {
            if let Slot::Decided(Some(key), answer) = slot
                && answer.is_final()
            {
                ids.push(key.id);
                fingerprints.push(key.fingerprint);
                statuses.push(answer.status as i16);
                bodies.push(answer.body.as_slice());
            }
        }
        add_write!(
            writes,
            "idempotency_keys",
            ids.len(),
            "INSERT INTO outbox.idempotency_keys (key, fingerprint, status, body)
             SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::smallint[]), unnest($4::bytea[]) RETURNING 1",
            &ids,
            &fingerprints,
            &statuses,
            &bodies as &[&[u8]],
        );
    }

    /// Nobody may be given these until the transaction has committed.
    pub fn into_outcomes(self) -> Vec<Outcome> {
        let outcomes = self.slots.into_iter().map(|slot| match slot {
            Slot::Claimed(_) => Outcome::RowBusy,
            Slot::Decided(_, answer) => Outcome::Answered(answer),
            Slot::Settled(outcome) => outcome,
        });
        outcomes.collect()
    }
}
