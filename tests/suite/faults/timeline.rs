//! When each fault struck, and what it can excuse. Times are seconds since the run began.

use std::ops::Range;
use std::time::{Instant, SystemTime};

use outboxd_tests::Fault;

use super::plan::{Harm, Target, WORKERS};

pub const LEASE: f64 = 10.0;
/// A lease may be three seconds old when its holder falls silent, so a shorter silence cannot lose it.
const SHORTEST_LAPSE: f64 = LEASE - 3.0;
/// How long a process waits for a silent database before it connects again.
const DEADLINE: f64 = 6.0;
/// For what a process does at once, on a busy machine.
pub const MOMENT: f64 = 1.0;

#[derive(Clone, Copy)]
pub struct Clock {
    started: Instant,
    pub unix_time_of_start: f64,
}

impl Clock {
    pub fn start() -> Self {
        let unix_time_of_start = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
        Self { started: Instant::now(), unix_time_of_start }
    }

    pub fn now(self) -> f64 {
        self.at(Instant::now())
    }

    pub fn at(self, instant: Instant) -> f64 {
        (instant - self.started).as_secs_f64()
    }
}

#[derive(Debug)]
pub struct Struck {
    pub target: Target,
    pub harm: Harm,
    pub during: Range<f64>,
}

pub struct Timeline {
    pub clock: Clock,
    pub faults: Vec<Struck>,
    /// When some worker was out of touch with the database for long enough to lose its leases.
    lapses: Vec<Range<f64>>,
    /// The freezes within those.
    long_freezes: Vec<Range<f64>>,
}

impl Timeline {
    pub fn new(clock: Clock, mut faults: Vec<Struck>) -> Self {
        faults.sort_by(|a, b| a.during.start.total_cmp(&b.during.start));
        let (mut lapses, mut long_freezes) = (Vec::new(), Vec::new());
        for worker in (0..WORKERS).map(Target::Worker) {
            let own =
                || faults.iter().filter(|fault| [worker, Target::Database].contains(&fault.target));
            let mut silences: Vec<Range<f64>> = Vec::new();
            for silence in own().filter_map(Struck::silence) {
                match silences.last_mut() {
                    Some(last) if silence.start <= last.end => last.end = last.end.max(silence.end),
                    _ => silences.push(silence),
                }
            }
            silences.retain(|silence| silence.end - silence.start >= SHORTEST_LAPSE);
            let freezes =
                own().filter(|fault| fault.harm == Harm::Freeze).map(|fault| fault.during.clone());
            long_freezes.extend(
                freezes.filter(|freeze| silences.iter().any(|lapse| lapse.contains(&freeze.start))),
            );
            lapses.extend(silences);
        }
        Self { clock, faults, lapses, long_freezes }
    }

    /// Whether a worker could have lost the lease of a request that was under way `during` this time,
    /// before it could record the outcome and by the time of the repeat.
    pub fn lease_ran_out(&self, during: Range<f64>, repeated_at: f64) -> bool {
        self.lapses.iter().any(|lapse| {
            during.end + MOMENT >= lapse.start
                && during.start <= lapse.end
                && repeated_at >= lapse.start + SHORTEST_LAPSE
        })
    }

    /// Whether a request could be one that a worker was just sending when it froze and lost its lease.
    pub fn could_be_stale(&self, arrived_at: f64) -> bool {
        self.long_freezes
            .iter()
            .any(|freeze| (freeze.end..freeze.end + MOMENT).contains(&arrived_at))
    }

    /// Whether a request could have been left open by a worker that froze and lost its lease.
    pub fn could_be_left_open(&self, during: Range<f64>, until: f64) -> bool {
        self.long_freezes.iter().any(|freeze| {
            (during.start - MOMENT..during.end).contains(&freeze.start)
                && until <= freeze.end + MOMENT
        })
    }

    /// The length of a wait, less the time for which the database was down.
    pub fn while_database_ran(&self, wait: Range<f64>) -> f64 {
        let downtimes = self.faults.iter().filter(|fault| fault.target == Target::Database);
        let within = |Struck { during, .. }: &Struck| {
            (during.end.min(wait.end) - during.start.max(wait.start)).max(0.0)
        };
        wait.end - wait.start - downtimes.map(within).sum::<f64>()
    }

    /// When a fault began that could have hit a worker just as it claimed something at `time`.
    pub fn struck_a_claim_near(&self, time: f64) -> Option<f64> {
        let on_workers = self.faults.iter().filter(|fault| !matches!(fault.target, Target::Api(_)));
        on_workers
            .map(|fault| match fault.harm {
                Harm::LostReplies(_) => time.clamp(fault.during.start, fault.during.end),
                _ => fault.during.start,
            })
            .find(|start| (start - time).abs() <= MOMENT)
    }
}

impl Struck {
    /// For how long it can keep a worker from renewing leases and recording outcomes.
    fn silence(&self) -> Option<Range<f64>> {
        let Range { start, end } = self.during;
        let end = match (self.harm, self.target) {
            (Harm::Terminate, _) => return None,
            (Harm::Kill, Target::Worker(_)) => start + LEASE,
            (Harm::Outage(Fault::Stall) | Harm::LostReplies(Fault::Stall), _) => end + DEADLINE,
            _ => end,
        };
        Some(start..end + MOMENT)
    }
}
