//! Bearer tokens. They are random enough that a fast hash is all that storing them needs.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};

pub fn generate(prefix: &str) -> String {
    let mut token = prefix.to_owned();
    BASE64_URL_SAFE_NO_PAD.encode_string(rand::random::<[u8; 24]>(), &mut token);
    token
}

pub fn hash(token: &str) -> Vec<u8> {
    digest(&SHA256, token.as_bytes()).as_ref().to_vec()
}
