//! Destinations: where events go, and how one is sent.
//!
//! A kind of destination is one module with `Settings` and a `Sender`, named in `kind.rs`.

mod causes;
mod controls;
mod definition;
mod edit;
pub mod email;
pub(crate) mod gate;
mod kind;
mod message;
mod retry;
mod store;
mod template;
mod transports;
mod trial;
pub mod webhook;

pub use controls::{Control, control, pause_all};
pub use definition::{Definition, Options};
pub use edit::{create, delete, rotate_secret, update};
pub use kind::{Channel, Kind, Sender};
pub use message::{Message, Response, Sent};
pub use retry::Retry;
pub use store::{Destination, Health, Route, get, id_of, list, route};
pub use template::money;
pub use transports::{TransportSettings, Transports};
pub use trial::{Trial, TrialResult, trial};
