//! Email addresses: which ones are taken, and how a mail server must be told them.

use std::net::IpAddr;

use ::email_address::EmailAddress as Grammar;

/// An address in the form that SMTP takes.
#[derive(Debug, PartialEq)]
pub struct EmailAddress {
    /// What stands before the `@`, in quotes if it needs them.
    pub user: String,
    /// Always ASCII: an international name is in Punycode, which every server takes.
    pub domain: String,
}

impl EmailAddress {
    pub fn parse(text: &str) -> Option<Self> {
        if text.contains(|c: char| !c.is_ascii() && (c.is_whitespace() || c.is_control())) {
            return None;
        }
        let (user, domain) = text.rsplit_once('@')?;
        Some(Self { user: quoted_if_needed(user)?, domain: in_ascii(domain)? })
    }
}

/// Mobile carriers issued names such as `taro..y` and `taro.`, whose dots are legal only in quotes.
fn quoted_if_needed(user: &str) -> Option<String> {
    if Grammar::is_valid_local_part(user) {
        return Some(user.to_owned());
    }
    let only_dots_are_wrong = Grammar::is_valid_local_part(&user.replace('.', "x"));
    (only_dots_are_wrong && user.contains(|c| c != '.') && !user.contains('"'))
        .then(|| format!("\"{user}\""))
}

fn in_ascii(domain: &str) -> Option<String> {
    match domain.parse() {
        Ok(IpAddr::V4(address)) => Some(format!("[{address}]")),
        Ok(IpAddr::V6(address)) => Some(format!("[IPv6:{address}]")),
        Err(_) if domain.is_ascii() => Grammar::is_valid_domain(domain).then(|| domain.to_owned()),
        Err(_) => idna::domain_to_ascii(domain)
            .ok()
            .filter(|name| Grammar::is_valid_domain(name) && !name.starts_with('[')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_spelled_as_smtp_needs_it() {
        for (given, sent) in [
            ("Ada+shop@Example.com", "Ada+shop@Example.com"),
            ("taro..y@example.com", "\"taro..y\"@example.com"),
            (".taro.@example.com", "\".taro.\"@example.com"),
            ("\"a b\"@example.com", "\"a b\"@example.com"),
            ("jörg@Bücher.example", "jörg@xn--bcher-kva.example"),
            ("ada@192.0.2.1", "ada@[192.0.2.1]"),
        ] {
            let EmailAddress { user, domain } = EmailAddress::parse(given).expect(given);
            assert_eq!(format!("{user}@{domain}"), sent);
        }
    }

    #[test]
    fn what_is_not_one_address_is_refused() {
        for text in ["ada", "@b.c", "..@b.c", "a b@c.d", "a@b..c", "a@b.c,d@e.f", "a..\r\n@b.c"] {
            assert_eq!(EmailAddress::parse(text), None, "{text}");
        }
    }
}
