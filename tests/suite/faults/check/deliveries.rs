//! G4 and G5: each event reaches each destination, once and in its turn, unless a fault excuses a copy.

use std::ops::Range;

use super::{Arrival, Breach, Evidence, Report, Thread};
use crate::timeline::{MOMENT, Timeline};

/// The position of a replayed event in its thread, and when the operator asked for it.
type Replayed = (usize, f64);

pub fn check(evidence: &Evidence, thread: &Thread, report: &mut Report) {
    let own = evidence.replays.iter().filter(|replay| replay.destination == thread.destination.id);
    let replays: Vec<Replayed> = own
        .filter_map(|replay| {
            Some((
                thread.events.iter().position(|event| event.id == replay.event)?,
                replay.asked_at,
            ))
        })
        .collect();
    for position in 0..thread.events.len() {
        check_copies(evidence, thread, position, &replays, report);
    }
    check_turns(&evidence.timeline, thread, &replays, report);
}

fn check_copies(
    evidence: &Evidence,
    thread: &Thread,
    position: usize,
    replays: &[Replayed],
    report: &mut Report,
) {
    report.deliveries += 1;
    let copies: Vec<_> =
        thread.arrivals.iter().filter(|arrival| arrival.position == position).collect();
    let stored =
        evidence.deliveries.get(&(thread.destination.name.to_owned(), thread.events[position].seq));
    let asked_again = replays.iter().filter(|(replayed, _)| *replayed == position);
    let wanted_after = asked_again.map(|(_, at)| *at).fold(0.0, f64::max);
    let arrived = copies.iter().any(|copy| copy.is_accepted() && copy.at > wanted_after);
    let Some(stored) = stored.filter(|stored| arrived && stored.state == "delivered") else {
        let state = stored.map_or("missing", |stored| &stored.state);
        return report.add(Breach::Lost, format!("#{position} is {state}, and {}", thread.story()));
    };
    // Only an attempt that timed out or was lost may have ended before it reached the receiver.
    if i64::from(stored.attempts) > copies.len() as i64 + stored.timeouts + stored.losses {
        let what = format!(
            "#{position} has {} attempts on record, and {}",
            stored.attempts,
            thread.story()
        );
        report.add(Breach::Mismatch, what);
    }

    let (timeline, mut timeouts, mut replayed) = (&evidence.timeline, stored.timeouts, 0);
    for pair in copies.windows(2).filter(|pair| pair[0].is_accepted()) {
        let (accepted, again) = (pair[0], pair[1]);
        if replayed
            < replays.iter().filter(|(from, at)| *from <= position && *at < again.at).count()
        {
            replayed += 1;
            report.repeats_after_replays += 1;
        } else if timeline.lease_ran_out(thread.open(accepted), again.at)
            || timeline.could_be_stale(again.at)
        {
            report.repeats_after_faults += 1;
        } else if timeouts > 0 {
            timeouts -= 1;
            report.repeats_after_faults += 1;
        } else {
            report.add(Breach::Repeated, format!("#{position}: {}", thread.story()));
        }
    }
}

fn check_turns(timeline: &Timeline, thread: &Thread, replays: &[Replayed], report: &mut Report) {
    let mut newest_accepted = None;
    for (index, arrival) in thread.arrivals.iter().enumerate() {
        let before = &thread.arrivals[..index];
        let mut breach = |what| {
            report.add(
                Breach::OutOfOrder,
                format!("#{} {what}: {}", arrival.position, thread.story()),
            )
        };

        // Nothing excuses this one.
        let is_done = |position| {
            before
                .iter()
                .any(|it| it.position == position && it.is_accepted() && it.ended < arrival.started)
        };
        if !(0..arrival.position).all(is_done) {
            breach("came before an earlier event was accepted");
        }

        let is_stale = timeline.could_be_stale(arrival.at);
        let is_given_up = |open: &Arrival| {
            let timed_out = arrival.at >= open.at + thread.destination.timeout - MOMENT;
            let left_open = timeline.could_be_left_open(thread.open(open), arrival.at);
            (open.status.is_none() && (timed_out || left_open)) || timeline.could_be_stale(open.at)
        };
        if !is_stale
            && before.iter().any(|other| other.ended > arrival.started && !is_given_up(other))
        {
            breach("came while another request of its key was open");
        }

        let goes_back = before.iter().any(|other| other.position > arrival.position);
        let is_replay =
            replays.iter().any(|(from, at)| *from <= arrival.position && *at < arrival.at);
        // A run that was accepted and not yet recorded goes again from its start.
        let run_was_lost = before.iter().any(|copy| {
            copy.position == arrival.position
                && copy.is_accepted()
                && timeline.lease_ran_out(thread.open(copy), arrival.at)
        });
        match (goes_back && !is_replay && !run_was_lost, is_stale) {
            (true, true) => report.stale_copies += 1,
            (true, false) => breach("came after a later event"),
            _ => {}
        }
        if arrival.is_accepted() && !(goes_back && is_stale) {
            newest_accepted = Some(arrival.position);
        } else if arrival.is_accepted() {
            newest_accepted = newest_accepted.max(Some(arrival.position));
        }
    }
    if !replays.is_empty() && newest_accepted != Some(thread.events.len() - 1) {
        report.add(
            Breach::OutOfOrder,
            format!("a replay did not end on the newest: {}", thread.story()),
        );
    }
}

impl Arrival {
    fn is_accepted(&self) -> bool {
        self.status == Some(200)
    }
}

impl Thread<'_> {
    /// When a request may have been under way.
    fn open(&self, arrival: &Arrival) -> Range<f64> {
        arrival.at..arrival.at + self.destination.longest_request
    }
}
