//! A message as the SMTP server got it.

use base64::prelude::{BASE64_STANDARD, Engine};

#[derive(Debug, Clone, Default)]
pub struct Mail {
    /// The envelope's addresses.
    pub from: String,
    pub to: Vec<String>,
    /// Headers and body, less the dot-stuffing.
    pub data: String,
    /// Which connection carried it, from 0.
    pub connection: usize,
    pub encrypted: bool,
    /// The user and password that the sender logged in with.
    pub login: Option<(String, String)>,
    /// Whether the server said 250 to it.
    pub accepted: bool,
}

impl Mail {
    /// A header's value, unfolded but not decoded.
    pub fn header(&self, name: &str) -> Option<String> {
        header_of(&self.data, name)
    }

    /// The decoded part of a type such as `text/html`.
    pub fn part(&self, content_type: &str) -> Option<String> {
        part_of(&self.data, content_type)
    }
}

fn header_of(entity: &str, wanted: &str) -> Option<String> {
    let head = entity.split("\r\n\r\n").next()?.replace("\r\n ", " ").replace("\r\n\t", " ");
    let mut fields = head.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim().into())
}

fn part_of(entity: &str, wanted: &str) -> Option<String> {
    let content_type = header_of(entity, "Content-Type")?;
    let (_, body) = entity.split_once("\r\n\r\n")?;
    if let Some((_, boundary)) = content_type.split_once("boundary=") {
        let delimiter = format!("--{}", boundary.trim_matches('"'));
        return body.split(&delimiter).find_map(|part| part_of(part.strip_prefix("\r\n")?, wanted));
    }
    let body = body.strip_suffix("\r\n").unwrap_or(body);
    let decoded = match header_of(entity, "Content-Transfer-Encoding").as_deref() {
        Some("base64") => BASE64_STANDARD.decode(body.replace("\r\n", "")).unwrap(),
        Some("quoted-printable") => unquote(&body.replace("=\r\n", "")),
        _ => body.into(),
    };
    content_type.starts_with(wanted).then(|| String::from_utf8(decoded).unwrap())
}

fn unquote(quoted: &str) -> Vec<u8> {
    let mut pieces = quoted.split('=');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    bytes
}
