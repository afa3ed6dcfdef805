//! G1 to G3: the database holds exactly what clients were told, and nothing else.

use std::collections::HashMap;

use super::{Breach, Evidence, Report};
use crate::shoppers::Visit;

pub fn check(evidence: &Evidence, report: &mut Report) {
    for visit in &evidence.visits {
        for told in visit.steps.iter().map(|(_, told)| told).chain([&visit.placing]) {
            report.retried += usize::from(told.retried);
            let first = told.first();
            if told
                .answers
                .iter()
                .any(|other| (other.status, &other.body) != (first.status, &first.body))
            {
                report.add(Breach::Doubled, format!("one key got the answers {:?}", told.answers));
            }
        }
        let placed = visit.placing.first().status == 201;
        *if placed { &mut report.orders } else { &mut report.refused } += 1;
        match (placed, evidence.orders.get(&visit.email).map_or(&[][..], Vec::as_slice)) {
            (false, []) => {}
            (true, []) => report.add(Breach::Lost, format!("the order of {}", visit.email)),
            (true, [(id, document)]) => check_events(evidence, visit, id, document, report),
            (_, orders) => {
                let what = format!(
                    "{} was told of {} orders, and has {}",
                    visit.email,
                    u8::from(placed),
                    orders.len()
                );
                report.add(Breach::Doubled, what);
            }
        }
    }
    let with_events = evidence.events.keys().filter(|key| !key.starts_with("late-")).count();
    if with_events != report.orders {
        let what = format!("{} orders were placed, and {with_events} have events", report.orders);
        report.add(Breach::Mismatch, what);
    }
    check_stock(evidence, report);
}

/// Each success has one event, which shows the order as the answer did, and the last is the order now.
fn check_events(evidence: &Evidence, visit: &Visit, id: &str, document: &str, report: &mut Report) {
    let events = evidence.events.get(id).map_or(&[][..], Vec::as_slice);
    let mut answers = vec![&visit.placing.first().body];
    for (step, told) in &visit.steps {
        match told.first().status {
            200 => answers.push(&told.first().body),
            // A confirmation may lose its race with a cancellation.
            409 if *step == "confirm" && visit.took("cancel") => {}
            _ => report
                .add(Breach::Mismatch, format!("{step} of order {id} got {}", told.first().body)),
        }
    }
    // Shoppers list their steps in the only order in which all of them can succeed.
    let agree = events.iter().zip(&answers).all(|(event, answer)| {
        // The answer to a new order goes on with its token.
        answer.starts_with(event.data.trim_end_matches('}'))
    });
    let breach = match events.len().cmp(&answers.len()) {
        std::cmp::Ordering::Less => Breach::Lost,
        std::cmp::Ordering::Greater => Breach::Doubled,
        _ if agree && events.last().is_some_and(|last| last.data == document) => return,
        _ => Breach::Mismatch,
    };
    let types: Vec<_> = events.iter().map(|event| &event.event_type).collect();
    report.add(
        breach,
        format!("order {id} has the events {types:?} for {} successes", answers.len()),
    );
}

/// Stock is worked out from the clients' side. `outboxd verify` compares it with the ledger.
fn check_stock(evidence: &Evidence, report: &mut Report) {
    let mut expected: HashMap<_, _> =
        evidence.opening_stock.iter().map(|&(sku, units)| (sku, (units, 0))).collect();
    let standing = |visit: &&Visit| visit.placing.first().status == 201 && !visit.took("cancel");
    for visit in evidence.visits.iter().filter(standing) {
        for (sku, units) in &visit.lines {
            let (on_hand, reserved) = expected.get_mut(sku).unwrap();
            if visit.took("fulfill") { *on_hand -= units } else { *reserved += units }
        }
    }
    for (sku, on_hand, reserved) in &evidence.closing_stock {
        let (stored, told) = ((*on_hand, *reserved), expected[sku.as_str()]);
        if stored != told || !(0..=*on_hand).contains(reserved) {
            report.add(
                Breach::Mismatch,
                format!("{sku} has {stored:?} on hand and reserved; clients make it {told:?}"),
            );
        }
    }
}

impl Visit {
    fn took(&self, wanted: &str) -> bool {
        self.steps.iter().any(|(step, told)| *step == wanted && told.first().status == 200)
    }
}
