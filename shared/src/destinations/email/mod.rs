//! Email, over SMTP.

mod compose;
mod send;
mod server;

pub use compose::EmailSettings;
pub use send::Sender;
pub(super) use server::SmtpServer;
