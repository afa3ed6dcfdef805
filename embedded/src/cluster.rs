//! PostgreSQL's own folder, and what the server notes in it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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
