use ring::digest::{Context, SHA256};
use uuid::Uuid;

use crate::{Code, Problem};

const MAX_LENGTH: usize = 255;

/// The same text is a different key in each space, so the public cannot guess at a backend's keys. Keys do
/// not belong to an API key, so a retry still works after that is replaced.
#[derive(Clone, Copy)]
pub enum KeySpace {
    Storefront,
    Trusted,
}

pub struct Keyed<T> {
    pub key: Option<Key>,
    pub request: T,
}

/// Digests of an `Idempotency-Key`, and of the request that it came with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub(super) id: Uuid,
    pub(super) fingerprint: Uuid,
}

impl Key {
    /// `request` is all that makes this request what it is: route, path parameter and body.
    pub fn new(space: KeySpace, header: &[u8], request: &[&[u8]]) -> Result<Self, Problem> {
        let key = unquote(header.trim_ascii())
            .filter(|key| (1..=MAX_LENGTH).contains(&key.len()))
            .ok_or_else(|| {
                Code::IdempotencyKeyMalformed.because(format!(
                    "Send 1 to {MAX_LENGTH} printable ASCII characters, bare or in double quotes."
                ))
            })?;
        Ok(Self { id: digest(&[&[space as u8], &key]), fingerprint: digest(request) })
    }
}

/// A bare key, or a string as in RFC 8941.
fn unquote(header: &[u8]) -> Option<Vec<u8>> {
    if !header.iter().all(|byte| (b' '..=b'~').contains(byte)) {
        return None;
    }
    let Some(quoted) = header.strip_prefix(b"\"") else { return Some(header.to_vec()) };
    let mut bytes = quoted.strip_suffix(b"\"")?.iter().copied();
    let mut key = Vec::new();
    while let Some(byte) = bytes.next() {
        key.push(match byte {
            b'\\' => bytes.next().filter(|escaped| b"\\\"".contains(escaped))?,
            b'"' => return None,
            plain => plain,
        });
    }
    Some(key)
}

fn digest(parts: &[&[u8]]) -> Uuid {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.len() as u64).to_be_bytes());
        context.update(part);
    }
    Uuid::from_slice(&context.finish().as_ref()[..16]).expect("sixteen bytes make a UUID")
}
