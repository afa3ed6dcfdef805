//! The hosts that an address lists.

use std::fmt;
use std::net::IpAddr;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::parameters::Parameters;

const DEFAULT_PORT: u16 = 5432;
const SYSTEM_SOCKETS: &str = "/var/run/postgresql";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Host {
    /// A name, an IP address, or the folder of a Unix socket. It is empty if only `hostaddr` was given.
    pub name: String,
    /// Where to connect, in place of looking the name up.
    pub ip: Option<IpAddr>,
    pub port: u16,
}

impl Host {
    pub(super) fn list(parameters: &Parameters) -> Result<Vec<Self>> {
        let list = |name| parameters.get(name).map_or(vec![], |list| list.split(',').collect());
        let (names, ips, ports) = (list("host"), list("hostaddr"), list("port"));
        let count = names.len().max(ips.len()).max(1);
        ensure!(
            [0, count].contains(&names.len()) && [0, count].contains(&ips.len()),
            "give one hostaddr for each host"
        );
        ensure!([0, 1, count].contains(&ports.len()), "give one port, or one for each host");
        let host = |index: usize| {
            let item = |list: &[&str]| {
                let item = list.get(index).or(list.first());
                item.filter(|item| !item.is_empty()).map(|item| item.to_string())
            };
            let port = item(&ports).map_or(Ok(DEFAULT_PORT), |port| port.trim().parse());
            let port = port.ok().filter(|port| *port > 0).context(
                "a port must be a number from 1 to 65535 (in a URL's password, write / as %2F)",
            )?;
            let ip = item(&ips).map(|ip| ip.parse()).transpose();
            let ip = ip.ok().context("hostaddr must be an IP address")?;
            let name = item(&names).or_else(|| ip.is_none().then(|| default_name(port).into()));
            Ok(Self { name: name.unwrap_or_default(), ip, port })
        };
        (0..count).map(host).collect()
    }

    /// The folder of its Unix socket, if it is reached by one. `@` starts a name outside the file system.
    pub fn socket_folder(&self) -> Option<String> {
        match self.name.split_at_checked(1).filter(|_| self.ip.is_none())? {
            ("/", _) => Some(self.name.clone()),
            ("@", name) => Some(format!("\0{name}")),
            _ => None,
        }
    }

    /// What stands for it in `~/.pgpass`.
    pub(super) fn name_in_password_file(&self) -> String {
        match self.ip {
            Some(ip) if self.name.is_empty() => ip.to_string(),
            _ if self.name == default_sockets() => "localhost".into(),
            _ => self.name.clone(),
        }
    }
}

/// libpq has this built in: Linux distributions choose the first, and PostgreSQL itself the second.
fn default_sockets() -> &'static str {
    if Path::new(SYSTEM_SOCKETS).is_dir() { SYSTEM_SOCKETS } else { "/tmp" }
}

fn default_name(port: u16) -> &'static str {
    let folder = default_sockets();
    if Path::new(&socket_in(folder, port)).exists() { folder } else { "localhost" }
}

pub fn socket_in(folder: &str, port: u16) -> String {
    format!("{folder}/.s.PGSQL.{port}")
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.ip {
            Some(ip) if self.name.is_empty() => ip.to_string(),
            _ => self.name.clone(),
        };
        match self.socket_folder() {
            Some(_) => write!(formatter, "{name}"),
            None if name.contains(':') => write!(formatter, "[{name}]:{}", self.port),
            None => write!(formatter, "{name}:{}", self.port),
        }
    }
}
