//! Webhooks, signed as in the Standard Webhooks specification.

mod guard;
mod mask;
mod send;
mod settings;
mod signature;

pub use guard::AddressGuard;
pub use send::Sender;
pub(super) use send::client;
pub use settings::WebhookSettings;
pub(super) use signature::SigningSecret;
