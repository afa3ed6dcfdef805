//! Every route under `/v1`.

mod deliveries;
mod destinations;
mod events;
mod orders;
mod oversight;
mod products;

use serde::Deserialize;

use crate::route::Route;

pub fn all() -> Vec<Route> {
    let groups = [
        orders::routes(),
        products::routes(),
        events::routes(),
        destinations::routes(),
        deliveries::routes(),
        oversight::routes(),
    ];
    groups.into_iter().flatten().collect()
}

/// A body or a query that has no fields. A stray one is refused here like anywhere else.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}
