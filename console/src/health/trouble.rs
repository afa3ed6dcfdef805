//! What is wrong with a destination, by cause.

use std::cmp::Reverse;

use outboxd_outbox::deliveries::{self, DeliveryState};
use outboxd_outbox::destinations::{Health, Profile};
use outboxd_outbox::stats::{Cause, DestinationStats};
use outboxd_shared::Db;
use outboxd_shared::page::PageRequest;

use crate::web::{Pairs, Result, Visit};

/// Each takes a search, so only a destination's commonest causes get one.
const CAUSES_WITH_A_SAMPLE: usize = 3;

pub trait Standing {
    /// One word, which is also its badge's class.
    fn standing(&self) -> &'static str;
    fn is_troubled(&self) -> bool;
}

impl Standing for DestinationStats {
    fn standing(&self) -> &'static str {
        match self.health {
            Health::Healthy if self.reason.is_some() => "stalled",
            Health::Healthy if self.failed > 0 => "failing",
            Health::Healthy if self.slowed_to_per_second.is_some() => "slowed",
            Health::Healthy if !self.top_errors.is_empty() => "retrying",
            health => health.as_str(),
        }
    }

    fn is_troubled(&self) -> bool {
        self.health != Health::Healthy
            || !self.top_errors.is_empty()
            || (self.reason.is_some() && self.backlog > 0)
    }
}

pub fn worst_first(destinations: &mut [DestinationStats]) {
    destinations.sort_by_key(|one| {
        Reverse((one.is_troubled(), one.health == Health::Down, one.backlog + one.failed))
    });
}

pub struct Trouble<'a> {
    pub destination: &'a DestinationStats,
    pub groups: Vec<Group<'a>>,
    /// Causes that there was no room for.
    pub more: usize,
}

/// The unfinished deliveries of one destination that last failed in the same way.
pub struct Group<'a> {
    pub cause: &'a Cause,
    pub label: String,
    pub advice: &'static str,
    /// What the receiver said to one of them.
    pub response: Option<String>,
    filter: Pairs,
}

impl<'a> Trouble<'a> {
    pub async fn of_each(
        visit: &Visit,
        destinations: &[&'a DestinationStats],
        most_causes: usize,
    ) -> Result<Vec<Self>> {
        let mut troubles = Vec::new();
        for &destination in destinations {
            let mut causes: Vec<_> = destination.top_errors.iter().collect();
            causes.sort_by_key(|cause| Reverse(cause.failed + cause.retrying));
            let kind = visit.kinds().of(&destination.kind)?.profile();
            let shown = causes.iter().take(most_causes);
            let mut groups: Vec<_> =
                shown.map(|cause| Group::new(destination, kind, cause)).collect();
            for group in groups.iter_mut().take(CAUSES_WITH_A_SAMPLE) {
                group.response = group.sample(&visit.db).await?;
            }
            troubles.push(Self { destination, more: causes.len() - groups.len(), groups });
        }
        Ok(troubles)
    }
}

impl<'a> Group<'a> {
    fn new(destination: &DestinationStats, kind: &Profile, cause: &'a Cause) -> Self {
        let filter = Pairs::default()
            .with("destination", destination.id)
            .with("last_error", &cause.error)
            .with("last_status", cause.status.map(|status| status.to_string()).unwrap_or_default());
        let label = match cause.status {
            Some(status) => format!("{} {status}", kind.protocol),
            None => cause_label(&cause.error).to_owned(),
        };
        Self { cause, label, advice: advice(kind, cause), response: None, filter }
    }

    pub fn link(&self, path: &str, state: &str) -> String {
        self.filter.with("state", state).link(path)
    }

    async fn sample(&self, db: &Db) -> Result<Option<String>> {
        let retrying = self.cause.retrying > self.cause.failed;
        let state = if retrying { DeliveryState::Pending } else { DeliveryState::Failed };
        let filter = self.filter.with("state", state).read()?;
        let newest = deliveries::export(db, &filter, &PageRequest::new(1, None)).await?.data.pop();
        Ok(newest.and_then(|mut delivery| delivery.attempts.pop()?.response))
    }
}

/// A class of error, in words.
pub fn cause_label(error: &str) -> &str {
    match error {
        "timeout" => "Timed out",
        "connect" => "Cannot connect",
        "dns" => "Unknown host",
        "tls" => "TLS failed",
        "network" => "Connection lost",
        "forbidden_address" => "Forbidden address",
        "template" => "Template failed",
        "lost" => "Worker lost",
        "worker" => "Worker's fault",
        other => other,
    }
}

fn advice(kind: &Profile, cause: &Cause) -> &'static str {
    match &*cause.error {
        "timeout" => "No answer came within the destination's timeout.",
        "template" => "The event does not fit the destination's template.",
        "lost" => "A worker died or lost the database during the attempt. See the workers' logs.",
        "worker" => "A worker ran out of files or memory. Raise its limits.",
        "tls" => "Check the certificate. A private authority goes in OUTBOXD_CA_FILE.",
        error => (kind.advice)(error, cause.status),
    }
}
