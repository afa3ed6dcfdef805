//! The claims that a lane has yet to send. Those of one key make up a *run*, and are let through one by one.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use outboxd_outbox::queue::Claim;
use tokio::time::Instant;

/// Each with the time from which it may be sent.
type Claims = VecDeque<(Claim, Instant)>;

#[derive(Default)]
pub struct Waiting {
    ready: Claims,
    /// For each key of which a claim is ready or being sent, those that come after it.
    runs: HashMap<i64, Claims>,
    len: usize,
}

impl Waiting {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Claim, Instant)> {
        self.ready.iter().chain(self.runs.values().flatten())
    }

    pub fn push(&mut self, claim: Claim, not_before: Instant) {
        self.len += 1;
        match claim.key.map(|key| self.runs.entry(key)) {
            Some(Entry::Occupied(run)) => return run.into_mut().push_back((claim, not_before)),
            Some(Entry::Vacant(run)) => drop(run.insert(Claims::new())),
            None => {}
        }
        self.ready.push_back((claim, not_before));
    }

    /// Up to `most` claims to send together, and when. Under a rate limit each has a time of its own, and none
    /// may go early with another.
    pub fn next(&mut self, most: usize) -> Option<(Vec<Claim>, Instant)> {
        let &(_, not_before) = self.ready.front()?;
        let others = self.ready.iter().take(most).skip(1);
        let due = others.take_while(|(_, time)| *time <= not_before.max(Instant::now())).count();
        self.len -= 1 + due;
        Some((self.ready.drain(..=due).map(|(claim, _)| claim).collect(), not_before))
    }

    /// A claim of this key has been delivered. Returns whether its run goes on.
    pub fn continue_run(&mut self, key: i64) -> bool {
        let Some(next) = self.runs.get_mut(&key).and_then(Claims::pop_front) else {
            self.runs.remove(&key);
            return false;
        };
        self.ready.push_back(next);
        true
    }

    /// A claim of this key has not been delivered. Returns those that came after it.
    pub fn end_run(&mut self, key: i64) -> Vec<Claim> {
        let rest = self.runs.remove(&key).unwrap_or_default();
        self.len -= rest.len();
        rest.into_iter().map(|(claim, _)| claim).collect()
    }

    /// Takes out all. A key that is being sent still keeps later claims waiting.
    pub fn drain(&mut self) -> Vec<Claim> {
        let later: Vec<_> = self.runs.values_mut().flat_map(std::mem::take).collect();
        for key in self.ready.iter().filter_map(|(claim, _)| claim.key) {
            self.runs.remove(&key);
        }
        self.len = 0;
        self.ready.drain(..).chain(later).map(|(claim, _)| claim).collect()
    }
}
