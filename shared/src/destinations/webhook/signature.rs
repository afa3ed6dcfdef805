use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::hmac;

const PREFIX: &str = "whsec_";

pub(crate) struct SigningSecret {
    pub secret: String,
    /// Of a secret that has been rotated out.
    pub seconds_left: Option<f64>,
}

impl SigningSecret {
    pub fn generate() -> String {
        format!("{PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))
    }
}

pub(super) struct Signer(Vec<(hmac::Key, Option<Instant>)>);

impl Signer {
    pub fn new(secrets: &[SigningSecret]) -> Self {
        let keys = secrets.iter().filter_map(|SigningSecret { secret, seconds_left }| {
            let key = hmac::Key::new(
                hmac::HMAC_SHA256,
                &BASE64_STANDARD.decode(secret.strip_prefix(PREFIX)?).ok()?,
            );
            Some((
                key,
                seconds_left.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds)),
            ))
        });
        Self(keys.collect())
    }

    /// The value of `webhook-signature`: one signature for each secret that is still in use.
    pub fn sign(&self, id: &str, timestamp: &str, body: &str) -> String {
        let mut header = String::with_capacity(48);
        for (key, _) in
            self.0.iter().filter(|(_, expiry)| expiry.is_none_or(|expiry| expiry > Instant::now()))
        {
            let mut context = hmac::Context::with_key(key);
            for part in [id, ".", timestamp, ".", body] {
                context.update(part.as_bytes());
            }
            header += if header.is_empty() { "v1," } else { " v1," };
            BASE64_STANDARD.encode_string(context.sign(), &mut header);
        }
        header
    }
}
