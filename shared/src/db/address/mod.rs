//! What `DATABASE_URL` asks for. It means what it means to psql, and what cannot be done is refused.

mod host;
mod parameters;
mod password_file;
mod syntax;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{User, geteuid};

pub use host::{Host, socket_in};
pub use parameters::{Environment, Parameters};

use super::login::Demands;
use super::tls::Tls;
use parameters::{KEEPALIVES, OTHER_LOGINS};

pub struct Address {
    pub hosts: Vec<Host>,
    pub user: String,
    pub database: String,
    password: Option<String>,
    password_file: Option<PathBuf>,
    pub application_name: String,
    /// Settings for the server, such as `-c jit=off`.
    pub options: Option<String>,
    pub connect_timeout: Option<Duration>,
    /// Whether `target_session_attrs` rules out a standby, even if it is the only server.
    pub wants_primary: bool,
    /// The account that must be running a server on a Unix socket.
    pub peer: Option<String>,
    pub tls: Tls,
    pub login: Demands,
}

impl Address {
    pub fn read(text: &str, environment: Environment) -> Result<Self> {
        let parameters = Parameters::read(text, environment)?;
        refuse_the_impossible(&parameters)?;
        let user = match parameters.owned("user") {
            Some(user) => user,
            None => User::from_uid(geteuid()).ok().flatten().context("it names no user")?.name,
        };
        let application_name = ["application_name", "fallback_application_name"]
            .into_iter()
            .find_map(|name| parameters.get(name));
        let seconds = parameters.number("connect_timeout")?.filter(|seconds| *seconds > 0);
        let password_file = parameters.get("passfile").map(PathBuf::from);
        Ok(Self {
            hosts: Host::list(&parameters)?,
            database: parameters.owned("dbname").unwrap_or_else(|| user.clone()),
            user,
            password: parameters.owned("password"),
            password_file: password_file.or_else(|| parameters.in_home(".pgpass")),
            application_name: application_name.unwrap_or("outboxd").into(),
            options: parameters.owned("options"),
            connect_timeout: seconds.map(|seconds| Duration::from_secs(seconds as u64)),
            wants_primary: wants_primary(&parameters)?,
            peer: parameters.owned("requirepeer"),
            tls: Tls::read(&parameters)?,
            login: Demands::read(&parameters)?,
        })
    }

    /// The file is read each time, so that a changed password needs no restart.
    pub fn password(&self, host: &Host) -> Option<String> {
        self.password.clone().or_else(|| {
            let (name, port) = (host.name_in_password_file(), host.port.to_string());
            let wanted = [&*name, &port, &self.database, &self.user];
            password_file::look_up(self.password_file.as_ref()?, wanted)
        })
    }
}

fn wants_primary(parameters: &Parameters) -> Result<bool> {
    let kinds = ["any", "read-write", "primary", "read-only", "standby", "prefer-standby"];
    match parameters.choice("target_session_attrs", &kinds)? {
        None | Some("any") => Ok(false),
        Some("read-write" | "primary") => Ok(true),
        Some(kind) => bail!(
            "target_session_attrs={kind} asks for a server that takes no writes: use target_session_attrs=read-write"
        ),
    }
}

fn refuse_the_impossible(parameters: &Parameters) -> Result<()> {
    ensure!(
        parameters.choice("gssencmode", &["disable", "prefer", "require"])? != Some("require"),
        "outboxd has no GSSAPI encryption: in place of gssencmode=require, use gssencmode=disable with sslmode=verify-full"
    );
    if let Some(name) = OTHER_LOGINS.iter().find(|name| parameters.get(name).is_some()) {
        bail!("outboxd logs in with a password or a certificate: remove {name}");
    }
    ensure!(
        matches!(parameters.get("replication"), None | Some("0" | "false" | "no" | "off")),
        "outboxd needs an ordinary connection: remove replication"
    );
    ensure!(
        matches!(parameters.get("min_protocol_version"), None | Some("3.0")),
        "outboxd speaks version 3.0 of the protocol: use min_protocol_version=3.0"
    );
    // These change nothing here, but a mistake in one is still a mistake.
    parameters.choice("load_balance_hosts", &["disable", "random"])?;
    parameters.choice("max_protocol_version", &["3.0", "3.2", "latest"])?;
    KEEPALIVES.iter().try_for_each(|name| parameters.number(name).map(drop))
}
