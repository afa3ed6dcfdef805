//! Events, the destinations that subscribe to them, and the queue between the two.
//!
//! A program with a database of its own needs only [`publish`]. The rest is what outboxd is made of. It
//! sends through the traits [`destinations::Kind`] and [`destinations::Sender`], and so knows no protocol.
//!
//! The queue's state changes are SQL functions (see `migrations/functions`), because each must take a lock
//! and then read with a fresh snapshot, in one round trip.

pub mod activity;
pub mod cleanup;
pub mod deliveries;
mod delivery_id;
pub mod destinations;
pub mod events;
mod gate;
mod message;
mod outcome;
pub mod policy;
mod publish;
pub mod queue;
pub mod stats;
mod time_range;
pub mod verify;
pub mod watch;
pub mod workers;

pub use delivery_id::DeliveryId;
pub use message::Message;
pub use outcome::{Outcome, Verdict};
pub use publish::publish;
