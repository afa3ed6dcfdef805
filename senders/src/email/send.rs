use std::cell::RefCell;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use lettre::address::{Address, Envelope};
use lettre::transport::smtp;
use lettre::transport::smtp::client::AsyncSmtpConnection;
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{Extension, MailParameter};
use outboxd_outbox::destinations::Sender;
use outboxd_outbox::{Message, Outcome, Verdict};
use tokio::time::timeout;

use super::compose::{Composer, Rendered};
use super::refusal::{self, Step};
use super::server::SmtpServer;
use crate::causes::{explain_tls, is_local};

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
        let texts = match self.composer.templates.render(message).await {
            Ok(texts) => texts,
            Err(outcome) => return outcome,
        };
        match self.composer.compose(message, texts).and_then(Rendered::into_email) {
            // lettre's own timeout covers only connecting.
            Ok(email) => match timeout(limit, self.transmit(&email)).await {
                Ok(Ok(outcome) | Err(outcome)) => outcome,
                Err(_) => Outcome::timed_out(limit),
            },
            Err(reason) => Outcome::unrenderable(&reason),
        }
    }

    async fn transmit(&self, email: &lettre::Message) -> Result<Outcome, Outcome> {
        let envelope = email.envelope();
        let at = |step| move |error| failure(&error, step, envelope);
        let mut connection = self.begin(envelope).await?;
        for recipient in envelope.to() {
            let command = Rcpt::new(recipient.clone(), vec![]);
            connection.command(command).await.map_err(at(Step::Recipient))?;
        }
        connection.command(Data).await.map_err(at(Step::Content))?;
        let reply = connection.message(&email.formatted()).await.map_err(at(Step::Content))?;
        self.idle.borrow_mut().push(connection);
        let said = reply.first_line().unwrap_or_default();
        Ok(Outcome::new(Verdict::Delivered, Some(reply.code().into()), None, said))
    }

    /// A connection that has accepted our sender. A kept one that the server has closed is passed over.
    async fn begin(&self, envelope: &Envelope) -> Result<AsyncSmtpConnection, Outcome> {
        let failed = |error| failure(&error, Step::Session, envelope);
        let announce = async |mut connection: AsyncSmtpConnection| {
            let command = Mail::new(envelope.from().cloned(), parameters(&connection, envelope)?);
            connection.command(command).await.map(|_| connection).map_err(failed)
        };
        let kept = self.idle.borrow_mut().pop();
        if let Some(kept) = kept
            && let Ok(connection) = announce(kept).await
        {
            return Ok(connection);
        }
        announce(self.server.connect().await.map_err(failed)?).await
    }
}

/// Domains are in Punycode by now, but what stands before the `@` has no such form.
fn parameters(
    connection: &AsyncSmtpConnection,
    envelope: &Envelope,
) -> Result<Vec<MailParameter>, Outcome> {
    const NEEDS: &str = "is not ASCII before the @, and the mail server does not offer SMTPUTF8";
    let is_international = |address: &Address| !address.user().is_ascii();
    let (from, to) =
        (envelope.from().is_some_and(is_international), envelope.to().iter().any(is_international));
    if !from && !to {
        Ok(Vec::new())
    } else if connection.server_info().supports_feature(Extension::SmtpUtfEight) {
        Ok(vec![MailParameter::SmtpUtfEight])
    } else if from {
        Err(Outcome::unanswered("connect", &format!("from {NEEDS}")))
    } else {
        Err(Outcome::unrenderable(&format!("to {NEEDS}")))
    }
}

fn failure(error: &smtp::Error, step: Step, envelope: &Envelope) -> Outcome {
    let reason = error.to_string();
    if let Some(status) = error.status().map(u16::from) {
        let reply = error.source().map(ToString::to_string).unwrap_or_default();
        let verdict = refusal::verdict(step, status, &without_addresses(reply, envelope));
        Outcome::new(verdict, Some(status), Some("status"), &reason)
    } else if is_local(error) {
        Outcome::local(&reason)
    } else if let Some(explanation) = explain_tls(error) {
        Outcome::unanswered("tls", &explanation)
    } else if reason.contains("STARTTLS") {
        // lettre has no kind of error for a server that lacks it.
        Outcome::unanswered("tls", &reason)
    } else {
        Outcome::unanswered(if step == Step::Session { "connect" } else { "network" }, &reason)
    }
}

/// Servers repeat an address with its quotes or without.
fn without_addresses(reply: String, envelope: &Envelope) -> String {
    envelope.to().iter().chain(envelope.from()).fold(reply, |reply, address| {
        let address = address.to_string();
        reply.replace(&address, "").replace(&address.replace('"', ""), "")
    })
}
