//! The kinds of destination. This is the only file that names them all.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::webhook::SigningSecret;
use super::{Message, Sent, Transports, email, webhook};
use crate::Problem;
use crate::input::{from_value, keywords};

keywords! {
    #[derive(sqlx::Type)]
    #[sqlx(type_name = "text", rename_all = "lowercase")]
    Kind { Webhook = "webhook", Email = "email" }
}

impl Kind {
    pub(super) fn default_max_in_flight(self) -> i64 {
        match self {
            Self::Webhook => 64,
            Self::Email => 4,
        }
    }

    pub(super) fn signs(self) -> bool {
        self == Self::Webhook
    }

    /// The setting without which a process cannot send to this kind.
    pub(crate) fn required_setting(self) -> &'static str {
        match self {
            Self::Webhook => "webhooks",
            Self::Email => "OUTBOXD_SMTP_URL",
        }
    }

    pub fn is_served_by(self, transports: &Transports) -> bool {
        match self {
            Self::Webhook => true,
            Self::Email => transports.smtp.is_some(),
        }
    }
}

/// The settings that are particular to a kind.
#[derive(Clone, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Channel {
    Webhook(webhook::WebhookSettings),
    Email(email::EmailSettings),
}

impl Channel {
    pub(super) fn parse(kind: Kind, fields: Value) -> Result<Self, Problem> {
        match kind {
            Kind::Webhook => {
                from_value(fields).and_then(webhook::WebhookSettings::checked).map(Self::Webhook)
            }
            Kind::Email => {
                from_value(fields).and_then(email::EmailSettings::checked).map(Self::Email)
            }
        }
    }

    /// Readies new settings for saving. Where they repeat a masked value of `current`, the real one stays.
    pub(super) fn admit(
        &mut self,
        current: Option<&Self>,
        transports: &Transports,
    ) -> Result<(), Problem> {
        match (self, current) {
            (Self::Webhook(new), Some(Self::Webhook(current))) => {
                new.admit(Some(current), &transports.guard)
            }
            (Self::Webhook(new), _) => new.admit(None, &transports.guard),
            (Self::Email(_), _) => Ok(()),
        }
    }

    pub(super) fn masked(self) -> Self {
        match self {
            Self::Webhook(settings) => Self::Webhook(settings.masked()),
            email @ Self::Email(_) => email,
        }
    }
}

pub enum Sender {
    Webhook(Box<webhook::Sender>),
    Email(Box<email::Sender>),
}

impl Sender {
    pub(super) fn new(
        channel: &Channel,
        secrets: &[SigningSecret],
        transports: &Transports,
    ) -> Self {
        match channel {
            Channel::Webhook(settings) => {
                Self::Webhook(Box::new(webhook::Sender::new(settings, secrets, transports)))
            }
            Channel::Email(settings) => {
                Self::Email(Box::new(email::Sender::new(settings, transports)))
            }
        }
    }

    pub async fn send(&self, message: &Message, timeout: Duration) -> Sent {
        match self {
            Self::Webhook(sender) => sender.send(message, timeout).await,
            // Boxed, so that each of a thousand webhooks in flight does not carry room for an SMTP conversation.
            Self::Email(sender) => Box::pin(sender.send(message, timeout)).await,
        }
    }

    /// What would be sent, with secrets masked.
    pub(super) fn preview(&self, message: &Message) -> Result<Value, String> {
        match self {
            Self::Webhook(sender) => sender.preview(message),
            Self::Email(sender) => sender.preview(message),
        }
    }
}
