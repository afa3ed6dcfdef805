//! Removes temporary folders once nobody uses them, even if this process is killed.

use std::io::{self, PipeWriter};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::account::Account;

/// A shell that reads a pipe to its end, which comes when every holder of the other end is gone.
pub(crate) struct Janitor {
    shell: Child,
    in_use: Arc<PipeWriter>,
}

impl Janitor {
    pub(crate) fn start(folders: &[PathBuf]) -> Result<Self> {
        const SCRIPT: &str = r#"trap '' HUP INT TERM; cat; rm -rf -- "$@""#;
        let (reader, writer) = io::pipe()?;
        let mut shell = Account::Own.command("/bin/sh");
        shell.args(["-c", SCRIPT, "outboxd-janitor"]).args(folders);
        shell.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { shell: shell.spawn().context("cannot run /bin/sh")?, in_use: Arc::new(writer) })
    }

    /// The folders stay while this, or a process that has it as standard output, lives.
    pub(crate) fn in_use(&self) -> Arc<PipeWriter> {
        Arc::clone(&self.in_use)
    }

    /// Waits until the folders are gone.
    pub(crate) fn finish(mut self) -> Result<()> {
        drop(self.in_use);
        ensure!(self.shell.wait()?.success(), "cannot remove PostgreSQL's temporary folder");
        Ok(())
    }
}
