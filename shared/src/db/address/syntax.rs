//! The two ways to write an address: as a URL, and as `host=db dbname=shop`. The rules are libpq's, which
//! differ from a browser's: there may be several hosts, and `+` and `#` mean themselves.
//!
//! No error repeats a value, since a misplaced one may be part of a password.

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;

use super::parameters::is_parameter;

const EXPECTED: &str =
    "it must look like postgres://user:password@host:5432/database, or host=HOST dbname=DATABASE";

/// Names and values, in the order in which they were written.
pub fn pairs(text: &str) -> Result<Vec<(String, String)>> {
    let text = text.trim();
    match text.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('=') => {
            ensure!(matches!(&*scheme.to_lowercase(), "postgres" | "postgresql"), EXPECTED);
            from_url(rest)
        }
        _ => from_keywords(text),
    }
}

fn from_url(url: &str) -> Result<Vec<(String, String)>> {
    let (login, rest) = split_login(url);
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
    let servers = servers.split(',').map(split_port).collect::<Result<Vec<_>>>()?;
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.into_iter().unzip();
    let parts = [
        ("user", decode(user)?),
        // As in sqlx, a `%` that starts no escape is part of the password.
        ("password", percent_decode_str(password).decode_utf8_lossy().into_owned()),
        ("host", decode(&hosts.join(","))?),
        ("port", decode(&ports.join(","))?),
        ("dbname", decode(database)?),
    ];
    let given = parts.into_iter().filter(|(_, value)| !value.is_empty());
    let mut pairs: Vec<_> = given.map(|(name, value)| (name.to_owned(), value)).collect();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').context("a parameter after the ? has no =")?;
        // `-c+name=value` is no option, so it can only come from a tool that writes a space as `+`.
        let plus_is_space = name == "options" && value.starts_with("-c+");
        let value = if plus_is_space { &value.replace('+', " ") } else { value };
        pairs.push((decode(name)?, decode(value)?));
    }
    Ok(pairs)
}

/// A password may hold an unescaped `?`, as in libpq, and an unescaped `@`, as in sqlx.
fn split_login(url: &str) -> (&str, &str) {
    let starts_query = |(at, _): &(usize, _)| {
        url[at + 1..].split_once('=').is_some_and(|(name, _)| is_parameter(name))
    };
    let query = url.match_indices('?').find(starts_query).map_or(url.len(), |(at, _)| at);
    let end = url[..query].find('/').unwrap_or(query);
    url[..end].rfind('@').map_or(("", url), |at| (&url[..at], &url[at + 1..]))
}

fn split_port(server: &str) -> Result<(&str, &str)> {
    let Some(bracketed) = server.strip_prefix('[') else {
        return Ok(server.split_once(':').unwrap_or((server, "")));
    };
    match bracketed.split_once(']') {
        Some((host, "")) if !host.is_empty() => Ok((host, "")),
        Some((host, port)) if !host.is_empty() && port.starts_with(':') => Ok((host, &port[1..])),
        _ => bail!("an IPv6 host must look like [::1]:5432"),
    }
}

fn decode(text: &str) -> Result<String> {
    let is_escape = |after: &str| {
        after.get(..2).is_some_and(|hex| hex.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    ensure!(text.split('%').skip(1).all(is_escape), "a % starts no escape: write it as %25");
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0'));
    Ok(decoded.context("its % escapes must spell UTF-8 text, with no %00")?.into_owned())
}

fn from_keywords(mut text: &str) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    while !text.is_empty() {
        let (name, rest) = text.split_once('=').context(EXPECTED)?;
        let name = name.trim_end();
        ensure!(name.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '_'), EXPECTED);
        let rest = rest.trim_start();
        let is_quoted = rest.starts_with('\'');
        let (mut letters, mut value) = (rest[usize::from(is_quoted)..].chars(), String::new());
        loop {
            match letters.next() {
                None if is_quoted => bail!("a value's closing ' is missing"),
                None => break,
                Some('\'') if is_quoted => break,
                Some(letter) if letter.is_ascii_whitespace() && !is_quoted => break,
                Some('\\') => value.extend(letters.next()),
                Some(letter) => value.push(letter),
            }
        }
        pairs.push((name.to_owned(), value));
        text = letters.as_str().trim_start();
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    fn read(text: &str) -> String {
        let pairs = super::pairs(text).unwrap().into_iter();
        pairs.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" | ")
    }

    #[test]
    fn urls_are_read_as_libpq_reads_them() {
        for (url, meaning) in [
            ("postgresql://", ""),
            ("postgres://a:1,[::1],b:3/x", "host=a,::1,b | port=1,,3 | dbname=x"),
            ("postgres://%2Frun%2Fpg/a+b#c", "host=/run/pg | dbname=a+b#c"),
            ("postgres://me:a?b#c:d@db", "user=me | password=a?b#c:d | host=db"),
            ("postgres://db?password=a@b+c%20d", "host=db | password=a@b+c d"),
        ] {
            assert_eq!(read(url), meaning);
        }
    }

    #[test]
    fn what_only_sqlx_could_read_keeps_its_meaning() {
        assert_eq!(read("postgres://me:a@b%@db"), "user=me | password=a@b% | host=db");
        assert_eq!(read("postgres://?options=-c+jit%3Doff"), "options=-c jit=off");
    }

    #[test]
    fn keywords_take_quotes_escapes_and_spaces() {
        let text = r"host = db password='a \'b\' ://' user=c\ d options=''";
        assert_eq!(read(text), "host=db | password=a 'b' :// | user=c d | options=");
    }
}
