//! Checking in. One check-in renews all of the worker's leases, so a lane that only waits for answers needs no
//! exchange, and thousands of slow destinations cost the database nothing meanwhile.

use std::cell::Cell;
use std::time::Duration;

use outboxd_outbox::queue::LEASE;
use outboxd_outbox::workers;
use outboxd_shared::Db;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::trouble::Trouble;

/// Early enough that one check-in can hang until its deadline, and the next still be in time.
const WHILE_BUSY: Duration = Duration::from_millis(1500);
const WHILE_IDLE: Duration = Duration::from_millis(4500);
const AFTER_FAILURE: Duration = Duration::from_millis(250);
/// A lane stops sending a little before its lease ends, after which another worker may claim those rows.
const TRUSTED_FOR: Duration = LEASE.saturating_sub(Duration::from_millis(500));

pub struct Presence {
    pub id: Uuid,
    reports: Cell<i64>,
    /// From when and until when the worker has been checked in, with no gap.
    unbroken: Cell<Option<(Instant, Instant)>>,
}

impl Presence {
    pub fn new() -> Self {
        Self { id: Uuid::new_v4(), reports: Cell::new(0), unbroken: Cell::new(None) }
    }

    pub fn next_report_number(&self) -> i64 {
        self.reports.replace(self.reports.get() + 1)
    }

    /// Until when a lease is sure to be live, if it was renewed by an exchange that began at `leased_at`.
    pub fn trusted_until(&self, leased_at: Instant) -> Instant {
        let by_itself = leased_at + TRUSTED_FOR;
        match self.unbroken.get() {
            Some((from, until)) if from <= by_itself => until.max(by_itself),
            _ => by_itself,
        }
    }

    /// Checks in for as long as `work` runs, and then checks out.
    pub async fn keep_during(
        &self,
        work: impl Future<Output = ()>,
        db: &Db,
        kinds: &[&str],
        is_busy: impl Fn() -> bool,
    ) {
        let host = nix::unistd::gethostname().unwrap_or_default();
        let name = format!("{}:{}", host.to_string_lossy(), std::process::id());
        let mut trouble = Trouble::new("checking in");
        let checking_in = async {
            loop {
                let began = Instant::now();
                if trouble.watch(workers::check_in(db, self.id, &name, kinds).await).is_none() {
                    sleep(AFTER_FAILURE).await;
                    continue;
                }
                self.extend(began, Instant::now());
                sleep(WHILE_BUSY).await;
                while !is_busy() && began.elapsed() < WHILE_IDLE {
                    sleep(WHILE_BUSY).await;
                }
            }
        };
        tokio::select! {
            () = work => {}
            _ = checking_in => {}
        }
        Trouble::new("checking out").watch(workers::check_out(db, self.id).await);
    }

    /// A check-in counts from no later than its end, and lasts from no earlier than its start.
    fn extend(&self, began: Instant, ended: Instant) {
        let earlier = self.unbroken.get().filter(|(_, until)| ended <= *until);
        self.unbroken.set(Some((earlier.map_or(ended, |(from, _)| from), began + TRUSTED_FOR)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn check_ins_carry_a_lease_on_but_not_across_a_gap() {
        let (presence, start) = (Presence::new(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        for began in [2, 10, 18] {
            presence.extend(at(began), at(began + 1));
        }
        assert_eq!(presence.trusted_until(start), at(18) + TRUSTED_FOR);

        presence.extend(at(25), at(29));
        assert_eq!(presence.trusted_until(start), start + TRUSTED_FOR);
        assert_eq!(presence.trusted_until(at(20)), at(25) + TRUSTED_FOR);
    }
}
