//! A private certificate authority.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tempfile::NamedTempFile;
use tokio_rustls::TlsAcceptor;

/// Certifies `localhost` and `127.0.0.1` for a receiver or an SMTP server.
pub struct Authority {
    pem_file: NamedTempFile,
    pub(crate) acceptor: TlsAcceptor,
    /// The certificate and its key, for a server that is another program.
    pub server_pem: String,
}

impl Authority {
    pub fn generate() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "outboxd test authority");
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let pem_file = NamedTempFile::new().unwrap();
        std::fs::write(&pem_file, issuer.pem()).unwrap();

        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["localhost".into(), "127.0.0.1".into()]).unwrap();
        let certificate = params.signed_by(&key, &issuer).unwrap();
        let server_pem = certificate.pem() + &key.serialize_pem();
        let chain = vec![certificate.der().clone()];
        let config = ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())
            .unwrap();
        Self { pem_file, acceptor: TlsAcceptor::from(Arc::new(config)), server_pem }
    }

    /// The file with the authority's certificate, for `SSL_CERT_FILE`.
    pub fn pem_path(&self) -> &str {
        self.pem_file.path().to_str().unwrap()
    }
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, which tests can spare")]
pub(crate) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}
