//! Receivers echo URLs and headers in their error pages, whole or in parts, and an operator reads those pages.

use std::cmp::Reverse;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::mask::{MASK, split_secrets};
use super::settings::Webhook;

/// Shorter values, such as the 2 of `?v=2`, would mask innocent text.
const SHORTEST_SECRET: usize = 6;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Each form in which a destination's secrets may come back, longest first.
pub(super) struct Scrubber(Vec<String>);

impl Scrubber {
    pub fn new(Webhook { url, headers, .. }: &Webhook) -> Self {
        let mut secrets = split_secrets(url).1;
        if !url.username().is_empty() || url.password().is_some() {
            // It is sent as Basic authentication.
            let login = format!(
                "{}:{}",
                decoded(url.username()),
                decoded(url.password().unwrap_or_default())
            );
            secrets.push(BASE64_STANDARD_NO_PAD.encode(login));
        }
        for value in headers.values() {
            // A value may be a scheme and a token, a list of cookies, or parameters. Names are not secret.
            let is_name = |word: &str| ["bearer", "digest"].contains(&&*word.to_lowercase());
            for word in value.split([' ', ';', ',', '&']).filter(|word| !is_name(word)) {
                let after_name = word.split_once('=').map_or(word, |(_, value)| value);
                secrets.extend(
                    [word, word.trim_end_matches('='), after_name.trim_matches('"')]
                        .map(str::to_owned),
                );
            }
            secrets.push(value.clone());
            secrets.extend(
                basic_login(value).iter().flat_map(|login| login.split(':')).map(str::to_owned),
            );
        }
        let mut forms: Vec<_> = secrets.iter().flat_map(|secret| spellings(secret)).collect();
        forms.retain(|form| form.len() >= SHORTEST_SECRET);
        forms.sort_by(|one, other| (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other)));
        forms.dedup();
        Self(forms)
    }

    pub fn scrub(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn basic_login(header: &str) -> Option<String> {
    let (_, encoded) =
        header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
    String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()
}

/// As it is, and as a URL, JSON or HTML would have it.
fn spellings(secret: &str) -> [String; 6] {
    let plain = decoded(secret);
    let in_json = plain.replace('\\', "\\\\").replace('"', "\\\"");
    [
        secret.to_owned(),
        utf8_percent_encode(&plain, RESERVED).to_string(),
        // PHP escapes slashes too.
        in_json.replace('/', "\\/"),
        in_json,
        plain
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;"),
        plain,
    ]
}
