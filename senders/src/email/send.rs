use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use lettre::transport::smtp::client::AsyncSmtpConnection;
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{Extension, MailParameter};
use lettre::transport::smtp::{self, response};
use outboxd_outbox::destinations::Sender;
use outboxd_outbox::{Message, Outcome, Verdict};
use tokio::time::timeout;

use super::compose::{Composer, Rendered};
use super::server::SmtpServer;
use crate::causes::is_about_tls;

/// "Authentication required" and its kin, which are about us and not about the message.
const LOGIN_STATUSES: std::ops::RangeInclusive<u16> = 530..=538;

pub(super) struct MailSender {
    composer: Composer,
    server: Arc<SmtpServer>,
    /// A connection comes back here only after a complete, successful send.
    idle: RefCell<Vec<AsyncSmtpConnection>>,
}

impl Sender for MailSender {
    fn send<'a>(
        &'a self,
        messages: &'a [Message],
        limit: Duration,
    ) -> LocalBoxFuture<'a, Vec<Outcome>> {
        async move { vec![self.mail(&messages[0], limit).await] }.boxed_local()
    }
}

impl MailSender {
    pub fn new(composer: Composer, server: Arc<SmtpServer>) -> Self {
        Self { composer, server, idle: RefCell::default() }
    }

    async fn mail(&self, message: &Message, limit: Duration) -> Outcome {
        self.composer.templates.take_turn().await;
        match self.composer.render(message).and_then(Rendered::into_email) {
            // lettre's own timeout covers only connecting.
            Ok(email) => timeout(limit, self.transmit(&email))
                .await
                .unwrap_or_else(|_| Outcome::timed_out(limit)),
            Err(reason) => Outcome::unrenderable(&reason),
        }
    }

    async fn transmit(&self, email: &lettre::Message) -> Outcome {
        let mut connection = match self.begin(email).await {
            Ok(connection) => connection,
            Err(error) => return failure(&error, false),
        };
        let offer = async {
            for recipient in email.envelope().to() {
                connection.command(Rcpt::new(recipient.clone(), vec![])).await?;
            }
            connection.command(Data).await?;
            connection.message(&email.formatted()).await
        };
        match offer.await {
            Ok(reply) => {
                self.idle.borrow_mut().push(connection);
                Outcome::new(
                    Verdict::Delivered,
                    Some(number(reply.code())),
                    None,
                    reply.first_line().unwrap_or_default(),
                )
            }
            Err(error) => failure(&error, true),
        }
    }

    /// A connection that has accepted our sender. A kept one that the server has closed is passed over.
    async fn begin(&self, email: &lettre::Message) -> Result<AsyncSmtpConnection, smtp::Error> {
        let announce = async |mut connection: AsyncSmtpConnection| {
            let envelope = email.envelope();
            let international = envelope
                .to()
                .iter()
                .chain(envelope.from())
                .any(|address| !AsRef::<str>::as_ref(address).is_ascii());
            let utf8 =
                international && connection.server_info().supports_feature(Extension::SmtpUtfEight);
            let parameters = utf8.then_some(MailParameter::SmtpUtfEight).into_iter().collect();
            connection
                .command(Mail::new(envelope.from().cloned(), parameters))
                .await
                .map(|_| connection)
        };
        let kept = self.idle.borrow_mut().pop();
        if let Some(kept) = kept
            && let Ok(connection) = announce(kept).await
        {
            return Ok(connection);
        }
        announce(self.server.connect().await?).await
    }
}

fn number(code: response::Code) -> u16 {
    code.into()
}

/// A permanent error is final only once the recipient has been named: before that, the message is not at fault.
fn failure(error: &smtp::Error, about_the_message: bool) -> Outcome {
    let status = error.status().map(number);
    let is_final = about_the_message
        && error.is_permanent()
        && !status.is_some_and(|status| LOGIN_STATUSES.contains(&status));
    let class = match status {
        Some(_) => "status",
        // lettre's `is_tls` covers neither a failed handshake nor a server without STARTTLS.
        None if is_about_tls(error) || error.to_string().contains("STARTTLS") => "tls",
        None if about_the_message => "network",
        None => "connect",
    };
    Outcome::new(
        if is_final { Verdict::Rejected } else { Verdict::Unavailable },
        status,
        Some(class),
        &error.to_string(),
    )
}
