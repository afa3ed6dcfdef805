//! A connection that we open, secure and log in on, and that a client uses through a private Unix socket.
//!
//! sqlx takes no socket or TLS settings from outside. It trusts the system's authorities beside
//! `sslrootcert`, refuses certificates that psql takes, and cannot bind a login to its channel. `pg_dump`
//! uses a tunnel too, so that an address means the same to it, whatever its version.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use anyhow::Context;
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use super::address::socket_in;
use super::failure::Failure;
use super::login::{Login, Stream};

/// Only a part of the socket's name.
pub const PORT: u16 = 5432;
const CHUNK: usize = 64 * 1024;

/// The socket at which one client comes in.
pub struct Entrance {
    listener: UnixListener,
    pub folder: String,
    /// Keeps other users out. Without it, only this process is let in.
    private_folder: Option<TempDir>,
}

impl Entrance {
    /// On Linux this needs no file, so it works on a read-only file system.
    pub fn for_this_process() -> anyhow::Result<Self> {
        if cfg!(target_os = "linux") {
            Self::at(format!("\0outboxd-{}", uuid::Uuid::new_v4()), None)
        } else {
            Self::for_a_program()
        }
    }

    pub fn for_a_program() -> anyhow::Result<Self> {
        let mut private = tempfile::Builder::new();
        private.prefix("outboxd-").permissions(Permissions::from_mode(0o700));
        let within = |parent: std::path::PathBuf| {
            let folder = private.tempdir_in(parent)?;
            Self::at(folder.path().display().to_string(), Some(folder))
        };
        // TMPDIR may be too long for a socket's path.
        let entrance = within(std::env::temp_dir()).or_else(|_| within("/tmp".into()));
        entrance.context("TMPDIR must name a writable folder")
    }

    fn at(folder: String, private_folder: Option<TempDir>) -> anyhow::Result<Self> {
        let listener = UnixListener::bind(socket_in(&folder, PORT));
        Ok(Self {
            listener: listener.context("cannot open a Unix socket")?,
            folder,
            private_folder,
        })
    }

    /// Runs `client`, which is to connect to this entrance, and joins it to `server` once it is logged in.
    pub async fn join<T>(
        self,
        mut server: Box<dyn Stream>,
        login: Login<'_>,
        client: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        // It outlives a failed login, so that the cause is reported and not the client's lost connection.
        let mut visitor = None;
        let admit = async {
            login.run(visitor.insert(self.accept().await?), &mut server).await?;
            tokio::spawn(relay(visitor.take().expect("it has just logged in"), server));
            Ok::<_, Failure>(())
        };
        tokio::select! {
            Err(failure) = admit => Err(failure),
            result = client => Ok(result),
        }
    }

    async fn accept(self) -> io::Result<UnixStream> {
        loop {
            let (visitor, _) = self.listener.accept().await?;
            let is_us = || Some(visitor.peer_cred().ok()?.pid()? as u32 == std::process::id());
            if self.private_folder.is_some() || is_us() == Some(true) {
                return Ok(visitor);
            }
        }
    }
}

/// When either end closes, so does the other, with no wait for a server that may be gone.
async fn relay(mut client: UnixStream, server: Box<dyn Stream>) {
    let (from_client, to_client) = client.split();
    let (from_server, mut to_server) = tokio::io::split(server);
    tokio::select! {
        _ = copy(from_client, &mut to_server) => {}
        _ = copy(from_server, to_client) => {}
    }
    // Without TLS's own goodbye, the server logs an error.
    futures_util::FutureExt::now_or_never(to_server.shutdown());
}

async fn copy(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(CHUNK);
    while from.read_buf(&mut chunk).await? > 0 {
        to.write_all(&chunk).await?;
        to.flush().await?;
        chunk.clear();
    }
    Ok(())
}
