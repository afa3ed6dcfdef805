//! A lane serves one destination. It has its own lease, limits and pace, so that no destination waits
//! for another. It talks to the database in exchanges, each of which records, renews and claims (see
//! `queue::exchange`). Sending goes on meanwhile.

mod courier;
mod crowd;
mod holdings;
mod pace;
mod suspects;
mod turns;
mod waiting;

use std::rc::Rc;
use std::time::Duration;

use outboxd_outbox::destinations::{Health, Outlet};
use outboxd_outbox::queue::{self, LEASE};
use outboxd_shared::Result;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};

use self::courier::Courier;
use self::crowd::Crowd;
pub use self::crowd::{ROOMY, Totals};
use self::holdings::Holdings;
use self::pace::Pace;
use self::suspects::Suspects;
use self::turns::Turn;
pub use self::turns::Turns;
use crate::context::Context;
use crate::trouble::Trouble;

/// Outcomes wait this long for others to share their commit.
const RECORD_WITHIN: Duration = Duration::from_millis(10);
/// A lane with claims to send has an exchange at least this often, to notice a pause or new settings.
const ASK_EVERY: Duration = Duration::from_secs(1);
/// See `Lane::wake_gap`.
const WHEN_RATE_LIMITED: Duration = Duration::from_millis(100);
const WHEN_UNHEALTHY: Duration = Duration::from_millis(250);
const AFTER_FAILURE: Duration = Duration::from_millis(250);
/// How often a lane that waits for memory sees whether others have freed enough.
const WHEN_SHORT_OF_MEMORY: Duration = Duration::from_millis(250);
/// An idle lane ends after this long, which closes the connections that its sender has kept.
const END_AFTER_IDLE: Duration = Duration::from_secs(60);

struct Lane {
    context: Rc<Context>,
    destination: i32,
    holdings: Holdings,
    health: Health,
    /// The most attempts a second, as the last exchange gave it.
    rate: Option<f64>,
    suspects: Suspects,
    /// When the queue may have something to hand out, or to do.
    work_at: Option<Instant>,
    /// The bytes to spare that the next claim needs.
    needed_bytes: usize,
    /// A poll or the doorbell has named this destination since the last exchange began.
    woken: bool,
    exchanged_at: Instant,
    /// While exchanges fail: when the first did, and the last.
    failed_at: Option<(Instant, Instant)>,
}

/// Until its first attempt, a lane counts as prompt unless it starts in a crowd.
pub async fn run(
    context: Rc<Context>,
    destination: i32,
    wake: Rc<Notify>,
    starts_in_a_crowd: bool,
) {
    let mut trouble = Trouble::new(format!("the queue of destination {destination}"));
    let (crowd, pace) = (Crowd::join(context.totals.clone()), Pace::unknown(!starts_in_a_crowd));
    let loading = async {
        loop {
            let turn = take_turn(&context, pace.is_prompt).await;
            if let Some(courier) = trouble.watch(load(&context, destination).await) {
                return (courier, turn);
            }
            drop(turn);
            sleep(ASK_EVERY).await;
        }
    };
    let Some((courier, mut turn)) = context.shutdown.run_until_cancelled(loading).await else {
        return;
    };
    let mut lane = Lane {
        holdings: Holdings::new(courier, crowd, context.presence.clone(), pace),
        suspects: Suspects::new(context.turn_for_a_suspect.clone()),
        rate: None,
        context: context.clone(),
        destination,
        health: Health::Healthy,
        work_at: None,
        needed_bytes: 1,
        woken: true,
        exchanged_at: Instant::now() - ASK_EVERY,
        failed_at: None,
    };
    loop {
        // What it queued for may be gone by now, such as memory that others have taken.
        if lane.next_exchange().is_some_and(|next| next <= Instant::now()) {
            let failed = trouble.watch(lane.exchange().await).is_none().then(Instant::now);
            lane.failed_at =
                failed.map(|now| (lane.failed_at.map_or(now, |(first, _)| first), now));
        }
        drop(turn);
        if !lane.work_until_exchange(&wake).await {
            return;
        }
        lane.holdings.set_claiming(true);
        turn = lane.holdings.during(take_turn(&context, lane.holdings.pace.is_prompt)).await;
    }
}

/// Only in a crowd does a lane that is not prompt have to give way.
async fn take_turn(context: &Context, is_prompt: bool) -> Turn<'_> {
    context.turns.take(is_prompt || context.totals.busy_lanes() <= ROOMY).await
}

async fn load(context: &Context, destination: i32) -> Result<Courier> {
    Outlet::load(&context.db, &context.kinds, destination).await.map(Courier::new)
}

impl Lane {
    /// Sends until it is time for an exchange. Returns false when the lane has nothing left to do.
    async fn work_until_exchange(&mut self, wake: &Notify) -> bool {
        let shutdown = self.context.shutdown.clone();
        let (mut woken, mut stopped) =
            (std::pin::pin!(wake.notified()), std::pin::pin!(shutdown.cancelled()));
        let mut timer = std::pin::pin!(sleep_until(self.exchanged_at + END_AFTER_IDLE));
        loop {
            let (now, stopping) = (Instant::now(), shutdown.is_cancelled());
            if stopping {
                self.holdings.release_waiting();
                (self.work_at, self.woken) = (None, false);
                if self.holdings.is_empty()
                    && self.failed_at.is_some_and(|(first, _)| now - first > LEASE)
                {
                    return false;
                }
            }
            let until = match self.next_exchange() {
                Some(next) if next <= Instant::now() => return true,
                None if self.holdings.is_empty() && stopping => return false,
                next if self.is_short_of_memory() => {
                    next.into_iter().fold(now + WHEN_SHORT_OF_MEMORY, Instant::min)
                }
                Some(next) => next,
                None if !self.holdings.is_empty() => now + END_AFTER_IDLE,
                None if now >= self.exchanged_at + END_AFTER_IDLE => return false,
                None => self.exchanged_at + END_AFTER_IDLE,
            };
            self.holdings.set_claiming(false);
            if timer.deadline() != until {
                timer.as_mut().reset(until);
            }
            tokio::select! {
                biased;
                () = self.holdings.progress() => {}
                () = &mut woken, if !self.woken && !stopping => self.woken = true,
                () = &mut stopped, if !stopping => {}
                () = &mut timer => {}
            }
        }
    }

