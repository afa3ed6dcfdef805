//! The limit on storefront orders, for each client address.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use actix_web::HttpRequest;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, Quota, RateLimiter};
use ipnet::IpNet;
use outboxd_shared::idempotency::Key;

use crate::client_address::{Doubt, Source};

const FORGET_EVERY: Duration = Duration::from_secs(60);

pub struct RateLimit {
    limiter: DefaultKeyedRateLimiter<IpAddr>,
    trusted_proxies: Vec<IpNet>,
    /// Requests admitted since the given time. Their repeats are free, since they can make no second order.
    admitted: Mutex<(HashSet<Option<Key>>, Instant)>,
    warnings: DefaultDirectRateLimiter,
}

impl RateLimit {
    pub fn new(per_minute: NonZeroU32, trusted_proxies: Vec<IpNet>) -> Self {
        Self {
            limiter: RateLimiter::keyed(Quota::per_minute(per_minute)),
            trusted_proxies,
            admitted: Mutex::new((HashSet::new(), Instant::now())),
            warnings: RateLimiter::direct(Quota::per_minute(NonZeroU32::MIN)),
        }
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
        let source = Source::of(request, &self.trusted_proxies);
        let room = self.limiter.check_key(&subscriber(source.client));
        self.warn_of_shared_limit(&source, room.is_err());
        room.map_err(|refusal| refusal.wait_time_from(self.limiter.clock().now()))?;
        admitted.insert(key);
        Ok(())
    }

    fn warn_of_shared_limit(&self, Source { client, doubt }: &Source, is_refused: bool) {
        // Until an order is refused, the others may as well be a customer's own proxy, or a developer's browser.
        let advice = match (doubt, is_refused) {
            (Some(Doubt::UntrustedProxy { is_peer: true }), _)
            | (Some(Doubt::UntrustedProxy { .. }), true) => "add it to OUTBOXD_TRUSTED_PROXIES",
            (Some(Doubt::SilentProxy), true) => "have it set X-Forwarded-For",
            _ => return,
        };
        if self.warnings.check().is_ok() {
            tracing::warn!(
                "all orders that come through {client} share one rate limit: if that is your proxy, {advice}"
            );
        }
    }
}

/// One IPv6 subscriber has a whole /64.
fn subscriber(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_ipv6_subscriber_counts_once() {
        let subscriber = |address: &str| super::subscriber(address.parse().unwrap());
        assert_eq!(subscriber("2001:db8:1:2:aaaa::1"), subscriber("2001:db8:1:2:bbbb::2"));
    }
}
