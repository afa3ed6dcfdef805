//! Looking inside the errors of network libraries.

use std::error::Error;

use nix::errno::Errno;
use rustls::AlertDescription::{HandshakeFailure, InsufficientSecurity, ProtocolVersion};
use rustls::CertificateError::{Other, UnknownIssuer};
use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage, PeerIncompatible};

type Cause<'a> = &'a (dyn Error + 'static);

/// The error itself, then what caused it, down to the root.
pub(crate) fn causes(error: Cause<'_>) -> impl Iterator<Item = Cause<'_>> {
    std::iter::successors(Some(error), |&error| {
        // `io::Error::source` skips the error that it wraps.
        match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as Cause),
            None => error.source(),
        }
    })
}

/// Whether this process has run out of files or memory, which says nothing of the receiver.
pub(crate) fn is_local(error: Cause<'_>) -> bool {
    let mut numbers =
        causes(error).filter_map(|cause| cause.downcast_ref::<std::io::Error>()?.raw_os_error());
    numbers.any(|number| {
        matches!(
            Errno::from_raw(number),
            Errno::EMFILE | Errno::ENFILE | Errno::ENOBUFS | Errno::ENOMEM
        )
    })
}

/// If this is a TLS error, what it means and what to change.
pub(crate) fn explain_tls(error: Cause<'_>) -> Option<String> {
    let error = causes(error).find_map(|cause| cause.downcast_ref::<rustls::Error>())?;
    // rustls passes these two on from its verifier, with no type of their own.
    let is = |other: &dyn std::fmt::Debug, name| format!("{other:?}").contains(name);
    let advice = match error {
        InvalidCertificate(Other(other)) if is(other, "CaUsedAsEndEntity") => {
            "the server's certificate is marked as an authority, which `openssl req -x509` does by default. Make it again \
             with -addext basicConstraints=critical,CA:FALSE -addext subjectAltName=DNS:HOST, and put it in OUTBOXD_CA_FILE"
        }
        InvalidCertificate(Other(other)) if is(other, "UnsupportedCertVersion") => {
            "the server's certificate is of X.509 version 1. Make it again as version 3, with the host in its subjectAltName"
        }
        InvalidCertificate(UnknownIssuer) => {
            "the server's certificate is not signed by a trusted authority. Put a private authority in OUTBOXD_CA_FILE, or have \
             the server send its intermediate certificates too"
        }
        InvalidCertificate(_) => {
            "the server needs a certificate that is valid now, with the host in its subjectAltName; a common name is not enough"
        }
        AlertReceived(HandshakeFailure | InsufficientSecurity | ProtocolVersion)
        | PeerIncompatible(_) => {
            "the server shares no TLS version or cipher with outboxd, or demands a client certificate. Enable TLS 1.3 on it, or \
             TLS 1.2 with an ECDHE cipher that uses AES-GCM or ChaCha20; CBC ciphers are not supported"
        }
        InvalidMessage(_) => {
            "the server did not answer in TLS. Check the scheme and the port of the URL"
        }
        _ => return Some(error.to_string()),
    };
    Some(format!("{advice} ({error})"))
}
