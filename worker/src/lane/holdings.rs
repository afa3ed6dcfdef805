//! The deliveries that a lane has leased: waiting, being sent, or finished and not yet recorded.
//! Nothing is sent unless the lease is known to be live.

use std::collections::{HashMap, HashSet};
use std::future::poll_fn;
use std::mem::take;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use outboxd_outbox::Verdict;
use outboxd_outbox::destinations::Outlet;
use outboxd_outbox::policy::Signal;
use outboxd_outbox::queue::{Attempt, Claim, Report};
use tokio::time::Instant;

use super::courier::Courier;
use super::crowd::Crowd;
use super::pace::Pace;
use super::waiting::Waiting;
use crate::presence::Presence;

/// A claim that has waited this long to be sent is given back, for another worker to take.
const HOARDED_AFTER: Duration = Duration::from_secs(2);

pub struct Holdings {
    courier: Rc<Courier>,
    crowd: Crowd,
    presence: Rc<Presence>,
    pub pace: Pace,
    pub waiting: Waiting,
    /// Each is one call of the sender.
    sends: FuturesUnordered<LocalBoxFuture<'static, Vec<Attempt>>>,
    /// The keys and payload sizes of those being sent, by event.
    sending: HashMap<i64, (Option<i64>, usize)>,
    /// The rest is what has happened since the last report.
    finished: Vec<Attempt>,
    /// Whether one of those finished says something of the destination, or is part of a run.
    is_urgent: bool,
    has_released: bool,
    abandoned: Vec<i64>,
    /// Keys of which an event has left undelivered. An exchange that is under way may yet bring later ones.
    broken_runs: HashSet<i64>,
    /// When the last exchange that renewed the lease began.
    leased_at: Instant,
}

impl Holdings {
    pub fn new(courier: Courier, crowd: Crowd, presence: Rc<Presence>, pace: Pace) -> Self {
        Self {
            courier: Rc::new(courier),
            crowd,
            presence,
            pace,
            waiting: Waiting::default(),
            sends: FuturesUnordered::new(),
            sending: HashMap::new(),
            finished: Vec::new(),
            is_urgent: false,
            has_released: false,
            abandoned: Vec::new(),
            broken_runs: HashSet::new(),
            leased_at: Instant::now(),
        }
    }

    pub fn outlet(&self) -> &Outlet {
        &self.courier.outlet
    }

    pub fn set_courier(&mut self, courier: Courier) {
        self.courier = Rc::new(courier);
    }

