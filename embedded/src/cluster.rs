//! PostgreSQL's own folder: creating it, and reading what the server notes in it.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::server::{Server, complaint};

#[derive(Clone)]
pub(crate) struct Cluster(PathBuf);

/// What `postmaster.pid` says. The server that wrote it may be gone.
pub(crate) struct Postmaster {
    pub pid: i32,
    pub port: u16,
    pub socket_dir: PathBuf,
    pub ready: bool,
}

impl Cluster {
    pub(crate) fn in_folder(data_dir: &Path) -> Self {
        Self(data_dir.join("postgres"))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn pid_file(&self) -> PathBuf {
        self.0.join("postmaster.pid")
    }

    /// The major version that wrote the cluster, or `None` if there is no cluster yet.
    pub(crate) fn major_version(&self) -> Result<Option<u32>> {
        let file = self.0.join("PG_VERSION");
        let unreadable = || format!("cannot read {}", file.display());
        match fs::read_to_string(&file) {
            Ok(version) => Ok(Some(version.trim().parse().with_context(unreadable)?)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(unreadable),
        }
    }

    pub(crate) fn postmaster(&self) -> Option<Postmaster> {
        let text = fs::read_to_string(self.pid_file()).ok()?;
        let line = |number: usize| text.lines().nth(number - 1).map(str::trim);
        Some(Postmaster {
            pid: line(1)?.parse().ok().filter(|pid| *pid > 0)?,
            port: line(4)?.parse().ok()?,
            socket_dir: line(5)?.into(),
            ready: line(8) == Some("ready"),
        })
    }
}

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

const DRAFT_PREFIX: &str = "postgres.unfinished.";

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
