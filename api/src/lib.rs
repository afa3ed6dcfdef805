//! The HTTP API. `routes/` is the table of what it offers; the rest is what every request goes through.

mod auth;
mod batcher;
mod body;
mod call;
mod openapi;
mod patience;
mod rate_limit;
mod request_log;
mod route;
mod routes;
mod server;
mod settings;
mod state;

pub use server::{Listening, listen};
pub use settings::ApiSettings;
