//! An SMTP server that notes every message and answers as told.

use std::io;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use crate::listener::{Listener, Stream, until_closed};
use crate::mail::Mail;
use crate::tls::Authority;
use crate::wait::eventually;

/// Offers `AUTH PLAIN`, and takes any login and any message unless told otherwise.
pub struct SmtpServer {
    listener: Listener,
    url_ends: (&'static str, &'static str),
    state: Arc<Mutex<State>>,
}

pub enum Security<'a> {
    Plain,
    StartTls(&'a Authority),
    Tls(&'a Authority),
}

/// The points of a conversation at which the server speaks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    Greeting,
    Hello,
    StartTls,
    Auth,
    From,
    To,
    Data,
    /// After the message's final dot.
    Message,
    /// NOOP, RSET and QUIT.
    Other,
}

#[derive(Debug, Clone, Copy)]
pub enum Answer {
    Usual,
    /// A reply such as `"550 no such user"`.
    Say(&'static str),
    /// Nothing more on this connection, which stays open.
    Silence,
    HangUp,
}

type Script = Box<dyn FnMut(Step, &str) -> Answer + Send>;

struct State {
    mails: Vec<Mail>,
    commands: Vec<String>,
    queued: Vec<(Step, Answer)>,
    script: Script,
}

impl SmtpServer {
    pub async fn start(security: Security<'_>) -> Self {
        let (url_ends, tls, implicit) = match security {
            Security::Plain => (("smtp", ""), None, false),
            Security::StartTls(ca) => (("smtp", "?tls=required"), Some(ca.acceptor.clone()), false),
            Security::Tls(ca) => (("smtps", ""), Some(ca.acceptor.clone()), true),
        };
        let script = Box::new(|_, _: &str| Answer::Usual);
        let state = State { mails: Vec::new(), commands: Vec::new(), queued: Vec::new(), script };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        let listener = Listener::start(move |stream, connection| {
            Session::new(stream, connection, tls.clone(), shared.clone()).run(implicit)
        });
        Self { listener, url_ends, state }
    }

    /// For `OUTBOXD_SMTP_URL`.
    pub fn url(&self) -> String {
        let (scheme, query) = self.url_ends;
        format!("{scheme}://{}{query}", self.listener.address)
    }

    pub fn url_with_login(&self, user: &str, password: &str) -> String {
        self.url().replace("://", &format!("://{user}:{password}@"))
    }

    pub fn port(&self) -> u16 {
        self.listener.address.port()
    }

    /// Queues an answer for the next time that `step` comes. Queued answers go before the script.
    pub fn next(&self, step: Step, answer: Answer) {
        self.state.lock().unwrap().queued.push((step, answer));
    }

    /// The script gets the step and the client's line, or the whole message.
    pub fn script(&self, script: impl FnMut(Step, &str) -> Answer + Send + 'static) {
        self.state.lock().unwrap().script = Box::new(script);
    }

    /// Every message that arrived whole, accepted or not.
    pub fn mails(&self) -> Vec<Mail> {
        self.state.lock().unwrap().mails.clone()
    }

    /// Waits until at least `count` messages have arrived, and returns all.
    pub async fn wait_for(&self, count: usize) -> Vec<Mail> {
        eventually(&format!("{count} messages arrive"), async || self.mails().len() >= count).await;
        self.mails()
    }

    /// Every command line that was received.
    pub fn commands(&self) -> Vec<String> {
        self.state.lock().unwrap().commands.clone()
    }

    /// How many connections were ever accepted.
    pub fn connections(&self) -> usize {
        self.listener.connections()
    }

    /// Closes every connection, and refuses new ones until [`SmtpServer::restart`].
    pub async fn stop(&mut self) {
        self.listener.stop().await;
    }

    pub fn restart(&mut self) {
        self.listener.resume();
    }
}

struct Session {
    stream: BufReader<Box<dyn Stream>>,
    /// Taken when the connection is encrypted.
    tls: Option<TlsAcceptor>,
    mail: Mail,
    state: Arc<Mutex<State>>,
}

impl Session {
    fn new(
        tcp: TcpStream,
        connection: usize,
        tls: Option<TlsAcceptor>,
        state: Arc<Mutex<State>>,
    ) -> Self {
        let mail = Mail { connection, ..Mail::default() };
        Self { stream: BufReader::new(Box::new(tcp)), tls, mail, state }
    }

