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
use outboxd_shared::outbox::queue::{Claim, LEASE, Lease, Outcome, Verdict};
use tokio::time::Instant;

use super::attempt::{Courier, Finished};
use super::crowd::Crowd;

/// Early enough that one renewal can hang until its deadline, and the next still be in time.
const RENEW_AFTER: Duration = Duration::from_millis(1500);
/// The lane stops a little before the database would give its rows to another.
const TRUSTED_FOR: Duration = LEASE.saturating_sub(Duration::from_millis(500));
/// A claim that has waited this long for a free slot is given back, for another worker to take.
const HOARDED_AFTER: Duration = Duration::from_secs(2);

pub struct Holdings {
    courier: Rc<Courier>,
    crowd: Crowd,
    /// Each with the time from which it may be sent.
    waiting: VecDeque<(Claim, Instant)>,
    sending: FuturesUnordered<LocalBoxFuture<'static, Finished>>,
    /// The leases and payload sizes of those being sent, by event.
    sending_leases: HashMap<i64, (Lease, usize)>,
    finished: Vec<Finished>,
    released: Vec<Lease>,
    bytes: usize,
    /// Every lease held was made or renewed by an exchange that began at or after this.
    leased_at: Instant,
}

/// What one exchange carries to the database.
pub struct Handover {
    finished: Vec<Finished>,
    pub released: Vec<Lease>,
    pub renewing: Vec<Lease>,
    /// Set when, after this exchange, no lease that is held dates from before it.
    fresh_from: Option<Instant>,
}

impl Handover {
    pub fn outcomes(&self, now: Instant) -> Vec<Outcome> {
        self.finished.iter().map(|finished| finished.outcome(now)).collect()
    }

    pub fn delivered(&self) -> usize {
        self.finished.iter().filter(|finished| finished.verdict == Verdict::Delivered).count()
    }
}

impl Holdings {
    pub fn new(courier: Courier, crowd: Crowd) -> Self {
        Self {
            courier: Rc::new(courier),
            crowd,
            waiting: VecDeque::new(),
            sending: FuturesUnordered::new(),
            sending_leases: HashMap::new(),
            finished: Vec::new(),
            released: Vec::new(),
            bytes: 0,
            leased_at: Instant::now(),
        }
    }

    pub fn courier(&self) -> &Courier {
        &self.courier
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

    pub fn first_finished_at(&self) -> Option<Instant> {
        self.finished.first().map(|finished| finished.ended_at)
    }

    pub fn has_released(&self) -> bool {
        !self.released.is_empty()
    }

    pub fn have_lapsed(&self) -> bool {
        self.leased_at.elapsed() >= TRUSTED_FOR
    }

    pub fn add(&mut self, claims: Vec<Claim>, first_slot: Instant) {
        let gap = self
            .courier
            .options()
            .rate_per_second
            .map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate));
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
                let Poll::Ready(Some(finished)) = self.sending.poll_next_unpin(context) else {
                    break;
                };
                self.bytes -= self
                    .sending_leases
                    .remove(&finished.lease.event_seq)
                    .map_or(0, |(_, bytes)| bytes);
                if finished.verdict == Verdict::Gone {
                    self.release_waiting();
                }
                self.finished.push(finished);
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
        let share = self.crowd.attempts(self.courier.options().max_in_flight());
        while self.sending.len() < share
            && let Some((claim, not_before)) = self.waiting.pop_front()
        {
            self.sending_leases
                .insert(claim.lease.event_seq, (claim.lease, claim.message.data.len()));
            self.sending.push(self.courier.clone().attempt(claim, not_before).boxed_local());
        }
    }

    /// Another worker may have these rows by now. Finished outcomes are kept: they count if their token still matches.
    fn abandon(&mut self) {
        tracing::warn!(
            destination = &*self.courier.options().name,
            count = self.len(),
            "leases ran out; those deliveries go again"
        );
        self.waiting.clear();
        self.sending.clear();
        self.sending_leases.clear();
        self.bytes = 0;
    }

    pub fn hand_over(&mut self, now: Instant) -> Handover {
        if self.waiting.front().is_some_and(|(_, since)| now - *since > HOARDED_AFTER) {
            self.release_waiting();
        }
        let renews = self.is_empty() || now - self.leased_at >= RENEW_AFTER;
        let leases = self
            .waiting
            .iter()
            .map(|(claim, _)| claim.lease)
            .chain(self.sending_leases.values().map(|(lease, _)| *lease));
        Handover {
            renewing: if renews { leases.collect() } else { vec![] },
            fresh_from: renews.then_some(now),
            finished: take(&mut self.finished),
            released: take(&mut self.released),
        }
    }

    /// The exchange failed, or may have: telling the database the same again does no harm.
    pub fn take_back(&mut self, handover: Handover) {
        self.finished.splice(..0, handover.finished);
        self.released.extend(handover.released);
    }

    pub fn confirm(&mut self, handover: &Handover, renewed: usize) {
        if renewed < handover.renewing.len() && !self.is_empty() {
            self.abandon();
        }
        self.leased_at = handover.fresh_from.unwrap_or(self.leased_at);
    }
}
