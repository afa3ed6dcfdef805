//! The limit on storefront orders, for each client address.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use actix_web::HttpRequest;
use actix_web::http::header::X_FORWARDED_FOR;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use ipnet::IpNet;
use outboxd_shared::idempotency::Key;

const FORGET_EVERY: Duration = Duration::from_secs(60);

pub struct RateLimit {
    limiter: DefaultKeyedRateLimiter<IpAddr>,
    trusted_proxies: Vec<IpNet>,
    /// Requests admitted since the given time. Their repeats are free, since they can make no second order.
    admitted: Mutex<(HashSet<Option<Key>>, Instant)>,
}

impl RateLimit {
    pub fn new(per_minute: NonZeroU32, trusted_proxies: Vec<IpNet>) -> Self {
        let limiter = RateLimiter::keyed(Quota::per_minute(per_minute));
        Self { limiter, trusted_proxies, admitted: Mutex::new((HashSet::new(), Instant::now())) }
    }

    /// Counts an order, or says how long until there is room for it.
    pub fn admit(&self, request: &HttpRequest, key: Option<Key>) -> Result<(), Duration> {
        let (admitted, since) = &mut *self.admitted.lock().expect("nothing here panics");
        if since.elapsed() > FORGET_EVERY {
            (*admitted, *since) = (HashSet::new(), Instant::now());
            self.limiter.retain_recent();
        }
        if admitted.contains(&key) {
            return Ok(());
        }
        let peer = request.peer_addr().map_or(Ipv6Addr::UNSPECIFIED.into(), |peer| peer.ip());
        let hops = request
            .headers()
            .get_all(X_FORWARDED_FOR)
            .flat_map(|header| header.to_str().unwrap_or("?").split(','));
        let client = client(peer, &hops.collect::<Vec<_>>(), &self.trusted_proxies);
        self.limiter
            .check_key(&client)
            .map_err(|refusal| refusal.wait_time_from(self.limiter.clock().now()))?;
        admitted.insert(key);
        Ok(())
    }
}

/// The nearest hop that is not a trusted proxy: anything before it was written by the client. One IPv6
/// subscriber has a whole /64.
fn client(peer: IpAddr, forwarded_for: &[&str], trusted: &[IpNet]) -> IpAddr {
    let parse =
        |hop: &str| hop.parse().ok().or_else(|| hop.parse::<SocketAddr>().ok().map(|hop| hop.ip()));
    let mut client = peer.to_canonical();
    for hop in forwarded_for.iter().rev() {
        match parse(hop.trim()) {
            Some(hop) if trusted.iter().any(|range| range.contains(&client)) => {
                client = hop.to_canonical()
            }
            _ => break,
        }
    }
    match client {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client_of(peer: &str, forwarded_for: &[&str]) -> String {
        client(peer.parse().unwrap(), forwarded_for, &["10.0.0.0/8".parse().unwrap()]).to_string()
    }

    #[test]
    fn only_hops_written_by_trusted_proxies_are_believed() {
        assert_eq!(client_of("192.0.2.1", &["198.51.100.7"]), "192.0.2.1");
        assert_eq!(
            client_of("10.0.0.1", &["203.0.113.9", " 198.51.100.7:4711", "10.0.0.2"]),
            "198.51.100.7"
        );
        assert_eq!(client_of("10.0.0.1", &["203.0.113.9", "junk"]), "10.0.0.1");
    }

    #[test]
    fn an_ipv6_subscriber_counts_once() {
        assert_eq!(client_of("2001:db8:1:2:aaaa::1", &[]), client_of("2001:db8:1:2:bbbb::2", &[]));
    }
}
