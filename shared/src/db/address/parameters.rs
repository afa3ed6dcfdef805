//! libpq's connection parameters, and where their values come from: the address, then its service, then
//! the `PG*` variables.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::syntax;

/// Each parameter of libpq 18 that has a variable.
const WITH_VARIABLES: [(&str, &str); 35] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("client_encoding", "PGCLIENTENCODING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("gssdelegation", "PGGSSDELEGATION"),
    ("gssencmode", "PGGSSENCMODE"),
    ("gsslib", "PGGSSLIB"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("krbsrvname", "PGKRBSRVNAME"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("max_protocol_version", "PGMAXPROTOCOLVERSION"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("service", "PGSERVICE"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcompression", "PGSSLCOMPRESSION"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("user", "PGUSER"),
];

/// Accepted with no effect, since outboxd has deadlines of its own for a dead connection.
pub const KEEPALIVES: [&str; 5] = [
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "tcp_user_timeout",
];

/// Ways to log in that outboxd does not have.
pub const OTHER_LOGINS: [&str; 6] = [
    "oauth_client_id",
    "oauth_client_secret",
    "oauth_issuer",
    "oauth_scope",
    "scram_client_key",
    "scram_server_key",
];

const OTHERS: [&str; 4] =
    ["fallback_application_name", "replication", "sslkeylogfile", "sslpassword"];

/// What sqlx, Prisma and Supabase put in a URL that outboxd may have to share. None bears on safety.
const FOR_OTHER_CLIENTS: [&str; 8] = [
    "connection_limit",
    "pgbouncer",
    "pool_timeout",
    "schema",
    "socket_timeout",
    "statement-cache-capacity",
    "statement_cache_size",
    "supa",
];

pub fn is_parameter(name: &str) -> bool {
    let lists = [&KEEPALIVES[..], &OTHER_LOGINS, &OTHERS, &FOR_OTHER_CLIENTS];
    WITH_VARIABLES.iter().any(|(known, _)| *known == name) || lists.concat().contains(&name)
}

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Parameters {
    values: BTreeMap<String, String>,
    home: Option<PathBuf>,
}

impl Parameters {
    pub fn read(address: &str, environment: Environment) -> Result<Self> {
        let home = environment("HOME").map(PathBuf::from);
        let mut parameters = Self { values: BTreeMap::new(), home };
        for (name, value) in syntax::pairs(address)? {
            parameters.set(&name, value)?;
        }
        if let Some(service) = parameters.owned("service").or_else(|| environment("PGSERVICE")) {
            for (name, value) in parameters.service(&service, environment)? {
                ensure!(
                    is_parameter(&name),
                    "the service {service} has the unknown parameter {name}"
                );
                parameters.values.entry(name).or_insert(value);
            }
        }
        for (name, variable) in WITH_VARIABLES {
            if let Some(value) = environment(variable) {
                parameters.values.entry(name.into()).or_insert(value);
            }
        }
        if environment("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
            parameters.values.entry("sslmode".into()).or_insert("require".into());
        }
        Ok(parameters)
    }

    /// Also takes libpq's older spellings, and those of sqlx.
    fn set(&mut self, name: &str, value: String) -> Result<()> {
        let setting = name.strip_prefix("options[").and_then(|rest| rest.strip_suffix(']'));
        if let Some(setting) = setting {
            let escaped = format!("{setting}={value}").replace('\\', r"\\").replace(' ', r"\ ");
            *self.values.entry("options".into()).or_default() += &format!(" -c {escaped}");
            return Ok(());
        }
        let (name, value) = match name {
            "ssl" if value == "true" => ("sslmode", "require".into()),
            "requiressl" if value.starts_with('1') => ("sslmode", "require".into()),
            "requiressl" => ("sslmode", "prefer".into()),
            "ssl-mode" => ("sslmode", value),
            "ssl-root-cert" | "ssl-ca" => ("sslrootcert", value),
            "ssl-cert" => ("sslcert", value),
            "ssl-key" => ("sslkey", value),
            _ if is_parameter(name) => (name, value),
            _ => bail!("PostgreSQL has no connection parameter {name:?}: correct it, or remove it"),
        };
        self.values.insert(name.into(), value);
        Ok(())
    }

    /// The lines under `[name]` in the user's service file or, failing that, in the system's.
    fn service(&self, name: &str, environment: Environment) -> Result<Vec<(String, String)>> {
        let own = environment("PGSERVICEFILE").map(PathBuf::from);
        let own = own.or_else(|| self.in_home(".pg_service.conf"));
        let system = environment("PGSYSCONFDIR").unwrap_or("/etc/postgresql-common".into());
        for file in own.into_iter().chain([Path::new(&system).join("pg_service.conf")]) {
            let text = fs::read_to_string(&file).unwrap_or_default();
            let mut lines = text.lines().map(str::trim);
            if lines.any(|line| line.starts_with(&format!("[{name}]"))) {
                let section = lines.take_while(|line| !line.starts_with('['));
                let settings = section.filter(|line| !line.is_empty() && !line.starts_with('#'));
                let pairs = settings.map(|line| {
                    line.split_once('=').map(|(name, value)| (name.into(), value.into()))
                });
                return pairs.collect::<Option<_>>().with_context(|| {
                    format!("each line of [{name}] in {} must be NAME=VALUE", file.display())
                });
            }
        }
        bail!("the service {name} is not defined: name its file in PGSERVICEFILE")
    }

    /// An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        debug_assert!(is_parameter(name));
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn owned(&self, name: &str) -> Option<String> {
        self.get(name).map(str::to_owned)
    }

    /// The value, which must be one of these. An empty one is refused: it may be a lost `verify-full`.
    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Result<Option<&'static str>> {
        let Some(value) = self.values.get(name) else { return Ok(None) };
        let choice = choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(value));
        choice.map(Some).with_context(|| format!("{name} must be one of {}", choices.join(", ")))
    }

    pub fn number(&self, name: &str) -> Result<Option<i32>> {
        let number = self.get(name).map(|value| value.trim().parse()).transpose();
        number.ok().with_context(|| format!("{name} must be a whole number"))
    }

    pub fn in_home(&self, file: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(file))
    }
}
