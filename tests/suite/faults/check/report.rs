//! The checker's findings.

use std::collections::BTreeMap;
use std::fmt;

use crate::timeline::Struck;

const EXAMPLES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    /// G1, G4: an acknowledged order, an event or a delivery is missing.
    Lost,
    /// G2: a request took effect twice, or after its refusal, or got two different answers.
    Doubled,
    /// G1, G3: two accounts of one thing differ.
    Mismatch,
    /// G4: an accepted event came again, and nothing excuses it.
    Repeated,
    /// A good delivery was `failed`.
    Failed,
    /// G5
    OutOfOrder,
    /// G6, G7
    Late,
}

#[derive(Default)]
pub struct Report {
    breaches: BTreeMap<Breach, Vec<String>>,
    pub faults: Vec<Struck>,
    pub orders: usize,
    pub refused: usize,
    pub retried: usize,
    pub deliveries: usize,
    pub replays: usize,
    pub repeats_after_faults: usize,
    pub repeats_after_replays: usize,
    pub stale_copies: usize,
    pub slowest_undisturbed: f64,
    pub slowest_answer: f64,
    pub slowest_recovery: f64,
}

impl Report {
    pub fn add(&mut self, breach: Breach, what: String) {
        self.breaches.entry(breach).or_default().push(what);
    }

    /// A run in which nothing was refused, retried or replayed would prove nothing.
    pub fn is_clean(&self) -> bool {
        self.breaches.is_empty() && self.refused > 0 && self.retried > 0 && self.replays > 0
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |breach| self.breaches.get(&breach).map_or(0, Vec::len);
        let counts = [
            ("faults", self.faults.len()),
            ("orders placed", self.orders),
            ("orders refused for want of stock", self.refused),
            ("requests that had to be sent again", self.retried),
            ("deliveries", self.deliveries),
            ("lost", count(Breach::Lost)),
            ("doubled", count(Breach::Doubled)),
            ("mismatched", count(Breach::Mismatch)),
            ("good, and yet failed", count(Breach::Failed)),
            ("out of order", count(Breach::OutOfOrder)),
            ("repeated with no cause", count(Breach::Repeated)),
            ("repeated after a lost lease or a timeout", self.repeats_after_faults),
            ("repeated by an operator's replay", self.repeats_after_replays),
            ("stale copies that landed late", self.stale_copies),
        ];
        for (what, count) in counts {
            writeln!(formatter, "{what:<44}{count:>8}")?;
        }
        let times = [
            ("slowest order to webhook, before any fault", self.slowest_undisturbed),
            ("slowest final answer", self.slowest_answer),
            ("slowest recovery of a delivery", self.slowest_recovery),
        ];
        for (what, seconds) in times {
            writeln!(formatter, "{what:<44}{seconds:>6.1} s")?;
        }
        for (breach, cases) in &self.breaches {
            for case in cases.iter().take(EXAMPLES) {
                writeln!(formatter, "{breach:?}: {case}")?;
            }
        }
        for Struck { target, harm, during } in self.faults.iter().filter(|_| !self.is_clean()) {
            writeln!(formatter, "{during:.2?} s: {harm:?} of {target:?}")?;
        }
        Ok(())
    }
}
