//! The network clients of a process.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use ipnet::IpNet;
use secrecy::{ExposeSecret, SecretString};

use super::email::SmtpServer;
use super::webhook::{self, AddressGuard};
use crate::input::setting;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Sending")]
pub struct TransportSettings {
    /// Non-public CIDR ranges that webhooks may reach, comma-separated
    #[arg(long, env = "OUTBOXD_ALLOW_NETWORKS", value_name = "RANGES", default_value = "", hide_default_value = true, value_parser = setting::networks)]
    pub allow_networks: std::vec::Vec<IpNet>,

    /// The mail server: smtps://user:password@host or smtp://user:password@host?tls=required
    #[arg(long, env = "OUTBOXD_SMTP_URL", value_name = "URL", hide_env_values = true)]
    pub smtp_url: Option<SecretString>,

    /// A PEM file of private certificate authorities to trust, beside the system's
    #[arg(long, env = "OUTBOXD_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Transports {
    pub(super) guard: AddressGuard,
    pub(super) http: reqwest::Client,
    pub(super) smtp: Option<Arc<SmtpServer>>,
}

impl Transports {
    pub fn new(settings: &TransportSettings) -> anyhow::Result<Self> {
        let authorities = settings.ca_file.as_ref().map(|path| {
            std::fs::read(path)
                .with_context(|| format!("cannot read OUTBOXD_CA_FILE {}", path.display()))
        });
        let authorities = authorities.transpose()?;
        let guard = AddressGuard::new(&settings.allow_networks);
        let http = webhook::client(&guard, authorities.as_deref())?;
        let smtp = settings
            .smtp_url
            .as_ref()
            .map(|url| url.expose_secret().trim())
            .filter(|url| !url.is_empty());
        let smtp = smtp.map(|url| {
            SmtpServer::from_url(url, authorities.as_deref()).context("OUTBOXD_SMTP_URL is invalid")
        });
        Ok(Self { guard, http, smtp: smtp.transpose()?.map(Arc::new) })
    }
}
