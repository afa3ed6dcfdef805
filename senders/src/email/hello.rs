//! The name that we give in EHLO. Strict servers take only a full domain name or an address in brackets.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use anyhow::ensure;
use lettre::transport::smtp::extension::ClientId;

/// The name that the path of the server's URL gives, or else this host's, if that is a full one.
pub(super) fn named(path: &str) -> anyhow::Result<Option<ClientId>> {
    if path.is_empty() {
        let is_full = |name: &str| is_domain(name) && name.contains('.') && !is_private(name);
        return Ok(Some(ClientId::default()).filter(|host| is_full(&host.to_string())));
    }
    if let Ok(address) = path.trim_matches(['[', ']']).trim_start_matches("IPv6:").parse() {
        return Ok(Some(literal(address)));
    }
    ensure!(
        is_domain(path),
        "its path must be the name to give in EHLO, such as /shop.example.com"
    );
    Ok(Some(ClientId::Domain(path.to_owned())))
}

/// The address from which this host reaches the server.
pub(super) fn own_address(server: &[SocketAddr]) -> ClientId {
    let towards = |server: &SocketAddr| {
        let any: IpAddr = if server.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        // Connecting a UDP socket picks the route, and sends nothing.
        let socket = UdpSocket::bind((any, 0)).ok()?;
        socket.connect(server).and_then(|()| socket.local_addr()).ok()
    };
    literal(server.iter().find_map(towards).map_or(Ipv4Addr::LOCALHOST.into(), |own| own.ip()))
}

fn literal(address: IpAddr) -> ClientId {
    match address {
        IpAddr::V4(address) => ClientId::Ipv4(address),
        IpAddr::V6(address) => ClientId::Ipv6(address),
    }
}

fn is_domain(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    name.split('.').all(is_label) && name.parse::<IpAddr>().is_err()
}

/// Such a name looks full, but no server can look it up.
fn is_private(name: &str) -> bool {
    let ending = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    ["local", "localdomain", "localhost", "internal", "lan", "home"].contains(&&*ending)
}
