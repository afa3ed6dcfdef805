//! One run of the server, under a watchdog that stops it when this process goes.

use std::fs::{self, File, TryLockError};
use std::io::{PipeWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::account::Account;
use crate::cluster::Cluster;

const SETTINGS: [&str; 8] = [
    "fsync=on",
    "shared_buffers=256MB",
    "max_wal_size=4GB",
    "timezone=UTC",
    "log_timezone=UTC",
    "log_checkpoints=off",
    // Statements and error details quote customers' data.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
];
const POLL: Duration = Duration::from_millis(20);
const ORPHAN_PATIENCE: Duration = Duration::from_secs(60);
const LARGEST_KEPT_LOG: u64 = 8 << 20;

/// All that it takes to start the server, again if need be.
#[derive(Clone)]
pub(crate) struct Server {
    pub bin: PathBuf,
    pub account: Account,
    pub cluster: Cluster,
    pub log: PathBuf,
    pub socket_dir: PathBuf,
    pub tcp_port: Option<u16>,
    pub settings: Vec<String>,
    pub in_use: Arc<PipeWriter>,
}

#[derive(Clone, Copy)]
pub(crate) enum Shutdown {
    Fast,
    Immediate,
}

pub(crate) struct Running(Child);

impl Server {
    /// Without TCP, the port only names the socket.
    pub(crate) fn port(&self) -> u16 {
        self.tcp_port.unwrap_or(5432)
    }

    /// Returns when the server takes connections, however long its recovery lasts.
    pub(crate) fn launch(&self) -> Result<Running> {
        let mut running = self.spawn(self.take_over()?)?;
        while !self.cluster.postmaster().is_some_and(|postmaster| postmaster.ready) {
            if running.has_exited() {
                let log = String::from_utf8_lossy(&fs::read(&self.log)?).into_owned();
                bail!("PostgreSQL did not start: {} (see {})", complaint(&log), self.log.display());
            }
            sleep(POLL);
        }
        Ok(running)
    }

    fn spawn(&self, log: File) -> Result<Running> {
        let mut watchdog = self.account.command("/bin/sh");
        watchdog.args(["-c", include_str!("watchdog.sh"), "outboxd-watchdog"]);
        watchdog.arg(self.bin.join("postgres")).arg("-D").arg(self.cluster.path());
        watchdog.arg("-k").arg(&self.socket_dir).args(["-p", &self.port().to_string()]);
        watchdog.args(["-h", if self.tcp_port.is_some() { "127.0.0.1" } else { "" }]);
        for setting in SETTINGS.into_iter().chain(self.settings.iter().map(String::as_str)) {
            watchdog.args(["-c", setting]);
        }
        watchdog.stdin(Stdio::piped()).stdout(self.in_use.try_clone()?).stderr(log);
        Ok(Running(watchdog.spawn().context("cannot run /bin/sh")?))
    }

    /// Ends what is left of an earlier server, and returns the log, locked.
    ///
    /// Every process of a server inherits the log and so shares its lock. That tells whether any
    /// of them lives, which a process id, being reused, cannot.
    fn take_over(&self) -> Result<File> {
        let log = File::options().create(true).append(true).mode(0o600).open(&self.log);
        let log = log.with_context(|| format!("cannot open {}", self.log.display()))?;
        let started = Instant::now();
        let mut asked = false;
        while let Err(error) = log.try_lock() {
            if let TryLockError::Error(error) = error {
                return Err(error).context(format!("cannot lock {}", self.log.display()));
            }
            if !asked && let Some(orphan) = self.cluster.postmaster() {
                kill(Pid::from_raw(orphan.pid), Signal::SIGINT).ok();
                asked = true;
            }
            ensure!(
                started.elapsed() < ORPHAN_PATIENCE,
                "an earlier PostgreSQL still runs in {}: end its processes, then start again",
                self.cluster.path().display()
            );
            sleep(POLL);
        }
        // PostgreSQL would refuse to start if another process now has the id in these.
        fs::remove_file(self.cluster.pid_file()).ok();
        fs::remove_file(self.socket_dir.join(format!(".s.PGSQL.{}.lock", self.port()))).ok();
        if log.metadata()?.len() > LARGEST_KEPT_LOG {
            log.set_len(0)?;
        }
        Ok(log)
    }
}

impl Running {
    pub(crate) fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    pub(crate) fn stop(mut self, mode: Shutdown) -> Result<()> {
        let signal = match mode {
            Shutdown::Fast => "INT",
            Shutdown::Immediate => "QUIT",
        };
        if let Some(mut orders) = self.0.stdin.take() {
            // Fails only if the server has gone already.
            writeln!(orders, "{signal}").ok();
        }
        let status = self.0.wait()?;
        ensure!(status.success(), "PostgreSQL did not stop cleanly ({status})");
        Ok(())
    }
}

/// The line of a program's output that best says why it gave up.
pub(crate) fn complaint(output: &str) -> &str {
    let recent = || output.lines().rev().take(10);
    recent()
        .find_map(|line| {
            ["FATAL:", "PANIC:", "error:"].iter().find_map(|mark| line.split_once(mark))
        })
        .map(|(_, reason)| reason)
        .or_else(|| recent().next())
        .map_or("it gave no reason", str::trim)
}
