//! A webhook receiver that notes every request and answers as told.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio_rustls::TlsAcceptor;

use crate::client::text;
use crate::listener::{Listener, Stream, until_closed};
use crate::reply::Reply;
use crate::tls::Authority;
use crate::wait::eventually;

/// Answers 200 unless told otherwise.
pub struct Receiver {
    listener: Listener,
    scheme: &'static str,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
    /// Which connection carried it, from 0.
    pub connection: usize,
    pub at: Instant,
    /// `started` and `ended` come from one counter, so they show which requests overlapped.
    pub started: u64,
    /// Set just before the answer is written, or when the sender gives up.
    pub ended: Option<u64>,
    /// What it was answered, if anything.
    pub status: Option<u16>,
}

struct State {
    requests: Vec<Request>,
    clock: u64,
    queued: VecDeque<Reply>,
    script: Box<dyn FnMut(&Request) -> Reply + Send>,
}

impl Receiver {
    pub async fn start() -> Self {
        Self::listen(None)
    }

    pub async fn start_https(authority: &Authority) -> Self {
        Self::listen(Some(authority.acceptor.clone()))
    }

    fn listen(tls: Option<TlsAcceptor>) -> Self {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let script = Box::new(|_: &Request| Reply::ok());
        let state = State { requests: Vec::new(), clock: 0, queued: VecDeque::new(), script };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        let listener = Listener::start(move |stream, connection| {
            let (tls, state) = (tls.clone(), shared.clone());
            async move {
                match tls {
                    Some(tls) => converse(tls.accept(stream).await?, connection, &state).await,
                    None => converse(stream, connection, &state).await,
                }
            }
        });
        Self { listener, scheme, state }
    }

    /// `http://127.0.0.1:PORT/hook`. Any other path is served too.
    pub fn url(&self) -> String {
        format!("{}://{}/hook", self.scheme, self.listener.address)
    }

    pub fn port(&self) -> u16 {
        self.listener.address.port()
    }

    /// Queues a reply for one request. Queued replies go before the script.
    pub fn next(&self, reply: Reply) {
        self.state.lock().unwrap().queued.push_back(reply);
    }

    pub fn always(&self, reply: Reply) {
        self.script(move |_| reply.clone());
    }

    pub fn script(&self, script: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.state.lock().unwrap().script = Box::new(script);
    }

    /// In the order of their arrival, answered or not.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn count(&self) -> usize {
        self.state.lock().unwrap().requests.len()
    }

    /// Waits until at least `count` requests have arrived, and returns all.
    pub async fn wait_for(&self, count: usize) -> Vec<Request> {
        eventually(&format!("{count} requests arrive"), async || self.count() >= count).await;
        self.requests()
    }

    /// How many connections were ever accepted.
    pub fn connections(&self) -> usize {
        self.listener.connections()
    }

    /// Closes every connection, and refuses new ones until [`Receiver::restart`].
    pub async fn stop(&mut self) {
        self.listener.stop().await;
    }

    pub fn restart(&mut self) {
        self.listener.resume();
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }

    /// The `webhook-id` header.
    pub fn id(&self) -> &str {
        self.header("webhook-id").expect("no webhook-id")
    }

    pub fn event_type(&self) -> String {
        text(&self.json()["type"]).to_owned()
    }

    /// Judged by the Standard Webhooks reference library.
    pub fn is_signed_with(&self, secret: &str) -> bool {
        let verifier = standardwebhooks::Webhook::new(secret).unwrap();
        verifier.verify(self.body.as_bytes(), &self.headers).is_ok()
    }

    pub fn overlaps(&self, other: &Request) -> bool {
        let before = |a: &Request, b: &Request| a.ended.is_some_and(|ended| ended < b.started);
        !before(self, other) && !before(other, self)
    }
}

/// Notes a request's end however its handling ends, by [`Receiver::stop`] too.
struct Handling<'a> {
    state: &'a Mutex<State>,
    index: usize,
    status: Option<u16>,
}

impl<'a> Handling<'a> {
    fn begin(shared: &'a Mutex<State>, mut request: Request) -> (Self, Reply) {
        let mut state = shared.lock().unwrap();
        state.clock += 1;
        request.started = state.clock;
        let reply = state.queued.pop_front().unwrap_or_else(|| (state.script)(&request));
        state.requests.push(request);
        (Self { state: shared, index: state.requests.len() - 1, status: None }, reply)
    }
}

impl Drop for Handling<'_> {
    fn drop(&mut self) {
        let Ok(mut state) = self.state.lock() else { return };
        state.clock += 1;
        state.requests[self.index].ended = Some(state.clock);
        state.requests[self.index].status = self.status;
    }
}

async fn converse(stream: impl Stream, connection: usize, state: &Mutex<State>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let request = read_request(&mut stream, connection).await?;
        let (mut handling, reply) = Handling::begin(state, request);
        tokio::select! {
            biased;
            () = reply.due() => handling.status = reply.status,
            () = until_closed(&mut stream) => return Ok(()),
        }
        drop(handling);
        let Some(status) = reply.status else { return Ok(()) };
        reply.write(status, &mut stream).await?;
        if reply.then_close {
            return Ok(());
        }
    }
}

async fn read_request(
    stream: &mut BufReader<impl Stream>,
    connection: usize,
) -> io::Result<Request> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut words = head.split(' ').map(str::to_owned);
    let (method, path) = (words.next().unwrap(), words.next().unwrap());
    let fields = head.lines().skip(1).filter_map(|line| line.split_once(':'));
    let headers: HeaderMap = fields
        .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.trim().parse().unwrap()))
        .collect();
    let length =
        headers.get("content-length").map(|value| value.to_str().unwrap().parse().unwrap());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).await?;
    let body = String::from_utf8(body).map_err(io::Error::other)?;
    let at = Instant::now();
    Ok(Request {
        method,
        path,
        headers,
        body,
        connection,
        at,
        started: 0,
        ended: None,
        status: None,
    })
}
