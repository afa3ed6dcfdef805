//! Sharing a worker's sockets and memory when very many destinations are busy at once.

use std::cell::Cell;
use std::rc::Rc;

/// Up to this many busy lanes, each has its whole `max_in_flight`.
pub const ROOMY: usize = 64;
/// Payloads that one lane may hold, and that all of them may.
const LANE_BYTES: usize = 32 * 1024 * 1024;
const WORKER_BYTES: usize = 128 * 1024 * 1024;
/// This much of that is kept for prompt lanes, and for claims up to `SMALL_CLAIM`.
const RESERVE: usize = 48 * 1024 * 1024;
const SMALL_CLAIM: usize = 16 * 1024;
/// A claim may take one part in this many of what is free. That is more parts than there are exchanges at once,
/// so nothing has to be set aside beforehand, and large payloads always leave room for smaller ones.
const PARTS: usize = 8;

/// What all of a worker's lanes use.
pub struct Totals {
    /// The limit on open files.
    sockets: usize,
    busy_lanes: Cell<usize>,
    bytes: Cell<usize>,
}

impl Totals {
    pub fn new(sockets: usize) -> Self {
        Self { sockets, busy_lanes: Cell::new(0), bytes: Cell::new(0) }
    }

    pub fn busy_lanes(&self) -> usize {
        self.busy_lanes.get()
    }
}

/// One lane's part in the totals.
pub struct Crowd {
    totals: Rc<Totals>,
    is_busy: bool,
    bytes: usize,
}

impl Crowd {
    /// A lane starts out busy.
    pub fn join(totals: Rc<Totals>) -> Self {
        let mut crowd = Self { totals, is_busy: false, bytes: 0 };
        crowd.set_busy(true);
        crowd
    }

    pub fn set_busy(&mut self, is_busy: bool) {
        self.totals.busy_lanes.update(|all| all + usize::from(is_busy) - usize::from(self.is_busy));
        self.is_busy = is_busy;
    }

    pub fn hold(&mut self, bytes: usize) {
        self.totals.bytes.update(|all| all + bytes);
        self.bytes += bytes;
    }

    pub fn free(&mut self, bytes: usize) {
        self.totals.bytes.update(|all| all - bytes);
        self.bytes -= bytes;
    }

    /// How many attempts this lane may have under way. That depends on how many lanes are busy, and not on what
    /// they use, so hanging destinations cannot take a healthy one's share.
    pub fn attempts(&self, max_in_flight: usize) -> usize {
        let busy = self.totals.busy_lanes().max(1);
        let in_a_crowd = (max_in_flight * ROOMY).div_ceil(busy.max(ROOMY));
        // A fifth of an even share, because lanes that began when fewer were busy may still hold more, and the
        // process needs sockets for other things too.
        in_a_crowd.min(self.totals.sockets / 5 / busy).max(1)
    }

    /// How many more bytes of payload this lane may claim.
    pub fn spare_bytes(&self, is_prompt: bool) -> usize {
        let free = WORKER_BYTES.saturating_sub(self.totals.bytes.get());
        let outside_the_reserve = (free.saturating_sub(RESERVE) / PARTS).max(SMALL_CLAIM);
        let part = (free / PARTS).min(LANE_BYTES.saturating_sub(self.bytes));
        if is_prompt { part } else { part.min(outside_the_reserve) }
    }
}

impl Drop for Crowd {
    fn drop(&mut self) {
        self.set_busy(false);
        self.free(self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1024 * 1024;

    fn lanes(count: usize, sockets: usize) -> Vec<Crowd> {
        let totals = Rc::new(Totals::new(sockets));
        (0..count).map(|_| Crowd::join(totals.clone())).collect()
    }

    #[test]
    fn only_a_crowd_of_busy_lanes_lowers_a_share() {
        let mut lanes = lanes(1024, usize::MAX);
        assert_eq!(lanes[0].attempts(1), 1);

        for (busy, attempts) in [(1024, 4), (128, 32), (64, 64), (1, 64)] {
            lanes.truncate(busy);
            assert_eq!(lanes[0].attempts(64), attempts);
        }
    }

    #[test]
    fn lanes_that_hang_one_after_another_stay_within_the_sockets() {
        let (mut lanes, mut held) = (lanes(1, 1024), 0);
        for _ in 0..100 {
            held += lanes[0].attempts(64);
            lanes.push(Crowd::join(lanes[0].totals.clone()));
        }
        assert!(held < 900, "{held}");
    }

    #[test]
    fn large_payloads_that_hang_stay_within_the_total_and_leave_room_for_others() {
        let mut lanes = lanes(1500, usize::MAX);
        let mut fill = |is_prompt| {
            for lane in &mut lanes {
                lane.hold(lane.spare_bytes(is_prompt).min(MIB) / MIB * MIB);
            }
            (lanes[0].totals.bytes.get() / MIB, lanes[0].spare_bytes(true) / 1024)
        };
        assert_eq!(fill(false), (73, 7040));
        assert_eq!(fill(true), (121, 896));
    }
}
