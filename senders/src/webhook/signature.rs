use std::time::Instant;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outboxd_outbox::destinations::SigningSecret;
use ring::hmac;

pub(super) struct Signer(Vec<(hmac::Key, Option<Instant>)>);

impl Signer {
    pub fn new(secrets: &[SigningSecret]) -> Self {
        let key = |secret: &SigningSecret| hmac::Key::new(hmac::HMAC_SHA256, &secret.key);
        Self(secrets.iter().map(|secret| (key(secret), secret.expires_at)).collect())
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
