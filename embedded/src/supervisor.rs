//! Starts the server again when it dies.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::server::{Server, Shutdown};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A thread and not a task, so that the server may outlive the runtime that started it.
pub(crate) struct Supervisor {
    stop: Sender<Shutdown>,
    thread: JoinHandle<Result<()>>,
}

impl Supervisor {
    pub(crate) fn start(server: Server) -> Result<Self> {
        let mut running = server.launch()?;
        let (stop, stopping) = mpsc::channel();
        let thread = thread::spawn(move || {
            loop {
                match stopping.recv_timeout(CHECK_INTERVAL) {
                    Ok(mode) => return running.stop(mode),
                    Err(RecvTimeoutError::Disconnected) => return running.stop(Shutdown::Fast),
                    Err(RecvTimeoutError::Timeout) if running.has_exited() => {
                        tracing::warn!("the embedded PostgreSQL died; starting it again");
                        match server.launch() {
                            Ok(again) => running = again,
                            Err(error) => tracing::error!("{error:#}"),
                        }
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                }
            }
        });
        Ok(Self { stop, thread })
    }

    pub(crate) fn stop(self, mode: Shutdown) -> Result<()> {
        self.stop.send(mode)?;
        self.thread.join().map_err(|_| anyhow!("PostgreSQL's supervisor panicked"))?
    }
}
