//! Runs the real binary against a real PostgreSQL, with peers that fail on request.
//!
//! ```ignore
//! #[tokio::test]
//! async fn a_refused_webhook_is_sent_again() {
//!     let app = App::start().await;
//!     let _worker = app.worker().await;
//!     let receiver = Receiver::start().await;
//!     receiver.next(Reply::status(500));
//!     app.webhook(&receiver, json!({"retry": {"first_delay_ms": 10}})).await;
//!
//!     let id = app.publish("invoice.paid", Some("invoice-42"), json!({})).await;
//!
//!     assert_eq!(receiver.wait_for(2).await[1].id(), id);
//! }
//! ```
//!
//! Helpers panic instead of returning errors, and whatever they start stops when it is dropped.
//! `OUTBOXD_TEST_BINARY` picks another binary, and `OUTBOXD_POSTGRES_BIN` another PostgreSQL.

mod app;
mod browser;
mod client;
mod command;
mod database;
mod example;
mod listener;
mod mail;
mod nginx;
mod postfix;
mod process;
mod program;
mod proxy;
mod receiver;
mod reply;
mod shop;
mod smtp;
mod terminal;
mod tls;
mod triggers;
mod wait;

pub use app::{App, order_of};
pub use browser::Browser;
pub use client::{Call, Client, Response, at_once, merged, pluck, text};
pub use command::{Outboxd, Output};
pub use database::{Database, ROLES};
pub use example::{optional_python_with, run_example};
pub use mail::Mail;
pub use nginx::Nginx;
pub use nix::sys::signal::Signal;
pub use outboxd_embedded::{Options as PostgresOptions, Postgres};
pub use postfix::Postfix;
pub use process::Process;
pub use program::optional_program;
pub use proxy::{DatabaseProxy, Fault};
pub use receiver::{Receiver, Request};
pub use reply::{Gate, Reply};
pub use serde_json::{Value, json};
pub use smtp::{Answer, Security, SmtpServer, Step};
pub use terminal::Terminal;
pub use tls::Authority;
pub use wait::{eventually, eventually_some, eventually_within};
