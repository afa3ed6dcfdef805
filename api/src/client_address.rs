//! Which address a request came from, when it may have passed through proxies.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use actix_web::HttpRequest;
use actix_web::http::header::HeaderMap;
use ipnet::IpNet;

pub struct Source {
    pub client: IpAddr,
    /// A sign that `client` is really a proxy, whose clients then all count as one.
    pub doubt: Option<Doubt>,
}

#[derive(Debug, PartialEq)]
pub enum Doubt {
    /// It names a client of its own, but is not trusted.
    UntrustedProxy { is_peer: bool },
    /// It is trusted, but names no client.
    SilentProxy,
}

impl Source {
    pub fn of(request: &HttpRequest, trusted: &[IpNet]) -> Self {
        let peer = request.peer_addr().map_or(Ipv6Addr::UNSPECIFIED.into(), |peer| peer.ip());
        Self::behind(peer, &hops(request.headers()), trusted)
    }

    /// The nearest hop that is not a trusted proxy: anything before it was written by the client.
    fn behind(peer: IpAddr, hops: &[&str], trusted: &[IpNet]) -> Self {
        let is_trusted = |address: IpAddr| trusted.iter().any(|range| range.contains(&address));
        let mut client = peer.to_canonical();
        for hop in hops.iter().rev().map_while(|hop| address(hop)) {
            if !is_trusted(client) {
                let is_peer = client == peer.to_canonical();
                return Self { client, doubt: Some(Doubt::UntrustedProxy { is_peer }) };
            }
            client = hop.to_canonical();
        }
        Self { client, doubt: is_trusted(client).then_some(Doubt::SilentProxy) }
    }
}

/// The addresses that the request names, farthest first, from the first of the usual headers that it has.
fn hops(headers: &HeaderMap) -> Vec<&str> {
    let items = |name: &str| -> Vec<&str> {
        headers.get_all(name).flat_map(|value| split(value.as_bytes())).collect()
    };
    let standard = || items("forwarded").into_iter().map(forwarded_for).collect();
    let usual =
        ["x-forwarded-for", "x-real-ip"].into_iter().find(|name| headers.contains_key(*name));
    usual.map_or_else(standard, items)
}

/// Item by item, so that a client's junk does not hide what a proxy added after it.
fn split(value: &[u8]) -> impl Iterator<Item = &str> {
    value.split(|byte| *byte == b',').map(|item| str::from_utf8(item).unwrap_or_default())
}

/// The `for` of an element of `Forwarded` (RFC 7239).
fn forwarded_for(element: &str) -> &str {
    let mut pairs = element.split(';').filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(name, _)| name.eq_ignore_ascii_case("for")).map_or("", |(_, node)| node)
}

/// With or without quotes, brackets and a port.
fn address(hop: &str) -> Option<IpAddr> {
    let hop = hop.trim().trim_matches('"');
    let with_port = || hop.parse::<SocketAddr>().ok().map(|hop| hop.ip());
    hop.trim_matches(['[', ']']).parse().ok().or_else(with_port)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(peer: &str, hops: &[&str]) -> (String, Option<Doubt>) {
        let source = Source::behind(peer.parse().unwrap(), hops, &["10.0.0.0/8".parse().unwrap()]);
        (source.client.to_string(), source.doubt)
    }

    #[test]
    fn only_hops_written_by_trusted_proxies_are_believed() {
        let untrusted = Some(Doubt::UntrustedProxy { is_peer: true });
        assert_eq!(source("192.0.2.1", &["198.51.100.7"]), ("192.0.2.1".into(), untrusted));
        assert_eq!(
            source("10.0.0.1", &["203.0.113.9", " 198.51.100.7:4711", "10.0.0.2"]).0,
            "198.51.100.7"
        );
        assert_eq!(
            source("10.0.0.1", &["203.0.113.9", "junk"]),
            ("10.0.0.1".into(), Some(Doubt::SilentProxy))
        );
        assert_eq!(source("::ffff:10.0.0.1", &["[2001:db8::1]"]), ("2001:db8::1".into(), None));
    }
}
