//! The deliveries that a lane has leased: waiting, being sent, or finished and not yet recorded.
//! Nothing is sent unless its lease is known to be live.

use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::mem::take;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use outboxd_outbox::destinations::Outlet;
use outboxd_outbox::policy::Signal;
use outboxd_outbox::queue::{Attempt, Claim, LEASE, Lease, Report};
use tokio::time::Instant;

use super::courier::Courier;
use super::crowd::Crowd;

/// Early enough that one renewal can hang until its deadline, and the next still be in time.
const RENEW_AFTER: Duration = Duration::from_millis(1500);
/// The lane stops sending a little before its leases end, after which another worker may claim those rows.
const TRUSTED_FOR: Duration = LEASE.saturating_sub(Duration::from_millis(500));
/// A claim that has waited this long for a free slot is given back, for another worker to take.
const HOARDED_AFTER: Duration = Duration::from_secs(2);

pub struct Holdings {
    courier: Rc<Courier>,
    crowd: Crowd,
    /// Each with the time from which it may be sent.
    waiting: VecDeque<(Claim, Instant)>,
    /// Each is one call of the sender.
    sends: FuturesUnordered<LocalBoxFuture<'static, Vec<Attempt>>>,
    /// The leases and payload sizes of those being sent, by event.
    sending: HashMap<i64, (Lease, usize)>,
    finished: Vec<Attempt>,
    /// Whether one of those finished says something of the destination.
    has_signal: bool,
    released: Vec<Lease>,
    /// Of the payloads that are waiting or being sent.
    bytes: usize,
    /// Every lease held was made or renewed by an exchange that began at or after this.
    leased_at: Instant,
}

impl Holdings {
    pub fn new(courier: Courier, crowd: Crowd) -> Self {
        Self {
            courier: Rc::new(courier),
            crowd,
            waiting: VecDeque::new(),
            sends: FuturesUnordered::new(),
            sending: HashMap::new(),
            finished: Vec::new(),
            has_signal: false,
            released: Vec::new(),
            bytes: 0,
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

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn spare_bytes(&self) -> usize {
        self.crowd.bytes().saturating_sub(self.bytes)
    }

    /// A lane counts as busy while it holds anything, and while it is claiming.
    pub fn set_claiming(&mut self, claiming: bool) {
        self.crowd.set_busy(claiming || !self.is_empty());
    }

    /// Since when an attempt has been waiting to be recorded. While there are claims to send, attempts need no
    /// exchange of their own and go with the next, unless the breaker or the pace must hear of them.
    pub fn unrecorded_since(&self) -> Option<Instant> {
        let first = self.finished.first().filter(|_| self.waiting.is_empty() || self.has_signal);
        first.map(|attempt| attempt.ended_at)
    }

    /// How many attempts may be under way at once.
    pub fn most_in_flight(&self) -> usize {
        self.crowd.attempts(self.outlet().options.max_in_flight as usize)
    }

    /// Whether this event is waiting, being sent or not yet recorded.
    pub fn has(&self, event_seq: i64) -> bool {
        let waiting = self.waiting.iter().map(|(claim, _)| claim.lease);
        let mut others = waiting.chain(self.finished.iter().map(|attempt| attempt.lease));
        self.sending.contains_key(&event_seq) || others.any(|lease| lease.event_seq == event_seq)
    }

    pub fn has_released(&self) -> bool {
        !self.released.is_empty()
    }

    /// Whether the leases may have run out.
    pub fn have_lapsed(&self) -> bool {
        self.leased_at.elapsed() >= TRUSTED_FOR
    }

    /// Under a rate limit, the claims are spaced out from `first_slot` on.
    pub fn add(&mut self, claims: Vec<Claim>, first_slot: Instant, rate: Option<f64>) {
        let gap = rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate));
        for (claim, slot) in claims.into_iter().zip(0..) {
            self.bytes += claim.message.data.len();
            self.waiting.push_back((claim, first_slot + gap * slot));
        }
    }

