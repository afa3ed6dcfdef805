//! The parts of an X.509 certificate that rustls does not show. Unlike rustls, this also reads version 1,
//! which Citus makes for itself and `openssl x509 -req` long made for everyone.

use std::net::IpAddr;

use chrono::NaiveDateTime;
use ring::digest::{self, SHA256, SHA384, SHA512};
use rustls::CertificateError;
use rustls::pki_types::{SignatureVerificationAlgorithm, UnixTime};

// DER tags.
const VERSION: u8 = 0xa0;
const EXTENSIONS: u8 = 0xa3;
const UTC_TIME: u8 = 0x17;
const DNS_NAME: u8 = 0x82;
const IP_ADDRESS: u8 = 0x87;

// Object identifiers.
const COMMON_NAME: &[u8] = &[0x55, 4, 3];
const ALTERNATIVE_NAMES: &[u8] = &[0x55, 0x1d, 17];
const NAME_CONSTRAINTS: &[u8] = &[0x55, 0x1d, 30];
const RSA_WITH: &[u8] = &[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1];
const ECDSA_WITH: &[u8] = &[0x2a, 0x86, 0x48, 0xce, 0x3d, 4];
const SHA2: &[u8] = &[0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2];

pub type Algorithms = &'static [&'static dyn SignatureVerificationAlgorithm];

/// One value in DER: a tag, a length and the contents.
#[derive(Clone, Copy)]
struct Element<'a> {
    tag: u8,
    contents: &'a [u8],
    whole: &'a [u8],
}

impl<'a> Element<'a> {
    fn first_in(bytes: &'a [u8]) -> Option<Self> {
        let (&[tag, length], rest) = bytes.split_first_chunk()?;
        let (length, rest) = match length {
            ..=0x7f => (usize::from(length), rest),
            0x81..=0x83 => {
                let (digits, rest) = rest.split_at_checked(usize::from(length - 0x80))?;
                (digits.iter().fold(0, |sum, digit| sum * 256 + usize::from(*digit)), rest)
            }
            _ => return None,
        };
        let contents = rest.get(..length)?;
        Some(Self { tag, contents, whole: &bytes[..bytes.len() - rest.len() + length] })
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = self.contents;
        std::iter::from_fn(move || {
            Self::first_in(rest).inspect(|child| rest = &rest[child.whole.len()..])
        })
    }

    /// Of children that each start with an identifier, the last part of the one that has this one.
    fn labelled(self, identifier: &[u8]) -> Option<Self> {
        let has_it =
            |child: &Self| child.children().next().is_some_and(|id| id.contents == identifier);
        self.children().find(has_it)?.children().last()
    }

    /// A bit string starts with its count of unused bits, which is 0 in a key or a signature.
    fn bits(self) -> Option<&'a [u8]> {
        self.contents.strip_prefix(&[0])
    }

    fn unix_time(self) -> Option<i64> {
        let text = str::from_utf8(self.contents).ok()?;
        let century = match self.tag {
            UTC_TIME if text < "50" => "20",
            UTC_TIME => "19",
            _ => "",
        };
        let time = NaiveDateTime::parse_from_str(&format!("{century}{text}"), "%Y%m%d%H%M%SZ");
        Some(time.ok()?.and_utc().timestamp())
    }
}

pub struct Certificate<'a> {
    der: &'a [u8],
    pub is_version_1: bool,
    /// The part that the issuer signed.
    signed: &'a [u8],
    signature_algorithm: Element<'a>,
    signature: &'a [u8],
    issuer: &'a [u8],
    subject: Element<'a>,
    valid_from: i64,
    valid_until: i64,
    /// The public key with its algorithm.
    pub key_info: &'a [u8],
    key_algorithm: &'a [u8],
    key: &'a [u8],
    extensions: Option<Element<'a>>,
}

impl<'a> Certificate<'a> {
    pub fn read(der: &'a [u8]) -> Result<Self, CertificateError> {
        Self::parse(der).ok_or(CertificateError::BadEncoding)
    }

    fn parse(der: &'a [u8]) -> Option<Self> {
        let mut outer = Element::first_in(der)?.children();
        let (signed, signature_algorithm, signature) =
            (outer.next()?, outer.next()?, outer.next()?);
        let mut fields = signed.children().peekable();
        let is_version_1 = fields.next_if(|field| field.tag == VERSION).is_none();
        let (_serial_number, _algorithm, issuer) = (fields.next()?, fields.next()?, fields.next()?);
        let (mut validity, subject, key_info) =
            (fields.next()?.children(), fields.next()?, fields.next()?);
        let mut key = key_info.children();
        let extensions = fields.find(|field| field.tag == EXTENSIONS && !is_version_1);
        Some(Self {
            der,
            is_version_1,
            signed: signed.whole,
            signature_algorithm,
            signature: signature.bits()?,
            issuer: issuer.contents,
            subject,
            valid_from: validity.next()?.unix_time()?,
            valid_until: validity.next()?.unix_time()?,
            key_info: key_info.whole,
            key_algorithm: key.next()?.contents,
            key: key.next()?.bits()?,
            extensions: extensions.and_then(|wrapper| wrapper.children().next()),
        })
    }

