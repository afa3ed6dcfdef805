//! A private PostgreSQL server that lives exactly as long as the process that started it.
//!
//! A data folder holds `postgres/` (the cluster), `postgres.log`, `lock` and, if PostgreSQL is not installed, `downloads/`.

mod account;
mod cluster;
mod download;
mod folder;
mod initdb;
mod janitor;
mod programs;
mod server;
mod supervisor;

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;

use crate::account::Account;
use crate::cluster::Cluster;
use crate::janitor::Janitor;
use crate::server::{Server, Shutdown};
use crate::supervisor::Supervisor;

pub use crate::folder::default_data_dir;
pub use crate::programs::find_program;

/// How a throwaway server differs from the default one.
#[derive(Debug, Default)]
pub struct Options {
    /// Also listen on a free port of 127.0.0.1, with a password: see [`Postgres::tcp_url`].
    pub tcp: bool,
    /// Server settings, each as `name=value`.
    pub settings: Vec<String>,
}

/// A running server. It is restarted if it crashes, and stops when this value or its process goes.
pub struct Postgres {
    supervisor: Option<Supervisor>,
    server: Server,
    janitor: Janitor,
    tcp_url: Option<String>,
    _lock: File,
}

impl Postgres {
    /// Starts the server that lives in `data_dir`, creating it on first use.
    pub async fn start(data_dir: &Path) -> Result<Self> {
        Self::open(std::path::absolute(data_dir)?, false, Options::default()).await
    }

    /// Starts an empty server in a temporary folder, which goes with it.
    pub async fn throwaway() -> Result<Self> {
        Self::throwaway_with(Options::default()).await
    }

    /// [`Postgres::throwaway`], with a TCP port or other settings.
    pub async fn throwaway_with(options: Options) -> Result<Self> {
        Self::open(folder::temporary(&std::env::temp_dir())?, true, options).await
    }

    async fn open(data_dir: PathBuf, throwaway: bool, options: Options) -> Result<Self> {
        let cluster = Cluster::in_folder(&data_dir);
        let mut temporary = Vec::from_iter(throwaway.then(|| data_dir.clone()));
        let own_socket_dir = !folder::can_hold_socket(cluster.path());
        let mut socket_dir = cluster.path().to_owned();
        if own_socket_dir {
            // Not TMPDIR, which may be just as long.
            socket_dir = folder::temporary(Path::new("/tmp"))?;
            temporary.push(socket_dir.clone());
        }
        let janitor = Janitor::start(&temporary)?;

        let lock = folder::lock(&data_dir)?;
        let account = Account::for_cluster(cluster.path())?;
        account.open_way_to(&data_dir)?;
        if own_socket_dir {
            account.give(&socket_dir)?;
        }
        let bin = programs::server_folder(cluster.major_version()?, &account).await?;
        let tcp_port = options.tcp.then(free_port).transpose()?;
        let server = Server {
            bin,
            account,
            cluster,
            log: data_dir.join("postgres.log"),
            socket_dir,
            tcp_port,
            settings: options.settings,
            in_use: janitor.in_use(),
        };

        spawn_blocking(move || {
            let password = tcp_port.map(|_| initdb::random_password()).transpose()?;
            initdb::create_if_missing(&server, password.as_deref(), !throwaway)?;
            let tcp_url = tcp_port.zip(password).map(|(port, password)| {
                format!("postgres://postgres:{password}@127.0.0.1:{port}/postgres?sslmode=disable")
            });
            let supervisor = Some(Supervisor::start(server.clone())?);
            Ok(Self { supervisor, server, janitor, tcp_url, _lock: lock })
        })
        .await?
    }

    /// The superuser's URL over the private socket, for sqlx and libpq alike.
    pub fn url(&self) -> String {
        socket_url(&self.server.socket_dir, self.server.port())
    }

    /// The superuser's URL over loopback TCP, if [`Options::tcp`] was set.
    pub fn tcp_url(&self) -> Option<String> {
        self.tcp_url.clone()
    }

    /// Stops the server with no checkpoint, as a crash would, until [`Postgres::restart`].
    pub async fn crash(&mut self) -> Result<()> {
        self.shut_down(Shutdown::Immediate).await
    }

    /// Stops the server cleanly if it runs, and starts it again at the same addresses.
    pub async fn restart(&mut self) -> Result<()> {
        self.shut_down(Shutdown::Fast).await?;
        let server = self.server.clone();
        self.supervisor = Some(spawn_blocking(|| Supervisor::start(server)).await??);
        Ok(())
    }

    /// Stops the server cleanly, and removes a throwaway one's folder.
    pub async fn stop(mut self) -> Result<()> {
        self.shut_down(Shutdown::Fast).await?;
        drop(self.server);
        spawn_blocking(|| self.janitor.finish()).await?
    }

    async fn shut_down(&mut self, mode: Shutdown) -> Result<()> {
        let Some(supervisor) = self.supervisor.take() else { return Ok(()) };
        spawn_blocking(move || supervisor.stop(mode)).await?
    }
}

/// The URL of the server that another process runs in `data_dir`, if there is one.
pub fn running_url(data_dir: &Path) -> Option<String> {
    let postmaster = Cluster::in_folder(data_dir).postmaster()?;
    let socket = postmaster.socket_dir.join(format!(".s.PGSQL.{}", postmaster.port));
    // The file outlives a killed server; an answering socket does not.
    std::os::unix::net::UnixStream::connect(socket).ok()?;
    Some(socket_url(&postmaster.socket_dir, postmaster.port))
}

/// Needs no escaping: see [`folder::can_hold_socket`].
fn socket_url(socket_dir: &Path, port: u16) -> String {
    let host = socket_dir.display();
    format!("postgres://postgres@localhost:{port}/postgres?host={host}&sslmode=disable")
}

/// A free port below the range that the kernel hands out, so that nobody is given it between
/// now and the server's start, or while the server is down.
fn free_port() -> Result<u16> {
    use std::hash::{BuildHasher, RandomState};
    let first = 20_000 + (RandomState::new().hash_one(()) % 10_000) as u16;
    (first..32_000)
        .find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())
        .context("no free port on 127.0.0.1")
}
