//! Keeps webhooks away from addresses that are not public, unless they are allowed.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// From IANA's special-purpose address registries. Of IPv6, only 2000::/3 is public at all.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
     192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
     ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20"
        .split_whitespace()
        .map(|range| range.parse().expect("these are CIDR ranges"))
        .collect()
});

#[derive(Debug, thiserror::Error)]
#[error("{0} is not a public address: add its range to OUTBOXD_ALLOW_NETWORKS to allow it")]
pub(super) struct Forbidden(IpAddr);

#[derive(Clone, Default)]
pub struct AddressGuard {
    allowed: Arc<[IpNet]>,
}

impl AddressGuard {
    pub fn new(allowed: &[IpNet]) -> Self {
        Self { allowed: allowed.into() }
    }

    fn check(&self, address: IpAddr) -> Result<(), Forbidden> {
        let address = match address.to_canonical() {
            // NAT64 carries an IPv4 address in its last 32 bits.
            IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
                Ipv4Addr::from(v6.to_bits() as u32).into()
            }
            address => address,
        };
        let within = |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&address));
        if within(&self.allowed) || !within(&NOT_PUBLIC) { Ok(()) } else { Err(Forbidden(address)) }
    }

    /// For a URL that spells out its address, which no resolver ever sees.
    pub(super) fn check_literal(&self, url: &Url) -> Result<(), Forbidden> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(address.into()),
            Some(Host::Ipv6(address)) => self.check(address.into()),
            _ => Ok(()),
        }
    }
}

/// The addresses that are checked are the ones that are connected to, so a name cannot change in between.
impl Resolve for AddressGuard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let (allowed, forbidden): (Vec<_>, Vec<_>) =
                found.partition(|address| guard.check(address.ip()).is_ok());
            if let ([], [address, ..]) = (&*allowed, &*forbidden) {
                return Err(Forbidden(address.ip()).into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(allowed: &str, host: &str) -> bool {
        let guard = AddressGuard::new(&outboxd_shared::input::setting::networks(allowed).unwrap());
        guard.check_literal(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn addresses_that_are_not_public_are_refused_in_every_spelling() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.169.254
                     100.64.0.1 255.255.255.255 [::1] [::] [::ffff:127.0.0.1] [::127.0.0.1] [64:ff9b::a00:1]
                     [2002:7f00:1::] [fd00::1] [fe80::1] [ff02::1]";
        for host in hosts.split_whitespace() {
            assert!(!passes("", host), "{host}");
        }
    }

    #[test]
    fn public_and_allowed_addresses_pass() {
        for host in [
            "8.8.8.8",
            "172.32.0.1",
            "[2606:4700::1]",
            "[64:ff9b::808:808]",
            "10.1.2.3",
            "[::ffff:10.1.2.3]",
        ] {
            assert!(passes("10.1.0.0/16", host), "{host}");
        }
        assert!(!passes("10.1.0.0/16", "10.2.0.1"));
    }
}
