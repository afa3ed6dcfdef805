use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use ipnet::IpNet;
use outboxd_shared::input::setting;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "API")]
pub struct ApiSettings {
    /// Where the API and the console listen
    #[arg(long, env = "OUTBOXD_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = setting::address)]
    pub listen: SocketAddr,

    /// Origins whose pages may call the API, comma-separated, or *
    #[arg(long, env = "OUTBOXD_CORS_ORIGINS", value_name = "ORIGINS", default_value = "", hide_default_value = true, value_parser = origins)]
    pub cors_origins: std::vec::Vec<String>,

    /// CIDR ranges whose X-Forwarded-For is believed, comma-separated, or none
    #[arg(long, env = "OUTBOXD_TRUSTED_PROXIES", value_name = "RANGES", default_value = "127.0.0.1,::1", value_parser = proxies)]
    pub trusted_proxies: std::vec::Vec<IpNet>,

    /// Storefront orders a minute for each client address, in each API process
    #[arg(long, env = "OUTBOXD_STOREFRONT_RATE", value_name = "ORDERS", default_value = "60")]
    pub storefront_rate: NonZeroU32,

    /// Units in one storefront order
    #[arg(long, env = "OUTBOXD_STOREFRONT_MAX_UNITS", value_name = "UNITS", default_value = "100")]
    pub storefront_max_units: NonZeroU32,

    /// An unconfirmed storefront order is cancelled after this
    #[arg(long, env = "OUTBOXD_RESERVATION_TTL", value_name = "DURATION", default_value = "1h", value_parser = setting::duration)]
    pub reservation_ttl: Duration,

    /// Threads that serve HTTP, each with up to 12 database connections [default: 1, or 2 with four cores]
    #[arg(long, env = "OUTBOXD_API_THREADS", value_name = "COUNT")]
    pub api_threads: Option<NonZeroUsize>,
}

impl ApiSettings {
    /// One thread feeds PostgreSQL as fast as it can write, and fewer threads make larger batches.
    pub(crate) fn threads(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.api_threads.map_or((cores / 2).clamp(1, 2), usize::from)
    }
}

fn proxies(text: &str) -> Result<Vec<IpNet>, String> {
    if text.trim().eq_ignore_ascii_case("none") { Ok(Vec::new()) } else { setting::networks(text) }
}

/// In the spelling that browsers send.
fn origins(text: &str) -> Result<Vec<String>, String> {
    let origin = |item: &str| match url::Url::parse(item) {
        _ if item == "*" => Ok(item.to_owned()),
        Ok(url) if url.has_host() && url.path().len() <= 1 && !item.contains('*') => {
            Ok(format!("{}://{}", url.scheme(), url.authority()))
        }
        _ => Err(format!("{item} is not an origin such as https://shop.example.com")),
    };
    setting::list(text).map(origin).collect()
}
