//! Email, over SMTP.

mod compose;
mod hello;
mod mailbox;
mod profile;
mod refusal;
mod send;
mod server;

use std::sync::Arc;

use anyhow::Context;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use outboxd_outbox::destinations::{Kind, Profile, Sender, Settings, SigningSecret};
use outboxd_outbox::{Message, Outcome};
use outboxd_shared::Result;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use self::compose::{Composer, NewMail};
use self::send::MailSender;
use self::server::SmtpServer;
use crate::set_up::SetUp;

#[derive(Clone, clap::Args)]
pub struct EmailFlags {
    /// The mail server: smtps://user:password@host or smtp://user:password@host?tls=required; a path, as in host/shop.example.com, is the name to give in EHLO
    #[arg(long, env = "OUTBOXD_SMTP_URL", value_name = "URL", hide_env_values = true)]
    pub smtp_url: Option<SecretString>,
}

#[derive(Default)]
pub struct Email(Option<Arc<SmtpServer>>);

impl SetUp for Email {
    type Flags = EmailFlags;

    fn set_up(flags: &EmailFlags, authorities: Option<&[u8]>) -> anyhow::Result<Self> {
        let url = flags.smtp_url.as_ref().map(|url| url.expose_secret().trim());
        let server =
            url.filter(|url| !url.is_empty()).map(|url| SmtpServer::from_url(url, authorities));
        Ok(Self(server.transpose().context("OUTBOXD_SMTP_URL is invalid")?.map(Arc::new)))
    }
}

impl Kind for Email {
    fn profile(&self) -> &'static Profile {
        &profile::PROFILE
    }

    fn is_set_up(&self) -> bool {
        self.0.is_some()
    }

    fn admit(&self, given: Settings, current: Option<&Settings>) -> Result<Settings> {
        let current = current.map(Settings::read).transpose()?;
        Ok(Settings::of(&given.check::<NewMail>()?.checked(current.as_ref())?))
    }

    fn preview(&self, stored: &Settings, message: &Message) -> Result<Value, String> {
        let composer = Composer::of(stored).map_err(|error| error.to_string())?;
        Ok(json!(composer.compose(message, composer.templates.preview(message)?)?))
    }

    fn connect<'a>(
        &'a self,
        stored: &'a Settings,
        _: &'a [SigningSecret],
    ) -> LocalBoxFuture<'a, Result<Box<dyn Sender>, Outcome>> {
        async {
            let not_set_up = || Outcome::unanswered("smtp", "OUTBOXD_SMTP_URL is not set");
            let server = self.0.clone().ok_or_else(not_set_up)?;
            Ok(Box::new(MailSender::new(Composer::of(stored)?, server)) as _)
        }
        .boxed_local()
    }
}
