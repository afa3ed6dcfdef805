//! Whether to believe a server's certificate, by libpq's rules.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::certificate::Certificate;

#[derive(Debug)]
pub struct Trust {
    pub provider: Arc<CryptoProvider>,
    /// The only ones that are believed. With `None`, any certificate is.
    pub authorities: Option<Vec<CertificateDer<'static>>>,
    pub revocations: Vec<CertificateRevocationListDer<'static>>,
    /// The name that the certificate must be for.
    pub host: Option<String>,
}

impl Trust {
    fn check(
        &self,
        authorities: &[CertificateDer],
        presented: &CertificateDer,
        sent_with_it: &[CertificateDer],
        name: &ServerName,
        now: UnixTime,
    ) -> Result<(), Error> {
        let certificate = Certificate::read(presented)?;
        certificate.check_dates(now)?;
        // As in OpenSSL, a chain must end at a root that is in date. The file's other certificates are links.
        let (roots, mut links): (Vec<_>, Vec<_>) = authorities.iter().cloned().partition(|der| {
            Certificate::read(der)
                .is_ok_and(|it| it.is_self_issued() && it.check_dates(now).is_ok())
        });
        links.extend_from_slice(sent_with_it);
        // Only rustls applies an authority's limits on names, and only to alternative names.
        let mut all = roots.iter().chain(&links).flat_map(|der| Certificate::read(der));
        let is_constrained = all.any(|authority| authority.constrains_names());

        let algorithms = self.provider.signature_verification_algorithms.all;
        let has_issued = |der: &CertificateDer| {
            Certificate::read(der).is_ok_and(|it| it.has_issued(&certificate, algorithms))
        };
        let is_root = roots.contains(presented);
        let is_under_root = is_root || roots.iter().any(has_issued);
        // An authority that it names may have signed it by an algorithm that psql has and we lack.
        let mut known = roots.iter().flat_map(|der| Certificate::read(der));
        let unproven = match known.any(|root| certificate.names_as_issuer(&root)) {
            true => CertificateError::BadSignature,
            false => CertificateError::UnknownIssuer,
        };
        if !is_under_root && certificate.is_self_issued() {
            return Err(unproven.into());
        }
        // rustls takes neither a root as the server's own certificate, nor one of version 1. Both are
        // believed only where there is no chain to follow and no list to consult.
        if !is_root && !certificate.is_version_1 {
            self.check_chain(roots, presented, &links, name, now)?;
        } else if !is_under_root && !links.iter().any(has_issued) {
            return Err(unproven.into());
        } else if !is_under_root || !self.revocations.is_empty() {
            return Err(Error::General(
                "a self-signed or X.509 version 1 certificate cannot be checked through an intermediate authority, or against sslcrl: have an authority reissue the server's with a subjectAltName, which makes it version 3".into(),
            ));
        }
        match &self.host {
            Some(host) if !certificate.is_for(host, !is_constrained) => {
                Err(CertificateError::NotValidForName.into())
            }
            _ => Ok(()),
        }
    }

    fn check_chain(
        &self,
        roots: Vec<CertificateDer>,
        presented: &CertificateDer,
        links: &[CertificateDer],
        name: &ServerName,
        now: UnixTime,
    ) -> Result<(), Error> {
        let mut store = RootCertStore::empty();
        if store.add_parsable_certificates(roots).0 == 0 {
            return Err(CertificateError::UnknownIssuer.into());
        }
        let verifier =
            WebPkiServerVerifier::builder_with_provider(store.into(), self.provider.clone())
                .with_crls(self.revocations.clone())
                .enforce_revocation_expiration()
                .build()
                .map_err(|error| {
                    Error::General(format!(
                        "sslcrl must be a version 2 list with a CRL number ({error})"
                    ))
                })?;
        match verifier.verify_server_cert(presented, links, name, &[], now) {
            // rustls checks the name last, and by stricter rules than libpq's.
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(()),
            verdict => verdict.map(drop),
        }
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        sent_with_it: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(authorities) = &self.authorities {
            self.check(authorities, presented, sent_with_it, name, now)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let certificate = Certificate::read(presented)?;
        let mut schemes = self.provider.signature_verification_algorithms.mapping.iter();
        let is_valid = schemes.any(|(scheme, algorithms)| {
            *scheme == signed.scheme
                && certificate.has_signed(message, signed.signature(), algorithms)
        });
        is_valid
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = Certificate::read(presented)?.key_info.into();
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature_with_raw_key(message, &key, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
