//! Readers for settings.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use ipnet::IpNet;

const TEN_YEARS: Duration = Duration::from_secs(10 * 366 * 86_400);

pub fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ']).map(str::trim).filter(|item| !item.is_empty())
}

/// CIDR ranges or single addresses.
pub fn networks(text: &str) -> Result<Vec<IpNet>, String> {
    let network =
        |item: &str| item.parse().ok().or_else(|| item.parse::<IpAddr>().ok().map(IpNet::from));
    list(text)
        .map(|item| {
            network(item).ok_or_else(|| format!("{item} is not a CIDR range such as 10.0.0.0/8"))
        })
        .collect()
}

pub fn duration(text: &str) -> Result<Duration, String> {
    // In lower case, so that 10M is ten minutes and not ten months.
    let duration = humantime::parse_duration(&text.trim().to_lowercase()).ok();
    let duration = duration.filter(|duration| !duration.is_zero() && *duration <= TEN_YEARS);
    duration.ok_or_else(|| {
        "expected a duration such as 90s, 10m, 72h or 30d, of at most ten years".into()
    })
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let address =
        text.trim().to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| "expected an address and a port, such as 127.0.0.1:8080".into())
}
