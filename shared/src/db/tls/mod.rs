//! TLS to the database, as libpq's `ssl*` parameters ask for it.

mod certificate;
mod files;
mod trust;

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{CertificateError, ClientConfig, SupportedProtocolVersion};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::address::{Host, Parameters};
use super::failure::Failure;
use certificate::Certificate;
use files::{File, SYSTEM_AUTHORITIES};
use trust::Trust;

/// PostgreSQL's `SSLRequest`: its length, and then its code.
const ASK_FOR_TLS: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Plain,
    Tls,
}

pub struct Tls {
    mode: &'static str,
    /// `None` stands for `sslrootcert=system`.
    authorities: Option<File>,
    revocations: File,
    revocation_folder: Option<String>,
    /// A certificate and its key.
    identity: Option<(File, File)>,
    versions: Vec<&'static SupportedProtocolVersion>,
    sends_name: bool,
    /// Whether to start the handshake without asking first.
    is_direct: bool,
}

impl Tls {
    pub fn read(parameters: &Parameters) -> Result<Self> {
        let modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
        let trusts_system = parameters.get("sslrootcert") == Some("system");
        let default = if trusts_system { "verify-full" } else { "prefer" };
        let mode = parameters.choice("sslmode", &modes)?.unwrap_or(default);
        ensure!(
            !trusts_system || mode == "verify-full",
            "anyone can get a certificate from the authorities of sslrootcert=system: use sslmode=verify-full"
        );
        let is_direct =
            parameters.choice("sslnegotiation", &["postgres", "direct"])? == Some("direct");
        ensure!(
            !is_direct || !matches!(mode, "disable" | "allow" | "prefer"),
            "sslnegotiation=direct needs sslmode=require or sslmode=verify-full"
        );
        let file = |parameter, default| File::of(parameters, parameter, default);
        let identity = match parameters.choice("sslcertmode", &["disable", "allow", "require"])? {
            Some("disable") => None,
            Some("require") => bail!(
                "outboxd cannot insist that the server asks for a certificate: use sslcertmode=allow"
            ),
            _ => Some((file("sslcert", "postgresql.crt"), file("sslkey", "postgresql.key"))),
        };
        Ok(Self {
            mode,
            authorities: (!trusts_system).then(|| file("sslrootcert", "root.crt")),
            revocations: file("sslcrl", "root.crl"),
            revocation_folder: parameters.owned("sslcrldir"),
            identity,
            versions: versions(parameters)?,
            sends_name: parameters.get("sslsni").is_none_or(|value| value.starts_with('1')),
            is_direct,
        })
    }

    /// What to try first, and what if that is rejected. A Unix socket never has TLS.
    pub fn transports(&self, host: &Host) -> (Transport, Option<Transport>) {
        match self.mode {
            _ if host.socket_folder().is_some() => (Transport::Plain, None),
            "disable" => (Transport::Plain, None),
            "allow" => (Transport::Plain, Some(Transport::Tls)),
            "prefer" => (Transport::Tls, Some(Transport::Plain)),
            _ => (Transport::Tls, None),
        }
    }

    /// Also returns what a login can be bound to.
    pub async fn start(
        &self,
        mut stream: TcpStream,
        host: &Host,
    ) -> Result<(TlsStream<TcpStream>, Option<Vec<u8>>), Failure> {
        if !self.is_direct {
            stream.write_all(&ASK_FOR_TLS).await?;
            match stream.read_u8().await? {
                b'S' => {}
                b'N' => return Err(Failure::NoTls),
                _ => return Err(Failure::Away("it did not answer as PostgreSQL does".into())),
            }
        }
        let ip = stream.peer_addr()?.ip();
        let name = ServerName::try_from(host.name.clone()).unwrap_or(ip.into());
        let handshake = TlsConnector::from(Arc::new(self.config(host)?)).connect(name, stream);
        let stream = handshake.await.map_err(|error| self.explain(error, host))?;
        let session = stream.get_ref().1;
        if self.is_direct && session.alpn_protocol().is_none() {
            return Err(
                anyhow!("the server did not agree to sslnegotiation=direct: remove it").into()
            );
        }
        let presented = session.peer_certificates().and_then(<[_]>::first);
        let binding = presented.and_then(|der| Certificate::read(der).ok()?.channel_binding());
        Ok((stream, binding))
    }