    /// The earliest time at which the lane has a reason to talk to the database, if it has any.
    fn next_exchange(&self) -> Option<Instant> {
        if let Some((_, last)) = self.failed_at {
            return Some(last + AFTER_FAILURE);
        }
        let (holdings, last) = (&self.holdings, self.exchanged_at);
        let to_follow_a_wake_up = self.woken.then(|| last + self.wake_gap());
        let has_work_at = self.work_at.into_iter().chain(to_follow_a_wake_up).min();
        let to_claim = has_work_at.zip(self.claim_gap()).map(|(at, gap)| at.max(last + gap));
        let to_give_back = holdings.has_released().then_some(last);
        let to_record = holdings
            .unrecorded_since()
            .map(|since| if holdings.is_empty() { since } else { since + RECORD_WITHIN });
        let to_notice_changes = (holdings.waiting.len() > 0).then_some(last + ASK_EVERY);
        [to_claim, to_give_back, to_record, to_notice_changes].into_iter().flatten().min()
    }

    /// How soon after one exchange the lane may have another to claim, if it has room to.
    fn claim_gap(&self) -> Option<Duration> {
        let (room, half_read_ahead) = (self.room(), self.read_ahead() / 2);
        if !self.holdings.outlet().kind.is_set_up() {
            // It can claim nothing, but its exchanges do the destination's chores.
            Some(ASK_EVERY)
        } else if room > half_read_ahead && self.holdings.waiting.len() <= half_read_ahead {
            // Claiming waits until half of the read-ahead is used up, so that claims are few and large.
            Some(Duration::ZERO)
        } else {
            // But the runs of a few keys must not keep other keys waiting.
            (room > 0 && self.holdings.has_idle_slots()).then_some(RECORD_WITHIN)
        }
    }

    /// How soon after one exchange a wake-up may cause another. Under traffic they come hundreds of times
    /// a second, and a lane that cannot act on them would take the connections from those that can.
    fn wake_gap(&self) -> Duration {
        if self.health != Health::Healthy {
            WHEN_UNHEALTHY
        } else if self.rate.is_some() {
            WHEN_RATE_LIMITED
        } else {
            Duration::ZERO
        }
    }

    /// With a rate limit nothing is claimed ahead: the queue hands out times to send at, and a claim that waited
    /// in memory would miss its time.
    fn read_ahead(&self) -> usize {
        self.holdings.pace.read_ahead(if self.rate.is_some() {
            0
        } else {
            self.holdings.most_in_flight()
        })
    }

    fn is_short_of_memory(&self) -> bool {
        self.holdings.spare_bytes() < self.needed_bytes
    }

    /// How many more deliveries the lane should hold.
    fn room(&self) -> usize {
        if self.context.shutdown.is_cancelled()
            || !self.holdings.outlet().kind.is_set_up()
            || self.is_short_of_memory()
        {
            return 0;
        }
        (self.holdings.most_in_flight() + self.read_ahead()).saturating_sub(self.holdings.len())
    }

    async fn exchange(&mut self) -> Result<()> {
        let began = Instant::now();
        self.woken = false;
        let mut report = self.holdings.report(began);
        report.wanted = self.room().min(pace::LARGEST_CLAIM);
        report.takes_a_suspect = report.wanted > 0 && self.suspects.take_turn(began);
        if self.holdings.outlet().kind.profile().repeats_are_dropped {
            report.run = self.holdings.pace.run();
        }

        let exchange = queue::exchange(&self.context.db, self.destination, &report);
        let assignment = match self.holdings.during(exchange).await {
            Ok(assignment) => assignment,
            Err(error) => {
                self.holdings.take_back(report);
                self.suspects.end_unused_turn();
                return Err(error);
            }
        };
        self.exchanged_at = Instant::now();
        self.holdings.confirm(began, assignment.is_renewed);
        if report.wanted > 0 {
            self.needed_bytes = assignment.needed_bytes.unwrap_or(1);
        }
        let next = assignment.next_in.map(|wait| self.exchanged_at + wait);
        let for_a_suspect = self.suspects.follow(&assignment, &self.holdings, self.exchanged_at);
        self.work_at = next.into_iter().chain(for_a_suspect).min();
        let has_slowed = assignment.rate.is_some() && self.rate.is_none();
        (self.health, self.rate) = (assignment.health, assignment.rate);
        if has_slowed || self.health != Health::Healthy {
            self.holdings.release_waiting();
        }
        if assignment.version != self.holdings.outlet().version {
            // Nothing more is sent under the old settings.
            self.holdings.release_waiting();
            let courier = self.holdings.during(load(&self.context, self.destination)).await?;
            self.holdings.set_courier(courier);
        }
        self.holdings.add(assignment.claims, self.exchanged_at + assignment.start_in, self.rate);
        Ok(())
    }
}
