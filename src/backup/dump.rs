use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use outboxd_migrations::Fit;
use percent_encoding::percent_decode_str;
use tokio::process::Command;
use url::Url;

use super::{OWN_SCHEMAS, require_success};
use crate::schema;
use outboxd_shared::db::Database;

/// Writes one consistent snapshot, while everything keeps running. The schema may be of any release, since
/// the moment before an upgrade is when a backup matters most.
pub async fn dump(pg_dump: &Path, url: &str, archive: File) -> Result<()> {
    let fit = schema::fit(&Database::from_url(url)?).await?;
    ensure!(fit != Fit::Missing, "the database has no outboxd schema");
    let (url, password) = for_libpq(url)?;
    let mut command = Command::new(pg_dump);
    command.args(["--format=custom", "--no-password", "--exclude-table-data=outbox.workers"]);
    command.args(OWN_SCHEMAS).arg(format!("--dbname={url}"));
    // Anyone on the machine can read a command line.
    command.envs(password.map(|password| ("PGPASSWORD", password)));
    command.stdin(Stdio::null()).stdout(archive).stderr(Stdio::piped()).kill_on_drop(true);
    let child = command.spawn().context("cannot run pg_dump")?;
    require_success("pg_dump", child.wait_with_output().await?)
}

/// The URL without its password and with sqlx's parameters as libpq spells them, and the password.
fn for_libpq(url: &str) -> Result<(Url, Option<String>)> {
    let mut url = Url::parse(url.trim())?;
    let mut password = url
        .password()
        .map(|password| percent_decode_str(password).decode_utf8_lossy().into_owned());
    let mut kept = url::form_urlencoded::Serializer::new(String::new());
    for (name, value) in url.query_pairs() {
        let name = match &*name {
            "password" => {
                password = Some(value.into_owned());
                continue;
            }
            "ssl-mode" => "sslmode",
            "ssl-root-cert" | "ssl-ca" => "sslrootcert",
            "ssl-cert" => "sslcert",
            "ssl-key" => "sslkey",
            name @ ("host" | "hostaddr" | "port" | "dbname" | "user" | "options" | "sslmode"
            | "sslrootcert" | "sslcert" | "sslkey") => name,
            _ => continue,
        };
        kept.append_pair(name, &value);
    }
    // libpq does not read + as a space.
    let query = kept.finish().replace('+', "%20");
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
    // This fails only for a URL with no host, which can have no password.
    _ = url.set_password(None);
    Ok((url, password))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_leaves_the_url_wherever_it_was() {
        for given in ["postgres://me:p%40ss@db/shop", "postgres://me@db/shop?password=p%40ss"] {
            let (url, password) = for_libpq(given).unwrap();
            assert_eq!(
                (url.as_str(), password.as_deref()),
                ("postgres://me@db/shop", Some("p@ss"))
            );
        }
    }

    #[test]
    fn parameters_are_spelled_for_libpq() {
        let given = "postgres://db/shop?ssl-mode=verify-full&ssl-ca=a+b&statement-cache-capacity=9";
        let (url, _) = for_libpq(given).unwrap();
        assert_eq!(url.query(), Some("sslmode=verify-full&sslrootcert=a%20b"));
    }
}
