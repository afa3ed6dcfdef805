//! A suspect is a delivery whose last attempts were all lost, so that it may be what kills its workers. A worker
//! has one suspect at a time, among all its lanes. If it dies again, the loss counts against that one alone.

use std::sync::Arc;

use outboxd_outbox::queue::Assignment;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use super::holdings::Holdings;

/// One lane's part in that.
pub struct Suspects {
    turns: Arc<Semaphore>,
    turn: Option<Turn>,
    /// Whether the last exchange saw any.
    are_due: bool,
    not_before: Instant,
}

struct Turn {
    _permit: OwnedSemaphorePermit,
    began: Instant,
    /// Once a suspect has been claimed.
    event_seq: Option<i64>,
}

impl Suspects {
    pub fn new(turns: Arc<Semaphore>) -> Self {
        Self { turns, turn: None, are_due: false, not_before: Instant::now() }
    }

    /// Whether the next exchange may claim a suspect. If another lane has the turn, a poll wakes this one again.
    pub fn take_turn(&mut self, now: Instant) -> bool {
        if !self.are_due || self.turn.is_some() || now < self.not_before {
            return false;
        }
        let permit = self.turns.clone().try_acquire_owned().ok();
        self.turn = permit.map(|_permit| Turn { _permit, began: now, event_seq: None });
        self.turn.is_some()
    }

    pub fn end_unused_turn(&mut self) {
        self.turn.take_if(|turn| turn.event_seq.is_none());
    }

    /// To be called after each exchange. Returns when to have another, for a suspect's sake.
    pub fn follow(
        &mut self,
        assignment: &Assignment,
        holdings: &Holdings,
        now: Instant,
    ) -> Option<Instant> {
        let is_news = assignment.has_suspects && !self.are_due;
        self.are_due = assignment.has_suspects;
        let Some(turn) = &mut self.turn else { return is_news.then_some(now) };
        if let Some(claim) = assignment.claims.iter().find(|claim| claim.is_suspect) {
            turn.event_seq = Some(claim.message.delivery_id.event_seq);
            return None;
        }
        if turn.event_seq.is_some_and(|event_seq| holdings.has(event_seq)) {
            return None;
        }
        // The lane sits out for as long as its turn took, so that a slow destination cannot keep the turn.
        self.not_before = now + (now - turn.began);
        self.turn = None;
        self.are_due.then_some(self.not_before)
    }
}
