//! Webhooks, signed as in the Standard Webhooks specification.

mod client;
mod guard;
mod mask;
mod profile;
mod scrub;
mod send;
mod settings;
mod signature;
mod verdict;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use ipnet::IpNet;
use outboxd_outbox::destinations::{Kind, Profile, Sender, Settings, SigningSecret};
use outboxd_outbox::{Message, Outcome};
use outboxd_shared::Result;
use outboxd_shared::input::setting;
use serde_json::{Value, json};

use self::client::Clients;
use self::guard::AddressGuard;
use self::send::WebhookSender;
use self::settings::{NewWebhook, Webhook};
use crate::envelope::envelope;
use crate::set_up::SetUp;
use crate::template;

#[derive(Clone, clap::Args)]
pub struct WebhookFlags {
    /// Non-public CIDR ranges that webhooks may reach, comma-separated
    #[arg(long, env = "OUTBOXD_ALLOW_NETWORKS", value_name = "RANGES", default_value = "", hide_default_value = true, value_parser = setting::networks)]
    pub allow_networks: std::vec::Vec<IpNet>,
}

#[derive(Default)]
pub struct Webhooks {
    guard: AddressGuard,
    clients: Option<Clients>,
}

impl SetUp for Webhooks {
    type Flags = WebhookFlags;

    fn set_up(flags: &WebhookFlags, authorities: Option<&[u8]>) -> anyhow::Result<Self> {
        let guard = AddressGuard::new(&flags.allow_networks);
        Ok(Self { clients: Some(Clients::new(&guard, authorities)?), guard })
    }
}

impl Kind for Webhooks {
    fn profile(&self) -> &'static Profile {
        &profile::PROFILE
    }

    fn is_set_up(&self) -> bool {
        self.clients.is_some()
    }

    fn admit(&self, given: Settings, current: Option<&Settings>) -> Result<Settings> {
        let mut webhook = given.check::<NewWebhook>()?.checked()?;
        let current: Option<Webhook> = current.map(Settings::read).transpose()?;
        // An unchanged one passes, so that a fault that an older version let in blocks no other change.
        if let Some(body) = &webhook.body
            && current.as_ref().is_none_or(|current| current.body != webhook.body)
        {
            template::check("body", body)?;
        }
        webhook.admit(current, &self.guard)?;
        Ok(Settings::of(&webhook))
    }

    fn masked(&self, stored: &Settings) -> Result<Settings> {
        Ok(Settings::of(&stored.read::<Webhook>()?.masked()))
    }

    fn preview(&self, stored: &Settings, message: &Message) -> Result<Value, String> {
        let webhook = stored.read::<Webhook>().map_err(|error| error.to_string())?.masked();
        let body = match webhook.templates() {
            Some(templates) => templates.preview(message)?.remove("body").unwrap_or_default(),
            None => envelope(message),
        };
        Ok(
            json!({ "method": webhook.method, "url": webhook.url, "headers": webhook.headers, "body": body }),
        )
    }

    fn connect<'a>(
        &'a self,
        stored: &'a Settings,
        secrets: &'a [SigningSecret],
    ) -> LocalBoxFuture<'a, Result<Box<dyn Sender>, Outcome>> {
        async {
            let not_set_up = || Outcome::unanswered("connect", "this process sends no webhooks");
            let clients = self.clients.as_ref().ok_or_else(not_set_up)?;
            Ok(Box::new(WebhookSender::new(stored.read()?, secrets, clients, &self.guard)?) as _)
        }
        .boxed_local()
    }
}
