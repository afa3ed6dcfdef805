//! One way to one server, and opening a connection along it.

use std::io;
use std::net::SocketAddr;
use std::process::Output;

use anyhow::{Context, anyhow};
use nix::unistd::User;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::net::{TcpSocket, UnixStream};
use tokio::process::Command;

use super::address::{Address, Host, socket_in};
use super::failure::Failure;
use super::login::{Login, Stream};
use super::tls::Transport;
use super::tunnel::{self, Entrance};

/// One of the places that a host stands for. A name may have several.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    Tcp(SocketAddr),
    SocketIn(String),
}

pub struct Route<'a> {
    pub address: &'a Address,
    pub host: &'a Host,
    pub place: Place,
    pub transport: Transport,
}

impl Route<'_> {
    /// Gives `connect` the options that lead sqlx to the server: straight, or through a tunnel.
    pub async fn open<T, F: Future<Output = sqlx::Result<T>>>(
        &self,
        connect: impl FnOnce(PgConnectOptions) -> F,
    ) -> Result<T, Failure> {
        let (options, password) = (self.options()?, self.address.password(self.host));
        let password = password.as_deref().unwrap_or_default();
        // sqlx also refuses many passwords that are not ASCII.
        let sqlx_can_do_it = self.transport == Transport::Plain
            && self.address.login.are_none()
            && self.address.peer.is_none()
            && password.is_ascii();
        if sqlx_can_do_it {
            let options = match &self.place {
                Place::Tcp(at) => options.hostaddr(at.ip()).port(at.port()),
                Place::SocketIn(folder) => options.socket(folder).port(self.host.port),
            };
            return Ok(connect(options.password(password)).await?);
        }
        let ((server, login), entrance) = (self.dial().await?, Entrance::for_this_process()?);
        let client = connect(options.socket(&entrance.folder).port(tunnel::PORT));
        Ok(entrance.join(server, login, client).await??)
    }

    /// Runs one of PostgreSQL's client programs, which may connect once. It never learns the password.
    pub async fn run(&self, mut program: Command) -> Result<Output, Failure> {
        let ((server, login), entrance) = (self.dial().await?, Entrance::for_a_program()?);
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"PG") {
                program.env_remove(name);
            }
        }
        program.env("PGHOST", &entrance.folder).env("PGPORT", tunnel::PORT.to_string());
        program.env("PGUSER", &self.address.user).env("PGDATABASE", &self.address.database);
        program.envs(self.address.options.as_ref().map(|options| ("PGOPTIONS", options)));
        let child = program.kill_on_drop(true).spawn()?;
        Ok(entrance.join(server, login, child.wait_with_output()).await??)
    }

    /// Everything but the place and the password.
    fn options(&self) -> sqlx::Result<PgConnectOptions> {
        // Only a URL can pass on `options` whole. Its password keeps sqlx from reading ~/.pgpass again.
        let mut url = "postgres://localhost?password=".to_owned();
        if let Some(options) = &self.address.options {
            url += &format!("&options={}", utf8_percent_encode(options, NON_ALPHANUMERIC));
        }
        let options = url.parse::<PgConnectOptions>()?.ssl_mode(PgSslMode::Disable);
        let options = options.username(&self.address.user).database(&self.address.database);
        let options = options.application_name(&self.address.application_name);
        Ok(options.extra_float_digits(None).disable_statement_logging())
    }

    async fn dial(&self) -> Result<(Box<dyn Stream>, Login<'_>), Failure> {
        let (server, binding): (Box<dyn Stream>, _) = match &self.place {
            Place::SocketIn(folder) => {
                let stream = UnixStream::connect(socket_in(folder, self.host.port)).await?;
                self.check_peer(&stream)?;
                (Box::new(stream), None)
            }
            Place::Tcp(at) if self.transport == Transport::Plain => {
                (Box::new(tcp_socket(at)?.connect(*at).await?), None)
            }
            Place::Tcp(at) => {
                let stream = tcp_socket(at)?.connect(*at).await?;
                let (stream, binding) = self.address.tls.start(stream, self.host).await?;
                (Box::new(stream), binding)
            }
        };
        let Address { login: demands, user, .. } = self.address;
        Ok((server, Login { demands, user, password: self.address.password(self.host), binding }))
    }

    fn check_peer(&self, stream: &UnixStream) -> anyhow::Result<()> {
        let Some(wanted) = &self.address.peer else { return Ok(()) };
        let peer = User::from_uid(stream.peer_cred()?.uid().into())?;
        match peer.context("requirepeer is set, and the server's account has no name")?.name {
            name if name == *wanted => Ok(()),
            name => Err(anyhow!("the server runs as {name}, against requirepeer={wanted}")),
        }
    }
}

fn tcp_socket(to: &SocketAddr) -> io::Result<TcpSocket> {
    let socket = if to.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_nodelay(true)?;
    socket.set_keepalive(true)?;
    Ok(socket)
}
