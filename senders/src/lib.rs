//! The kinds of destination. Each is one module that implements `Kind`, `Sender` and `SetUp`, and one line in
//! the list below.

mod causes;
pub mod email;
mod envelope;
mod set_up;
mod template;
pub mod webhook;

pub use template::run_if_renderer;

// The first is the default.
set_up::register! {
    webhook::Webhooks,
    email::Email,
}