    pub fn is_self_issued(&self) -> bool {
        self.names_as_issuer(self)
    }

    pub fn names_as_issuer(&self, authority: &Certificate) -> bool {
        self.issuer == authority.subject.contents
    }

    /// Whether it is an authority for some names only.
    pub fn constrains_names(&self) -> bool {
        self.extension(NAME_CONSTRAINTS).is_some()
    }

    pub fn check_dates(&self, now: UnixTime) -> Result<(), CertificateError> {
        match now.as_secs() as i64 {
            now if now < self.valid_from => Err(CertificateError::NotValidYet),
            now if now > self.valid_until => Err(CertificateError::Expired),
            _ => Ok(()),
        }
    }

    /// Whether its key made this signature, by one of these algorithms.
    pub fn has_signed(&self, message: &[u8], signature: &[u8], algorithms: Algorithms) -> bool {
        algorithms.iter().any(|algorithm| {
            *algorithm.public_key_alg_id() == *self.key_algorithm
                && algorithm.verify_signature(self.key, message, signature).is_ok()
        })
    }

    pub fn has_issued(&self, other: &Certificate, algorithms: Algorithms) -> bool {
        other.names_as_issuer(self) && self.has_signed(other.signed, other.signature, algorithms)
    }

    /// libpq's rule: the alternative names count, and so does the common name if none of them is of the
    /// host's kind, name or address.
    pub fn is_for(&self, host: &str, may_use_common_name: bool) -> bool {
        let ip = host.parse().ok().map(|ip| match ip {
            IpAddr::V4(ip) => ip.octets().to_vec(),
            IpAddr::V6(ip) => ip.octets().to_vec(),
        });
        let list = self.extension(ALTERNATIVE_NAMES).and_then(|value| value.children().next());
        let names: Vec<_> = list.into_iter().flat_map(Element::children).collect();
        let is_named = names.iter().any(|name| match name.tag {
            DNS_NAME => covers(name.contents, host),
            IP_ADDRESS => ip.as_deref() == Some(name.contents),
            _ => false,
        });
        let kind = if ip.is_some() { IP_ADDRESS } else { DNS_NAME };
        let common_name = self.subject.children().find_map(|part| part.labelled(COMMON_NAME));
        is_named
            || may_use_common_name
                && names.iter().all(|name| name.tag != kind)
                && common_name.is_some_and(|name| covers(name.contents, host))
    }

    /// What a login is bound to (RFC 5929): the certificate's digest, by the hash of its own signature, with
    /// SHA-256 in place of MD5 and SHA-1. Some signatures, such as Ed25519's, have no such hash.
    pub fn channel_binding(&self) -> Option<Vec<u8>> {
        let mut parts = self.signature_algorithm.children();
        let identifier = parts.next()?.contents;
        let hash = match (identifier.strip_prefix(RSA_WITH), identifier.strip_prefix(ECDSA_WITH)) {
            (Some([4 | 5 | 11]), _) | (_, Some([1] | [3, 2])) => &SHA256,
            (Some([12]), _) | (_, Some([3, 3])) => &SHA384,
            (Some([13]), _) | (_, Some([3, 4])) => &SHA512,
            // RSA-PSS names its hash in its first parameter.
            (Some([10]), _) => {
                let named =
                    parts.next()?.children().next()?.children().next()?.children().next()?;
                match named.contents.strip_prefix(SHA2)? {
                    [1] => &SHA256,
                    [2] => &SHA384,
                    [3] => &SHA512,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(digest::digest(hash, self.der).as_ref().to_vec())
    }

    fn extension(&self, identifier: &[u8]) -> Option<Element<'a>> {
        self.extensions?.labelled(identifier)
    }
}

/// `*.example.com` covers `db.example.com`, but neither `example.com` nor `a.db.example.com`.
fn covers(pattern: &[u8], host: &str) -> bool {
    let by_wildcard = pattern.strip_prefix(b"*.").zip(host.split_once('.'));
    pattern.eq_ignore_ascii_case(host.as_bytes())
        || by_wildcard.is_some_and(|(domain, (label, rest))| {
            !label.is_empty() && !rest.is_empty() && domain.eq_ignore_ascii_case(rest.as_bytes())
        })
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_wildcard_covers_exactly_one_label() {
        assert!(covers(b"*.example.com", "DB.Example.com"));
        for host in ["example.com", "a.db.example.com", ".example.com", "db.example.com.evil"] {
            assert!(!covers(b"*.example.com", host), "{host}");
        }
        assert!(!covers(b"*", "db"));
    }
}
