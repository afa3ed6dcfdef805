//! Every route under `/v1`, each with its description.

mod deliveries;
mod destinations;
mod events;
mod examples;
mod orders;
mod oversight;
mod products;

use outboxd_outbox::destinations::Kinds;
use serde::Deserialize;

use crate::topic::Topic;

pub use examples::{EVENT_ID, TIME};

pub fn all(kinds: &Kinds) -> [Topic; 7] {
    [
        orders::topic(),
        products::topic(),
        events::topic(),
        destinations::topic(kinds),
        deliveries::topic(),
        oversight::stats_topic(),
        oversight::audit_topic(),
    ]
}

/// A body or a query that has no fields. A stray one is refused here like anywhere else.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}
