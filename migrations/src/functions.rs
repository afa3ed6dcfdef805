//! Each file is a `CREATE OR REPLACE`, which keeps the function's owner and grants, and lets programs go on
//! publishing meanwhile. It cannot change a signature: for that, or to remove a function, a migration drops
//! the old one.
//!
//! A function's comment is its stamp: the release that installed it, and a digest of both its file and what
//! PostgreSQL holds. The stamp stops matching when either of those changes.

use semver::Version;
use sqlx::postgres::types::Oid;
use sqlx::{AssertSqlSafe, FromRow, PgConnection};

use crate::Fit;

/// Each function's name, and its file.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/functions.rs"));
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// A function that has the name of one of the files. It may be someone else's, with other arguments.
#[derive(FromRow)]
struct Installed {
    oid: Oid,
    name: String,
    signature: String,
    has_our_body: bool,
    digest: String,
    stamp: Option<String>,
}

impl Installed {
    async fn all(connection: &mut PgConnection) -> sqlx::Result<Vec<Self>> {
        let (names, files): (Vec<_>, Vec<_>) = FILES.iter().copied().unzip();
        let installed = sqlx::query_as(
            "SELECT p.oid, name, p.oid::regprocedure::text AS signature,
                    strpos(file, '$$' || prosrc || '$$') > 0 AS has_our_body, obj_description(p.oid, 'pg_proc') AS stamp,
                    encode(sha256(convert_to(concat(file, prosrc, proconfig, prosecdef), 'UTF8')), 'hex') AS digest
             FROM unnest($1::text[], $2::text[]) ours(name, file)
             JOIN pg_catalog.pg_proc p ON proname = name::name AND pronamespace = 'outbox'::regnamespace",
        );
        installed.bind(names).bind(files).fetch_all(connection).await
    }

    fn is_current(&self) -> bool {
        self.stamp.as_ref().is_some_and(|stamp| stamp.ends_with(&self.digest))
    }

    fn release(&self) -> Option<Version> {
        self.stamp.as_ref()?.strip_prefix("outboxd ")?.split(' ').next()?.parse().ok()
    }
}

pub async fn fit(connection: &mut PgConnection) -> sqlx::Result<Fit> {
    let installed = Installed::all(connection).await?;
    let is_current = |name| installed.iter().any(|one| one.name == name && one.is_current());
    Ok(if FILES.iter().all(|(name, _)| is_current(*name)) {
        Fit::Current
    } else if installed.iter().any(|one| one.release() > RELEASE.parse().ok()) {
        Fit::Newer
    } else {
        Fit::OtherFunctions
    })
}

/// To be called inside a transaction.
pub async fn apply(connection: &mut PgConnection) -> sqlx::Result<()> {
    let before: Vec<_> = Installed::all(connection).await?.iter().map(|one| one.oid).collect();
    // With this off, a function may call one whose file comes later.
    let mut script = String::from("SET LOCAL check_function_bodies = off;\n");
    script.extend(FILES.iter().map(|(_, file)| *file));
    sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *connection).await?;

    let mut script = String::new();
    for Installed { oid, signature, has_our_body, digest, .. } in Installed::all(connection).await?
    {
        if has_our_body {
            script += &format!("COMMENT ON FUNCTION {signature} IS 'outboxd {RELEASE} {digest}';");
        }
        // Everyone may call a new function, unless this is said.
        if !before.contains(&oid) {
            script += &format!("REVOKE ALL ON FUNCTION {signature} FROM PUBLIC;");
        }
    }
    sqlx::raw_sql(AssertSqlSafe(script)).execute(connection).await.map(drop)
}
