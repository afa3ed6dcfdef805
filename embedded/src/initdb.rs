//! Creating the cluster.

use std::fs::{self, DirBuilder, File};
use std::io::{Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::server::{Server, complaint};

const DRAFT_PREFIX: &str = "postgres.unfinished.";

/// Builds the cluster aside and renames it, so that an interrupted first start leaves no half.
pub(crate) fn create_if_missing(server: &Server, password: Option<&str>, sync: bool) -> Result<()> {
    let cluster = server.cluster.path();
    if cluster.exists() {
        return Ok(());
    }
    let data_dir = cluster.parent().context("a cluster has a data folder")?;
    remove_unfinished(data_dir);
    let draft = data_dir.join(format!("{DRAFT_PREFIX}{}", std::process::id()));
    DirBuilder::new().mode(0o700).create(&draft)?;
    server.account.give(&draft)?;

    let mut initdb = server.account.command(server.bin.join("initdb"));
    initdb.arg("--pgdata").arg(&draft).stdout(server.in_use.try_clone()?);
    initdb.args(["--username=postgres", "--encoding=UTF8", "--locale=C", "--data-checksums"]);
    // The socket's folder is private, so reaching the socket is proof enough.
    initdb.arg("--auth-local=trust");
    initdb.args((!sync).then_some("--no-sync"));
    let mut password_file = NamedTempFile::new_in(data_dir)?;
    if let Some(password) = password {
        writeln!(password_file, "{password}")?;
        server.account.give(password_file.path())?;
        initdb.args(["--auth-host=password", "--pwfile"]).arg(password_file.path());
    } else {
        initdb.arg("--auth-host=reject");
    }
    let output = initdb.output().context("cannot run initdb")?;
    ensure!(
        output.status.success(),
        "cannot create the database in {}: {}",
        data_dir.display(),
        complaint(&String::from_utf8_lossy(&output.stderr))
    );
    fs::rename(draft, cluster)?;
    Ok(File::open(data_dir)?.sync_all()?)
}

/// Best effort: the initdb of a killed start may still be writing to its draft.
fn remove_unfinished(data_dir: &Path) {
    for entry in fs::read_dir(data_dir).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

pub(crate) fn random_password() -> Result<String> {
    let mut bytes = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
