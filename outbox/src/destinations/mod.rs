//! Destinations: where events go, and how one is sent.

mod controls;
mod definition;
mod deletion;
mod edit;
pub mod form;
mod input;
mod kind;
mod outlet;
mod retry;
mod secrets;
mod settings;
mod store;
mod trial;

pub use controls::{Control, control, pause_all};
pub use definition::{Definition, KindName, Options};
pub use deletion::{Discard, Unfinished, delete};
pub use edit::{create, rotate_secret, update};
pub use input::NewOptions;
pub use kind::{Kind, Kinds, Profile, Sender};
pub use outlet::Outlet;
pub use retry::Retry;
pub use secrets::SigningSecret;
pub use settings::Settings;
pub use store::{Destination, Health, get, get_locked, id_of, list};
pub use trial::{Trial, TrialResult, trial};
