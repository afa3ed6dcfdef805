//! Events and their deliveries. Nothing here knows of orders, HTTP or SMTP.
//!
//! The queue's state changes are SQL functions (see `migrations/sql`), because each must take a lock and
//! then read with a fresh snapshot, in one round trip.

pub mod activity;
pub mod deliveries;
pub mod events;
pub mod queue;
pub mod stats;
mod time_range;
pub mod watch;
pub mod workers;
