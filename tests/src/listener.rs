//! The loopback port behind each scripted peer.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

/// A connection, with or without TLS.
pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

type Conversation = Pin<Box<dyn Future<Output = io::Result<()>> + Send>>;

pub(crate) struct Listener {
    pub address: SocketAddr,
    converse: Arc<dyn Fn(TcpStream, usize) -> Conversation + Send + Sync>,
    accepted: Arc<AtomicUsize>,
    accepting: Option<JoinHandle<()>>,
    /// Bound but not listening: refuses connections, and keeps other tests off the port.
    parked: Option<TcpSocket>,
}

impl Listener {
    /// `converse` gets each connection and its number, from 0.
    pub(crate) fn start<F>(converse: impl Fn(TcpStream, usize) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        let socket = bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let mut listener = Self {
            address: socket.local_addr().unwrap(),
            converse: Arc::new(move |stream, number| Box::pin(converse(stream, number))),
            accepted: Arc::default(),
            accepting: None,
            parked: Some(socket),
        };
        listener.resume();
        listener
    }

    pub(crate) fn connections(&self) -> usize {
        self.accepted.load(Ordering::SeqCst)
    }

    /// Closes every connection and refuses new ones.
    pub(crate) async fn stop(&mut self) {
        let Some(accepting) = self.accepting.take() else { return };
        accepting.abort();
        accepting.await.ok();
        // A child that another test is just spawning holds a copy of the socket for a moment.
        let rebind = async || bind(self.address).ok();
        self.parked = Some(crate::eventually_some("the port is free", rebind).await);
    }

    pub(crate) fn resume(&mut self) {
        let Some(socket) = self.parked.take() else { return };
        let listener = socket.listen(4096).unwrap();
        let (converse, accepted) = (self.converse.clone(), self.accepted.clone());
        self.accepting = Some(tokio::spawn(async move {
            let mut conversations = JoinSet::new();
            loop {
                let Ok((stream, _)) = listener.accept().await else { continue };
                stream.set_nodelay(true).ok();
                conversations.spawn(converse(stream, accepted.fetch_add(1, Ordering::SeqCst)));
                while conversations.try_join_next().is_some() {}
            }
        }));
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some(accepting) = &self.accepting {
            accepting.abort();
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}

/// Says nothing until the peer gives up.
pub(crate) async fn until_closed(stream: &mut (impl AsyncRead + Unpin)) {
    tokio::io::copy(stream, &mut tokio::io::sink()).await.ok();
}
