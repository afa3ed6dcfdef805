//! What a long-running process needs from the operating system.

use anyhow::bail;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Returns the token that the first SIGTERM or SIGINT cancels. A second one ends the process at once.
pub fn prepare() -> anyhow::Result<CancellationToken> {
    // The usual soft limit of 1024 sockets would let a few hanging destinations starve the rest.
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    if let Err(error) = setrlimit(Resource::RLIMIT_NOFILE, hard, hard) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }

    let mut signals = StopSignals::listen()?;
    let shutdown = CancellationToken::new();
    let cancel = shutdown.clone();
    tokio::spawn(async move {
        signals.next().await;
        tracing::info!("finishing the work under way; signal again to stop at once");
        cancel.cancel();
        signals.next().await;
        std::process::exit(1);
    });
    Ok(shutdown)
}

/// Drops `work` on SIGTERM or SIGINT, so that it cleans up and the command can say how far it got.
pub async fn unless_interrupted<T>(
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let mut signals = StopSignals::listen()?;
    tokio::select! {
        biased;
        () = signals.next() => bail!("interrupted"),
        done = work => done,
    }
}

struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl StopSignals {
    fn listen() -> std::io::Result<Self> {
        let terminate = signal(SignalKind::terminate())?;
        Ok(Self { terminate, interrupt: signal(SignalKind::interrupt())? })
    }

    async fn next(&mut self) {
        tokio::select! { _ = self.terminate.recv() => {}, _ = self.interrupt.recv() => {} }
    }
}
