//! The secret parts of a URL: its login, its query values, and path segments that look like tokens.

use url::Url;

pub(super) const MASK: &str = "***";

fn looks_like_token(segment: &str) -> bool {
    let is_words = segment
        .chars()
        .all(|character| character.is_ascii_lowercase() || "-_.".contains(character));
    segment.len() >= 24 || (segment.len() >= 8 && !is_words)
}

/// The URL with its secret parts masked, and those parts.
pub(super) fn split_secrets(url: &Url) -> (Url, Vec<String>) {
    let mut secrets = Vec::new();
    let mut hide = |secret: &str| {
        secrets.push(secret.to_owned());
        MASK
    };
    let mut masked = url.clone();
    // Neither setter can fail on a URL that has a host.
    if !url.username().is_empty() {
        let _ = masked.set_username(hide(url.username()));
    }
    let _ = masked.set_password(url.password().map(&mut hide));
    let path: Vec<_> = url
        .path()
        .split('/')
        .map(|part| if looks_like_token(part) { hide(part) } else { part })
        .collect();
    masked.set_path(&path.join("/"));
    let query = url.query().map(|query| {
        let pairs = query.split('&').map(|pair| match pair.split_once('=') {
            Some((name, value)) => format!("{name}={}", hide(value)),
            None => hide(pair).to_owned(),
        });
        pairs.collect::<Vec<_>>().join("&")
    });
    masked.set_query(query.as_deref());
    (masked, secrets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_query_values_and_tokens_in_the_path_are_masked() {
        let url = "https://shop:pw@example.com/v1/order-webhooks/Xb7Qk2Lp9Zr4?token=abc&bare"
            .parse()
            .unwrap();
        let (masked, secrets) = split_secrets(&url);
        assert_eq!(
            masked.as_str(),
            "https://***:***@example.com/v1/order-webhooks/***?token=***&***"
        );
        assert_eq!(secrets, ["shop", "pw", "Xb7Qk2Lp9Zr4", "abc", "bare"]);
    }
}
