//! What a long-running process needs from the operating system.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Returns the token that the first SIGTERM or SIGINT cancels. A second one ends the process at once.
pub fn prepare() -> anyhow::Result<CancellationToken> {
    // The usual soft limit of 1024 sockets would let a few hanging destinations starve the rest.
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    if let Err(error) = setrlimit(Resource::RLIMIT_NOFILE, hard, hard) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }

    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let shutdown = CancellationToken::new();
    let cancel = shutdown.clone();
    tokio::spawn(async move {
        let mut next =
            async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
        next().await;
        tracing::info!("finishing the work under way; signal again to stop at once");
        cancel.cancel();
        next().await;
        std::process::exit(1);
    });
    Ok(shutdown)
}