    /// Those waiting or being sent.
    pub fn len(&self) -> usize {
        self.waiting.len() + self.sending.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn spare_bytes(&self) -> usize {
        self.crowd.spare_bytes(self.pace.is_prompt)
    }

    /// A lane counts as busy while it holds anything, and while it is claiming.
    pub fn set_claiming(&mut self, claiming: bool) {
        self.crowd.set_busy(claiming || !self.is_empty());
    }

    /// Since when an attempt has been waiting to be recorded. While there are claims to send, attempts need no
    /// exchange of their own and go with the next, unless they are urgent.
    pub fn unrecorded_since(&self) -> Option<Instant> {
        let first = self.finished.first().filter(|_| self.waiting.len() == 0 || self.is_urgent);
        first.map(|attempt| attempt.ended_at)
    }

    /// How many attempts may be under way at once.
    pub fn most_in_flight(&self) -> usize {
        self.crowd.attempts(self.outlet().options.max_in_flight as usize)
    }

    pub fn has_idle_slots(&self) -> bool {
        !self.waiting.has_ready() && self.sending.len() < self.most_in_flight()
    }

    /// Whether this event is waiting, being sent or not yet recorded.
    pub fn has(&self, event_seq: i64) -> bool {
        let finished = self.finished.iter().map(|attempt| attempt.delivery.event_seq);
        self.events().chain(finished).any(|held| held == event_seq)
    }

    fn events(&self) -> impl Iterator<Item = i64> {
        let waiting = self.waiting.iter().map(|(claim, _)| claim.message.delivery_id.event_seq);
        waiting.chain(self.sending.keys().copied())
    }

    pub fn has_released(&self) -> bool {
        self.has_released
    }

    /// Under a rate limit, the claims are spaced out from `first_slot` on.
    pub fn add(&mut self, claims: Vec<Claim>, first_slot: Instant, rate: Option<f64>) {
        let gap = rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate));
        for (claim, slot) in claims.into_iter().zip(0..) {
            self.crowd.hold(claim.message.data.len());
            if claim.key.is_some_and(|key| self.broken_runs.contains(&key)) {
                self.release(vec![claim]);
            } else {
                self.waiting.push(claim, first_slot + gap * slot);
            }
        }
    }

    /// The next report gives them back, by not naming them.
    fn release(&mut self, claims: Vec<Claim>) {
        for claim in claims {
            self.crowd.free(claim.message.data.len());
            self.broken_runs.extend(claim.key);
            self.has_released = true;
        }
    }

    pub fn release_waiting(&mut self) {
        let claims = self.waiting.drain();
        self.release(claims);
    }

    /// Sends, and returns once at least one attempt has finished. Safe to cancel.
    pub async fn progress(&mut self) {
        let mut lapse = pin!(tokio::time::sleep_until(self.trusted_until()));
        poll_fn(|context| {
            // Attempts move only when they are polled below, so this check comes before each send.
            if !self.is_empty() && self.trusted_until() <= Instant::now() {
                self.abandon();
                return Poll::Ready(());
            }
            let before = self.finished.len();
            loop {
                self.start_waiting();
                let Poll::Ready(Some(attempts)) = self.sends.poll_next_unpin(context) else {
                    break;
                };
                attempts.into_iter().for_each(|attempt| self.finish(attempt));
            }
            if self.finished.len() > before {
                return Poll::Ready(());
            }
            if !self.is_empty() && lapse.poll_unpin(context).is_ready() {
                // A check-in may have renewed the lease meanwhile.
                lapse.as_mut().reset(self.trusted_until());
                context.waker().wake_by_ref();
            }
            Poll::Pending
        })
        .await;
    }

    /// Keeps sending while `other` runs.
    pub async fn during<T>(&mut self, other: impl Future<Output = T>) -> T {
        let mut other = pin!(other);
        loop {
            tokio::select! {
                biased;
                result = &mut other => return result,
                () = self.progress() => {}
            }
        }
    }

    fn trusted_until(&self) -> Instant {
        self.presence.trusted_until(self.leased_at)
    }

    fn start_waiting(&mut self) {
        let share = self.most_in_flight();
        let per_send = self.outlet().kind.profile().messages_per_send;
        while self.sending.len() < share
            && let Some((claims, not_before)) =
                self.waiting.next(per_send.min(share - self.sending.len()))
        {
            for Claim { key, message, .. } in &claims {
                self.sending.insert(message.delivery_id.event_seq, (*key, message.data.len()));
            }
            self.sends.push(self.courier.clone().attempt(claims, not_before).boxed_local());
        }
    }

    fn finish(&mut self, attempt: Attempt) {
        let (key, bytes) = self.sending.remove(&attempt.delivery.event_seq).unwrap_or_default();
        let was_delivered = attempt.outcome.verdict == Verdict::Delivered;
        self.crowd.free(bytes);
        self.pace.observe(attempt.ended_at - attempt.began_at, was_delivered);
        match key {
            Some(key) if was_delivered => self.is_urgent |= self.waiting.continue_run(key),
            Some(key) => {
                let rest = self.waiting.end_run(key);
                self.release(rest);
                self.broken_runs.insert(key);
            }
            None => {}
        }
        if attempt.decision.signal == Some(Signal::Gone) {
            self.release_waiting();
        }
        self.is_urgent |= attempt.decision.signal.is_some();
        self.finished.push(attempt);
    }

    /// Another worker may have these rows by now. Finished outcomes are kept: they count if the lease still stands.
    fn abandon(&mut self) {
        tracing::warn!(
            destination = &*self.outlet().options.name,
            count = self.len(),
            "leases ran out; those deliveries go again"
        );
        self.abandoned.extend(self.events().collect::<Vec<_>>());
        self.release_waiting();
        self.waiting = Waiting::default();
        self.sends.clear();
        self.has_released = true;
        for (_, (key, bytes)) in self.sending.drain() {
            self.crowd.free(bytes);
            self.broken_runs.extend(key);
        }
    }

    /// Takes out what there is to tell the queue. The lane adds what it wants in return.
    pub fn report(&mut self, now: Instant) -> Report {
        if self.waiting.iter().any(|(_, since)| *since + HOARDED_AFTER < now) {
            self.release_waiting();
            self.pace = Pace::unknown(false);
        }
        (self.is_urgent, self.has_released) = (false, false);
        self.broken_runs.clear();
        Report {
            worker: self.presence.id,
            number: self.presence.next_report_number(),
            attempts: take(&mut self.finished),
            abandoned: take(&mut self.abandoned),
            holding: self.events().collect(),
            wanted: 0,
            wanted_bytes: self.spare_bytes(),
            run: 1,
            takes_a_suspect: false,
        }
    }

    /// The exchange failed, or may have, so all of this goes into the next report.
    pub fn take_back(&mut self, report: Report) {
        self.finished.splice(..0, report.attempts);
        self.abandoned.extend(report.abandoned);
    }

    /// The exchange that began at `began` has succeeded.
    pub fn confirm(&mut self, began: Instant, is_renewed: bool) {
        if !is_renewed && !self.is_empty() {
            self.abandon();
        }
        self.leased_at = began;
    }
}
