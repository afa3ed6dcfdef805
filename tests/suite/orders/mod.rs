//! Orders, from the request to the last step.

mod atomicity;
mod contention;
mod cost;
mod expiry;
mod interruptions;
mod life_cycle;
mod listing;
mod metadata;
mod model;
mod placing;
mod storefront;
mod tokens;
mod validation;
