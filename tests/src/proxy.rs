//! A link to PostgreSQL that breaks on request.

use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::broadcast;
use url::Url;

use crate::database::Database;
use crate::listener::Listener;
use crate::wait::eventually;

/// Give its [`DatabaseProxy::url`] to a process as `DATABASE_URL`.
pub struct DatabaseProxy {
    listener: Listener,
    url: Url,
    shared: Arc<Shared>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// Both ends see the connection close.
    Cut,
    /// The connection carries nothing more, not even either end's closing of it.
    Stall,
}

struct Shared {
    faults: broadcast::Sender<Fault>,
    for_new_connections: Mutex<Option<Fault>>,
    trap: Mutex<Option<Trap>>,
}

struct Trap {
    text: String,
    fault: Fault,
    server_gets_it: bool,
}

impl DatabaseProxy {
    pub async fn start(database: &Database) -> Self {
        let mut url = Url::parse(database.tcp_url()).unwrap();
        let server_port = url.port().unwrap();
        let shared = Arc::new(Shared {
            faults: broadcast::Sender::new(16),
            for_new_connections: Mutex::default(),
            trap: Mutex::default(),
        });
        let state = shared.clone();
        let listener = Listener::start(move |client, _| relay(client, server_port, state.clone()));
        url.set_port(Some(listener.address.port())).unwrap();
        Self { listener, url, shared }
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// How many connections were ever accepted.
    pub fn connections(&self) -> usize {
        self.listener.connections()
    }

    /// Breaks the open connections for good. New ones work.
    pub fn break_open_connections(&self, fault: Fault) {
        self.shared.faults.send(fault).ok();
    }

    /// Breaks the open connections for good, and each new one until [`DatabaseProxy::end_outage`].
    pub fn begin_outage(&self, fault: Fault) {
        *self.shared.for_new_connections.lock().unwrap() = Some(fault);
        self.break_open_connections(fault);
    }

    pub fn end_outage(&self) {
        *self.shared.for_new_connections.lock().unwrap() = None;
    }

    /// Breaks the next connection that sends `text`, such as `COMMIT`, before the server gets it.
    /// A prepared statement's text is sent only once per connection; its values are sent each time.
    pub fn break_before(&self, text: &str, fault: Fault) {
        self.set_trap(text, fault, false);
    }

    /// Like [`DatabaseProxy::break_before`], but the server acts on it and only its reply is lost.
    pub fn break_after(&self, text: &str, fault: Fault) {
        self.set_trap(text, fault, true);
    }

    /// Waits until the text of `break_before` or `break_after` has come by.
    pub async fn wait_for_break(&self) {
        let sprung = async || self.shared.trap.lock().unwrap().is_none();
        eventually("the awaited text is sent to the database", sprung).await;
    }

    fn set_trap(&self, text: &str, fault: Fault, server_gets_it: bool) {
        *self.shared.trap.lock().unwrap() = Some(Trap { text: text.into(), fault, server_gets_it });
    }
}

async fn relay(mut client: TcpStream, server_port: u16, shared: Arc<Shared>) -> io::Result<()> {
    let mut faults = shared.faults.subscribe();
    let outage = *shared.for_new_connections.lock().unwrap();
    let mut server = None;
    let mut fault = match outage {
        Some(fault) => fault,
        None => {
            let server = server.insert(TcpStream::connect(("127.0.0.1", server_port)).await?);
            server.set_nodelay(true)?;
            tokio::select! {
                biased;
                fault = faults.recv() => fault.unwrap_or(Fault::Cut),
                fault = carry(&mut client, server, &shared) => fault?,
            }
        }
    };
    while fault == Fault::Stall {
        fault = faults.recv().await.unwrap_or(Fault::Cut);
    }
    Ok(())
}

/// Copies both ways until one end closes or the trap springs.
async fn carry(
    client: &mut TcpStream,
    server: &mut TcpStream,
    shared: &Shared,
) -> io::Result<Fault> {
    let (mut from_client, mut to_client) = client.split();
    let (mut from_server, mut to_server) = server.split();
    let upstream = async {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            let length = from_client.read(&mut buffer).await?;
            let sent = &buffer[..length];
            let holds = |text: &str| sent.windows(text.len()).any(|bytes| bytes == text.as_bytes());
            let trap = shared.trap.lock().unwrap().take_if(|trap| holds(&trap.text));
            if length == 0 || trap.is_some() {
                return io::Result::Ok(trap.map(|trap| (trap, sent.to_vec())));
            }
            to_server.write_all(sent).await?;
        }
    };
    let sprung = tokio::select! {
        sprung = upstream => sprung?,
        _ = tokio::io::copy(&mut from_server, &mut to_client) => None,
    };
    let Some((trap, sent)) = sprung else { return Ok(Fault::Cut) };
    if trap.server_gets_it {
        to_server.write_all(&sent).await?;
        from_server.read_u8().await?;
    }
    Ok(trap.fault)
}
