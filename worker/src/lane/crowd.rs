//! Sharing a worker's sockets and memory when very many destinations are busy at once.

use std::rc::{Rc, Weak};

/// Up to this many busy lanes, each has its whole `max_in_flight`.
const ROOMY: usize = 64;

/// One lane's view of the others. Busy lanes are counted by the clones of the tally that they hold.
pub struct Crowd {
    tally: Weak<()>,
    counted: Option<Rc<()>>,
}

impl Crowd {
    pub fn join(tally: &Rc<()>) -> Self {
        Self { tally: Rc::downgrade(tally), counted: None }
    }

    /// How many attempts this lane may have under way. It depends only on how many lanes are busy, so
    /// that hanging destinations cannot take a healthy one's share.
    pub fn share(&mut self, is_busy: bool, max_in_flight: usize) -> usize {
        self.counted = self.tally.upgrade().filter(|_| is_busy);
        let busy = self.tally.strong_count().saturating_sub(1);
        (max_in_flight * ROOMY).div_ceil(busy.max(ROOMY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crowd_of_busy_lanes_lowers_a_share() {
        let tally = Rc::new(());
        let mut lanes: Vec<_> = (0..1024).map(|_| Crowd::join(&tally)).collect();
        let shares: Vec<_> = lanes.iter_mut().map(|lane| lane.share(true, 64)).collect();
        assert_eq!([shares[0], shares[63], shares[127], shares[1023]], [64, 64, 32, 4]);
        assert_eq!(lanes[0].share(true, 1), 1);

        lanes[1..].iter_mut().for_each(|lane| _ = lane.share(false, 64));
        assert_eq!(lanes[0].share(true, 64), 64);
    }
}
