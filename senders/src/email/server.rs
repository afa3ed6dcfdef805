//! The mail server, and opening a session with it.
//!
//! This uses lettre's connection and not its pooled transport, which cannot say at which step a send
//! failed, and would reuse a connection whose send was cut short by our timeout.

use anyhow::{Context, bail};
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{Error, SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use percent_encoding::percent_decode_str;
use tokio::net::lookup_host;
use url::Url;

use super::hello;

#[derive(Debug, PartialEq)]
enum Encryption {
    None,
    StartTlsIfOffered,
    StartTls,
    Implicit,
}

pub(super) struct SmtpServer {
    host: String,
    port: u16,
    encryption: Encryption,
    tls: TlsParameters,
    /// Without one, each connection gives its own address.
    hello: Option<ClientId>,
    credentials: Option<Credentials>,
}

impl SmtpServer {
    /// Reads lettre's URL form. Errors never quote it, since it holds the password.
    pub fn from_url(url: &str, authorities: Option<&[u8]>) -> anyhow::Result<Self> {
        const FORM: &str = "write it as smtps://user:password@host or smtp://user:password@host?tls=required, with the password percent-encoded";
        let url = Url::parse(url).ok().filter(|url| url.fragment().is_none()).context(FORM)?;
        let host = url.host_str().context(FORM)?.trim_matches(['[', ']']).to_lowercase();
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials = url
            .password()
            .map(|password| Credentials::new(decode(url.username()), decode(password)));
        let (encryption, port) = match (url.scheme(), url.query().map(str::to_lowercase).as_deref())
        {
            ("smtps", _) => (Encryption::Implicit, SUBMISSIONS_PORT),
            ("smtp", Some("tls=required")) => (Encryption::StartTls, SUBMISSION_PORT),
            ("smtp", Some("tls=opportunistic")) => (Encryption::StartTlsIfOffered, SUBMISSION_PORT),
            ("smtp", None) => (Encryption::None, SMTP_PORT),
            _ => bail!(FORM),
        };
        let mut tls = TlsParameters::builder(host.clone());
        if let Some(authorities) = authorities {
            tls = tls.add_root_certificate(Certificate::from_pem(authorities)?);
        }
        Ok(Self {
            encryption: protect_login(encryption, &host, credentials.is_some()),
            port: url.port().unwrap_or(port),
            tls: tls.build_rustls()?,
            hello: hello::named(&decode(url.path().trim_matches('/')))?,
            host,
            credentials,
        })
    }

    pub(super) async fn connect(&self) -> Result<AsyncSmtpConnection, Error> {
        let hello = match &self.hello {
            Some(name) => name.clone(),
            None => {
                // If the name does not resolve, connecting will say so.
                let found = lookup_host((&*self.host, self.port)).await;
                hello::own_address(&found.into_iter().flatten().collect::<Vec<_>>())
            }
        };
        let implicit = (self.encryption == Encryption::Implicit).then(|| self.tls.clone());
        let mut connection = AsyncSmtpConnection::connect_tokio1(
            (&*self.host, self.port),
            None,
            &hello,
            implicit,
            None,
        )
        .await?;
        if self.encryption == Encryption::StartTls
            || (self.encryption == Encryption::StartTlsIfOffered && connection.can_starttls())
        {
            connection.starttls(self.tls.clone(), &hello).await?;
        }
        if let Some(credentials) = &self.credentials {
            connection.auth(DEFAULT_MECHANISMS, credentials).await?;
        }
        Ok(connection)
    }
}

/// Credentials never travel unencrypted off loopback.
fn protect_login(asked: Encryption, host: &str, has_login: bool) -> Encryption {
    let is_loopback = host == "localhost"
        || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    if has_login && !is_loopback && asked != Encryption::Implicit {
        Encryption::StartTls
    } else {
        asked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_off_loopback_requires_tls() {
        assert_eq!(protect_login(Encryption::None, "mail.example.com", true), Encryption::StartTls);
        assert_eq!(
            protect_login(Encryption::StartTlsIfOffered, "192.0.2.1", true),
            Encryption::StartTls
        );
        assert_eq!(protect_login(Encryption::None, "mail.example.com", false), Encryption::None);
        assert_eq!(protect_login(Encryption::None, "127.0.0.1", true), Encryption::None);
    }
}
