//! Sharing a worker's sockets and memory when very many destinations are busy at once.

use std::rc::{Rc, Weak};

/// Up to this many busy lanes, each has its whole `max_in_flight`.
const ROOMY: usize = 64;
/// Payloads that one lane may hold, and that all of them share.
const LANE_BYTES: usize = 32 * 1024 * 1024;
const WORKER_BYTES: usize = 256 * 1024 * 1024;

/// One lane's view of the others. Each busy lane holds a clone of the worker's `Rc`, whose reference count
/// is therefore their number. A lane's share depends only on that number, and not on what the others use,
/// so hanging destinations cannot take a healthy one's share.
pub struct Crowd {
    tally: Weak<()>,
    counted: Option<Rc<()>>,
    sockets: usize,
}

impl Crowd {
    /// A lane starts out busy. `sockets` is how many the worker may open.
    pub fn join(tally: &Rc<()>, sockets: usize) -> Self {
        Self { tally: Rc::downgrade(tally), counted: Some(tally.clone()), sockets }
    }

    pub fn set_busy(&mut self, is_busy: bool) {
        self.counted = self.tally.upgrade().filter(|_| is_busy);
    }

    /// How many attempts this lane may have under way.
    pub fn attempts(&self, max_in_flight: usize) -> usize {
        let in_a_crowd = (max_in_flight * ROOMY).div_ceil(self.busy().max(ROOMY));
        // A fifth of an even share, because lanes that began when fewer were busy may still hold more, and the
        // process needs sockets for other things too.
        in_a_crowd.min(self.sockets / 5 / self.busy().max(1)).max(1)
    }

    /// How many bytes of payload this lane may hold.
    pub fn bytes(&self) -> usize {
        (WORKER_BYTES / self.busy().max(1)).min(LANE_BYTES)
    }

    fn busy(&self) -> usize {
        self.tally.strong_count().saturating_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crowd_of_busy_lanes_lowers_a_share() {
        let tally = Rc::new(());
        let mut lanes: Vec<_> = (0..1024).map(|_| Crowd::join(&tally, usize::MAX)).collect();
        assert_eq!(lanes[0].attempts(1), 1);

        for (busy, attempts, kilobytes) in
            [(1024, 4, 256), (128, 32, 2048), (64, 64, 4096), (8, 64, 32_768), (1, 64, 32_768)]
        {
            lanes[busy..].iter_mut().for_each(|lane| lane.set_busy(false));
            assert_eq!((lanes[0].attempts(64), lanes[0].bytes()), (attempts, kilobytes * 1024));
        }
    }

    #[test]
    fn lanes_that_hang_one_after_another_stay_within_the_sockets() {
        let (tally, mut lanes, mut held) = (Rc::new(()), Vec::new(), 0);
        for _ in 0..100 {
            lanes.push(Crowd::join(&tally, 1024));
            held += lanes[0].attempts(64);
        }
        assert!(held < 900, "{held}");
    }
}
