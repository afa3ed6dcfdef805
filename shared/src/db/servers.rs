//! Finding the primary among the servers that an address lists. Each new connection looks again, which is
//! how a process follows a failover.

use std::collections::HashMap;
use std::io;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection, Row};
use tokio::net::lookup_host;
use tokio::time::timeout;

use super::DEADLINE;
use super::address::{Address, Host};
use super::failure::Failure;
use super::route::{Place, Route};
use crate::{Error, Result};

/// The longest wait for a server while there are others to try, so that the next has time before the deadline.
const WHILE_OTHERS_WAIT: Duration = Duration::from_secs(3);

pub struct Servers {
    pub address: Address,
    /// When each was last away. Those are tried last, so that a silent one delays one connection and not all.
    last_away: Mutex<HashMap<(Place, u16), Instant>>,
}

impl Servers {
    pub fn new(address: Address) -> Self {
        Self { address, last_away: Mutex::default() }
    }

    /// A new connection, and the route that it took.
    pub async fn find(&self) -> Result<(PgConnection, Route<'_>)> {
        let (places, mut causes) = self.places().await;
        let (count, has_choice) = (places.len(), places.len() > 1 || self.address.hosts.len() > 1);
        for (index, (host, place)) in places.into_iter().enumerate() {
            let attempt = self.connect(host, &place, has_choice || self.address.wants_primary);
            let failure = match within(self.patience(index + 1 < count), attempt).await {
                Ok(found) => return Ok(found),
                Err(failure) => failure,
            };
            causes.push((host, failure.to_string()));
            if !matches!(failure, Failure::Away(_)) {
                break;
            }
            self.last_away.lock().unwrap().insert((place, host.port), Instant::now());
        }
        let mut causes: Vec<_> =
            causes.iter().map(|(host, cause)| format!("{host} ({cause})")).collect();
        causes.dedup();
        Err(Error::NoConnection(causes.join(" or ").into()))
    }

    /// The places to try, in order, and why some hosts have none.
    async fn places(&self) -> (Vec<(&Host, Place)>, Vec<(&Host, String)>) {
        let hosts = &self.address.hosts;
        let patience = self.patience(hosts.len() > 1);
        let found = join_all(hosts.iter().map(|host| within(patience, look_up(host)))).await;
        let (mut places, mut causes) = (Vec::new(), Vec::new());
        for (host, found) in hosts.iter().zip(found) {
            match found {
                Ok(found) => places.extend(found.into_iter().map(|place| (host, place))),
                Err(failure) => causes.push((host, failure.to_string())),
            }
        }
        let key = |(host, place): &(&Host, Place)| (place.clone(), host.port);
        let mut last_away = self.last_away.lock().unwrap();
        last_away.retain(|known, _| places.iter().any(|place| key(place) == *known));
        places.sort_by_key(|place| last_away.get(&key(place)).copied());
        (places, causes)
    }

    fn patience(&self, others_wait: bool) -> Duration {
        let patience = self.address.connect_timeout.unwrap_or(DEADLINE);
        if others_wait { patience.min(WHILE_OTHERS_WAIT) } else { patience }
    }

    async fn connect<'a>(
        &'a self,
        host: &'a Host,
        place: &Place,
        must_be_primary: bool,
    ) -> Result<(PgConnection, Route<'a>), Failure> {
        let connect = |options| async move { PgConnection::connect_with(&options).await };
        let (transport, fallback) = self.address.tls.transports(host);
        let mut route = Route { address: &self.address, host, place: place.clone(), transport };
        let mut connection = match (route.open(connect).await, fallback) {
            (Err(first @ (Failure::Rejected(_) | Failure::NoTls)), Some(transport)) => {
                route.transport = transport;
                route.open(connect).await.map_err(|second| first.followed_by(second))?
            }
            (opened, _) => opened?,
        };
        if must_be_primary && is_read_only(&mut connection).await? {
            connection.close().await.ok();
            return Err(Failure::Away("it is a read-only standby, or takes no writes".into()));
        }
        Ok((connection, route))
    }
}

async fn look_up(host: &Host) -> Result<Vec<Place>, Failure> {
    Ok(match (host.socket_folder(), host.ip) {
        (Some(folder), _) => vec![Place::SocketIn(folder)],
        (_, Some(ip)) => vec![Place::Tcp((ip, host.port).into())],
        _ => lookup_host((&*host.name, host.port)).await?.map(Place::Tcp).collect(),
    })
}

/// As plain text: behind a pooler, a prepared statement could meet another client's of the same name.
async fn is_read_only(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let row = sqlx::raw_sql("SHOW transaction_read_only").fetch_one(connection).await?;
    Ok(row.try_get::<&str, _>(0)? == "on")
}

async fn within<T>(
    patience: Duration,
    step: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let late = || io::Error::other(format!("no answer in {} s", patience.as_secs()));
    timeout(patience, step).await.map_err(|_| late())?
}