    fn config(&self, host: &Host) -> Result<ClientConfig> {
        let provider = CryptoProvider::get_default().context("rustls has no default provider")?;
        let mut trust = Trust {
            provider: provider.clone(),
            authorities: self.authorities()?,
            revocations: Vec::new(),
            host: (self.mode == "verify-full").then(|| host.name.clone()),
        };
        ensure!(
            trust.host.as_deref() != Some(""),
            "sslmode=verify-full needs a host beside hostaddr"
        );
        if trust.authorities.is_some() {
            let in_folder =
                self.revocation_folder.as_deref().map(files::revocations_in).transpose()?;
            trust
                .revocations
                .extend([self.revocations.all()?, in_folder].into_iter().flatten().flatten());
        }
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&self.versions)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trust));
        let mut config = match self.identity(provider)? {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(identity)),
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.sends_name;
        config.alpn_protocols.extend(self.is_direct.then(|| b"postgresql".to_vec()));
        Ok(config)
    }

    /// As in libpq, a file of authorities is used whenever there is one, whatever the mode.
    fn authorities(&self) -> Result<Option<Vec<CertificateDer<'static>>>> {
        match (self.authorities.as_ref().map(File::all).transpose()?.flatten(), self.mode) {
            (None, "verify-full") => Ok(Some(SYSTEM_AUTHORITIES.clone())),
            (None, "verify-ca") => bail!(
                "sslmode=verify-ca needs sslrootcert=FILE: for a public authority, use sslmode=verify-full"
            ),
            (in_file, _) => Ok(in_file),
        }
    }

    fn identity(&self, provider: &CryptoProvider) -> Result<Option<SingleCertAndKey>> {
        let Some((certificate, key)) = &self.identity else { return Ok(None) };
        let Some(chain) = certificate.all()? else { return Ok(None) };
        let signer = provider.key_provider.load_private_key(key.private_key()?);
        let signer = signer.with_context(|| format!("cannot use {}", key.name()))?;
        // The usual constructor would refuse a certificate of version 1.
        Ok(Some(CertifiedKey::new(chain, signer).into()))
    }

    /// Only a certificate that psql would also reject lets `prefer` go on without TLS. Where the two ends
    /// merely could not agree, psql might have encrypted.
    fn explain(&self, error: io::Error, host: &Host) -> Failure {
        use CertificateError::*;
        use rustls::Error::{General, InvalidCertificate};
        let file = self.authorities.as_ref().map(File::name).filter(|name| name.contains('='));
        let authorities = file.unwrap_or("this system".into());
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            None if self.is_direct => Failure::Away(format!(
                "{error} (before PostgreSQL 17, remove sslnegotiation=direct)"
            )),
            None => error.into(),
            Some(InvalidCertificate(UnknownIssuer)) => Failure::Rejected(format!(
                "the server's certificate is from no root authority of {authorities}: name its root with sslrootcert=FILE"
            )),
            Some(InvalidCertificate(Expired | NotValidYet)) => Failure::Rejected(
                "the server's certificate has expired, or is not valid yet: renew it".into(),
            ),
            Some(InvalidCertificate(NotValidForName)) => Failure::Final(anyhow!(
                "the server's certificate is not for {}: use a host that it names, or sslmode=verify-ca with sslrootcert=FILE",
                host.name
            )),
            Some(General(advice)) => Failure::Final(anyhow!("{advice}")),
            Some(InvalidCertificate(fault)) => Failure::Final(anyhow!(
                "the server's certificate was refused ({fault}): it must be signed with SHA-256 or better by an authority of {authorities}, be no authority itself, and not be in sslcrl. Reissue it, or name its root with sslrootcert=FILE"
            )),
            Some(other) => Failure::Final(anyhow!(
                "TLS failed ({other}): the server must offer TLS 1.3, or 1.2 with ECDHE and AES-GCM, within ssl_min_protocol_version and ssl_max_protocol_version, and have an RSA, P-256, P-384 or Ed25519 key. To do without TLS, use sslmode=disable"
            )),
        }
    }
}

fn versions(parameters: &Parameters) -> Result<Vec<&'static SupportedProtocolVersion>> {
    // These sort as text.
    let names = ["", "TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
    let min = parameters.choice("ssl_min_protocol_version", &names)?.unwrap_or_default();
    let max = parameters.choice("ssl_max_protocol_version", &names)?.filter(|max| !max.is_empty());
    let allowed = [("TLSv1.2", &TLS12), ("TLSv1.3", &TLS13)].into_iter();
    let allowed = allowed.filter(|(name, _)| min <= *name && max.is_none_or(|max| *name <= max));
    let versions: Vec<_> = allowed.map(|(_, version)| version).collect();
    ensure!(
        !versions.is_empty(),
        "outboxd has TLS 1.2 and 1.3: use ssl_max_protocol_version=TLSv1.3"
    );
    Ok(versions)
}
