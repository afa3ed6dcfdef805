//! G6 and G7: how long clients and the steady destination had to wait.

use std::collections::HashMap;

use super::{Breach, Evidence, Report, Thread};
use crate::shoppers::{UNDISTURBED, WITH_HELD_KEY, WITH_LOCKED_PRODUCT};
use crate::timeline::{LEASE, Timeline};

const ISOLATION: f64 = 1.0;
const RECOVERY: f64 = 20.0;

pub fn check(evidence: &Evidence, steady: &[Thread], report: &mut Report) {
    check_isolation(evidence, steady, report);
    let timeline = &evidence.timeline;
    for visit in &evidence.visits {
        for told in visit.steps.iter().map(|(_, told)| told).chain([&visit.placing]) {
            let waited = timeline.while_database_ran(told.waited.clone());
            report.slowest_answer = report.slowest_answer.max(waited);
            if waited > RECOVERY {
                report.add(
                    Breach::Late,
                    format!("{} waited during {:.2?} s", visit.email, told.waited),
                );
            }
        }
    }
    for thread in steady {
        let mut previous = 0.0;
        for arrival in &thread.arrivals {
            let due = thread.events[arrival.position].published_at.max(previous);
            let waited = recovery(timeline, due, arrival.at);
            report.slowest_recovery = report.slowest_recovery.max(waited);
            if waited > RECOVERY {
                report.add(
                    Breach::Late,
                    format!("#{} was due at {due:.2} s: {}", arrival.position, thread.story()),
                );
            }
            previous = arrival.at;
        }
    }
}

/// A second fault can hit the worker that takes over a lease. That makes two recoveries, not a slow one.
fn recovery(timeline: &Timeline, due: f64, arrived: f64) -> f64 {
    let whole = timeline.while_database_ran(due..arrived);
    match timeline.struck_a_claim_near(due + LEASE) {
        Some(again) if whole > RECOVERY => recovery(timeline, again, arrived),
        _ => whole,
    }
}

/// From placing an order to its first webhook, beside the nuisances of the first seconds. Those last four
/// seconds and would delay most orders, so a few may be late for the machine's own reasons.
fn check_isolation(evidence: &Evidence, steady: &[Thread], report: &mut Report) {
    let first_arrivals: HashMap<_, _> = steady
        .iter()
        .filter_map(|thread| Some((thread.key, thread.arrivals.first()?.at)))
        .collect();
    let bystanders = evidence.visits.iter().filter(|visit| {
        visit.shopper < UNDISTURBED
            && ![WITH_HELD_KEY, WITH_LOCKED_PRODUCT].contains(&visit.shopper)
    });
    let waits: Vec<f64> = bystanders
        .filter_map(|visit| {
            Some(
                first_arrivals.get(&*evidence.orders.get(&visit.email)?[0].0)?
                    - visit.placing.waited.start,
            )
        })
        .collect();
    report.slowest_undisturbed = waits.iter().copied().fold(0.0, f64::max);
    let late = waits.iter().filter(|wait| **wait > ISOLATION).count();
    if late * 4 > waits.len() {
        report.add(
            Breach::Late,
            format!("before any fault, {late} of {} orders took over a second", waits.len()),
        );
    }
}
