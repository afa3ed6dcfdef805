//! The HTTP API. `routes/` is the table of what it offers; the rest is what every request goes through.

mod auth;
mod batcher;
mod body;
mod call;
mod client_address;
mod health;
mod openapi;
mod patience;
mod rate_limit;
mod request_log;
mod respond;
mod route;
mod routes;
mod server;
mod settings;
mod state;
mod topic;

pub use server::{Listening, listen};
pub use settings::ApiSettings;