    async fn run(mut self, implicit_tls: bool) -> io::Result<()> {
        if implicit_tls {
            self = self.encrypted().await?;
        }
        self.answer(Step::Greeting, "", "220 localhost ESMTP").await?;
        loop {
            let line = self.read_line().await?.trim_end().to_owned();
            self.state.lock().unwrap().commands.push(line.clone());
            let address = line.split(['<', '>']).nth(1).unwrap_or_default().to_owned();
            match line.split(' ').next().unwrap_or_default().to_uppercase().as_str() {
                "EHLO" => {
                    let tls = if self.tls.is_some() { "250-STARTTLS\r\n" } else { "" };
                    let offer = format!(
                        "250-localhost\r\n{tls}250-8BITMIME\r\n250-SMTPUTF8\r\n250 AUTH PLAIN"
                    );
                    self.answer(Step::Hello, &line, &offer).await?;
                }
                "STARTTLS" if self.tls.is_some() => {
                    if self.answer(Step::StartTls, &line, "220 go ahead").await? {
                        self = self.encrypted().await?;
                    }
                }
                "AUTH" => {
                    let welcome = self.answer(Step::Auth, &line, "235 welcome").await?;
                    self.mail.login = plain_login(&line).filter(|_| welcome);
                }
                "MAIL" => {
                    (self.mail.from, self.mail.to) = (address, Vec::new());
                    self.answer(Step::From, &line, "250 ok").await?;
                }
                "RCPT" => {
                    let known = self.answer(Step::To, &line, "250 ok").await?;
                    self.mail.to.extend(known.then_some(address));
                }
                "DATA" => {
                    if self.answer(Step::Data, &line, "354 go ahead").await? {
                        self.take_message().await?;
                    }
                }
                "NOOP" | "RSET" => _ = self.answer(Step::Other, &line, "250 ok").await?,
                "QUIT" => return self.answer(Step::Other, &line, "221 bye").await.map(drop),
                _ => _ = self.answer(Step::Other, &line, "502 not implemented").await?,
            }
        }
    }

    async fn encrypted(mut self) -> io::Result<Self> {
        let stream = self.tls.take().unwrap().accept(self.stream.into_inner()).await?;
        self.stream = BufReader::new(Box::new(stream));
        self.mail.encrypted = true;
        Ok(self)
    }

    async fn take_message(&mut self) -> io::Result<()> {
        let mut data = String::new();
        loop {
            match self.read_line().await?.as_str() {
                ".\r\n" => break,
                line => data += line.strip_prefix('.').unwrap_or(line),
            }
        }
        let answer = self.choose(Step::Message, &data);
        let mail = Mail { data, accepted: answer.is_positive(), ..self.mail.clone() };
        self.state.lock().unwrap().mails.push(mail);
        self.give(answer, "250 queued").await
    }

    /// Returns whether the answer lets the client go on.
    async fn answer(&mut self, step: Step, line: &str, usual: &str) -> io::Result<bool> {
        let answer = self.choose(step, line);
        self.give(answer, usual).await?;
        Ok(answer.is_positive())
    }

    fn choose(&self, step: Step, line: &str) -> Answer {
        let mut state = self.state.lock().unwrap();
        match state.queued.iter().position(|(at, _)| *at == step) {
            Some(index) => state.queued.remove(index).1,
            None => (state.script)(step, line),
        }
    }

    async fn give(&mut self, answer: Answer, usual: &str) -> io::Result<()> {
        let reply = match answer {
            Answer::Usual => usual,
            Answer::Say(reply) => reply,
            Answer::Silence => {
                until_closed(&mut self.stream).await;
                return Err(io::ErrorKind::TimedOut.into());
            }
            Answer::HangUp => return Err(io::ErrorKind::ConnectionAborted.into()),
        };
        self.stream.write_all(format!("{reply}\r\n").as_bytes()).await?;
        self.stream.flush().await
    }

    async fn read_line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        match self.stream.read_line(&mut line).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(line),
        }
    }
}

impl Answer {
    fn is_positive(self) -> bool {
        match self {
            Self::Usual => true,
            Self::Say(reply) => reply.starts_with(['2', '3']),
            Self::Silence | Self::HangUp => false,
        }
    }
}

fn plain_login(line: &str) -> Option<(String, String)> {
    let decoded = BASE64_STANDARD.decode(line.strip_prefix("AUTH PLAIN ")?).ok()?;
    let decoded = String::from_utf8(decoded).ok()?;
    let mut fields = decoded.split('\0').skip(1).map(str::to_owned);
    fields.next().zip(fields.next())
}