    pub fn release(&mut self, claims: impl IntoIterator<Item = Claim>) {
        self.released.extend(claims.into_iter().map(|claim| claim.lease));
    }

    pub fn release_waiting(&mut self) {
        for (claim, _) in take(&mut self.waiting) {
            self.bytes -= claim.message.data.len();
            self.release([claim]);
        }
    }

    /// Sends, and returns once at least one attempt has finished. Safe to cancel.
    pub async fn progress(&mut self) {
        let mut lapse = pin!(tokio::time::sleep_until(self.leased_at + TRUSTED_FOR));
        poll_fn(|context| {
            // Attempts move only when they are polled below, so this check comes before each send.
            if !self.is_empty() && self.have_lapsed() {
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

    fn start_waiting(&mut self) {
        let share = self.most_in_flight();
        let per_send = self.outlet().kind.profile().messages_per_send;
        while self.sending.len() < share
            && let Some(&(_, not_before)) = self.waiting.front()
        {
            // Under a rate limit each claim has a time of its own, and none may go early with another.
            let others = self.waiting.iter().take(per_send.min(share - self.sending.len())).skip(1);
            let due =
                others.take_while(|(_, time)| *time <= not_before.max(Instant::now())).count();
            let claims: Vec<_> = self.waiting.drain(..=due).map(|(claim, _)| claim).collect();
            for Claim { lease, message, .. } in &claims {
                self.sending.insert(lease.event_seq, (*lease, message.data.len()));
            }
            self.sends.push(self.courier.clone().attempt(claims, not_before).boxed_local());
        }
    }

    fn finish(&mut self, attempt: Attempt) {
        self.bytes -= self.sending.remove(&attempt.lease.event_seq).map_or(0, |(_, bytes)| bytes);
        if attempt.decision.signal == Some(Signal::Gone) {
            self.release_waiting();
        }
        self.has_signal |= attempt.decision.signal.is_some();
        self.finished.push(attempt);
    }

    /// Another worker may have these rows by now. Finished outcomes are kept: they count if their token still matches.
    fn abandon(&mut self) {
        tracing::warn!(
            destination = &*self.outlet().options.name,
            count = self.len(),
            "leases ran out; those deliveries go again"
        );
        self.waiting.clear();
        self.sends.clear();
        self.sending.clear();
        self.bytes = 0;
    }

    /// Takes out what there is to tell the queue. The lane adds what it wants in return.
    pub fn report(&mut self, now: Instant) -> Report {
        if self.waiting.front().is_some_and(|(_, since)| now - *since > HOARDED_AFTER) {
            self.release_waiting();
        }
        let waiting = self.waiting.iter().map(|(claim, _)| claim.lease);
        let leases = waiting.chain(self.sending.values().map(|(lease, _)| *lease));
        self.has_signal = false;
        Report {
            attempts: take(&mut self.finished),
            released: take(&mut self.released),
            renewing: if now - self.leased_at >= RENEW_AFTER { leases.collect() } else { vec![] },
            holding: !self.is_empty(),
            wanted: 0,
            takes_a_suspect: false,
            wanted_bytes: self.spare_bytes(),
        }
    }

    /// The exchange failed, or may have, so all of this goes into the next report.
    pub fn take_back(&mut self, report: Report) {
        self.finished.splice(..0, report.attempts);
        self.released.extend(report.released);
    }

    /// The exchange that began at `began` has succeeded, and renewed this many leases.
    pub fn confirm(&mut self, report: &Report, began: Instant, renewed: usize) {
        if renewed < report.renewing.len() && !self.is_empty() {
            self.abandon();
        }
        // If it held nothing, or renewed all that it held, no lease is older than this exchange.
        if !report.holding || !report.renewing.is_empty() {
            self.leased_at = began;
        }
    }
}
