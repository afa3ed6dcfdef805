//! The HTTP client. Every choice is made here, so that no feature that another crate switches on in reqwest can
//! change how webhooks are sent.

use std::sync::Arc;

use anyhow::{Context, ensure};
use nix::sys::resource::{Resource, getrlimit};
use reqwest::{Client, redirect, retry};
use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls_platform_verifier::Verifier;

use super::guard::AddressGuard;

/// hyper's own limit is 100, which a receiver that sets many cookies can pass.
const MAX_RESPONSE_HEADERS: usize = 1000;
/// How many hosts can keep their idle connections before those use up the limit on open files.
const HOSTS_WITH_IDLE_CONNECTIONS: u64 = 64;

#[derive(Clone)]
pub(super) struct Clients {
    /// For all destinations, which share its connections.
    pub shared: Client,
    tls: ClientConfig,
    guard: AddressGuard,
}

impl Clients {
    pub fn new(guard: &AddressGuard, authorities: Option<&[u8]>) -> anyhow::Result<Self> {
        let certificates = CertificateDer::pem_slice_iter(authorities.unwrap_or_default());
        let certificates = certificates.collect::<Result<Vec<_>, _>>().unwrap_or_default();
        ensure!(
            authorities.is_none() || !certificates.is_empty(),
            "OUTBOXD_CA_FILE must hold certificates in PEM form"
        );
        let provider = CryptoProvider::get_default().context("no TLS provider is installed")?;
        let verifier = Verifier::new_with_extra_roots(certificates, provider.clone())
            .context("cannot set up TLS: install ca-certificates, or set OUTBOXD_CA_FILE")?;
        let mut tls = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"http/1.1".into()];
        Ok(Self { shared: build(&tls, guard)?, tls, guard: guard.clone() })
    }

    /// A client that has no connection yet.
    pub fn fresh(&self) -> Client {
        build(&self.tls, &self.guard).expect("the shared client was built in the same way")
    }
}

fn build(tls: &ClientConfig, guard: &AddressGuard) -> anyhow::Result<Client> {
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let builder = Client::builder()
        // A proxy or a redirect would lead past the guard.
        .no_proxy()
        .redirect(redirect::Policy::none())
        .dns_resolver(guard.clone())
        // Under HTTP/2 all attempts share one connection, and stall or fail with it.
        .http1_only()
        .no_decompression()
        .tls_backend_preconfigured(tls.clone())
        .pool_max_idle_per_host((most_files / HOSTS_WITH_IDLE_CONNECTIONS) as usize)
        // The status says whether the message was taken. A sloppy header must not make us send it again.
        .http1_allow_spaces_after_header_name_in_responses(true)
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_ignore_invalid_headers_in_responses(true)
        .http1_max_headers(MAX_RESPONSE_HEADERS)
        // Retries are the queue's business. reqwest would copy each request in case of one.
        .retry(retry::never());
    Ok(builder.build()?)
}
