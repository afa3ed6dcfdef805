//! What a [`crate::Receiver`] does with a request.

use std::io;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::sync::watch;
use tokio::time::sleep;

use crate::listener::Stream;

/// `Reply::status(503).header("Retry-After", "2")`, `Reply::ok().after(&gate)`
#[derive(Clone)]
#[must_use]
pub struct Reply {
    /// `None` closes the connection with no answer.
    pub(crate) status: Option<u16>,
    pub(crate) then_close: bool,
    headers: String,
    body: Body,
    delay: Duration,
    gate: Option<Gate>,
}

#[derive(Clone)]
enum Body {
    Whole(Vec<u8>),
    Endless { chunk: usize, pause: Duration },
}

/// Holds back replies until it is opened. It starts closed.
#[derive(Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }
}

impl Reply {
    pub fn ok() -> Self {
        Self::status(200)
    }

    pub fn status(status: u16) -> Self {
        Self {
            status: Some(status),
            then_close: false,
            headers: String::new(),
            body: Body::Whole(Vec::new()),
            delay: Duration::ZERO,
            gate: None,
        }
    }

    /// Never answers.
    pub fn hang() -> Self {
        Self::ok().after(&Gate::default())
    }

    /// Reads the request and closes the connection, as when keep-alive ends at the wrong moment.
    pub fn hang_up() -> Self {
        Self { status: None, ..Self::ok() }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Body::Whole(body.into()), ..self }
    }

    /// A body that never ends, as fast as it is read.
    pub fn endless(self) -> Self {
        Self { body: Body::Endless { chunk: 16 * 1024, pause: Duration::ZERO }, ..self }
    }

    /// A body that never ends, at ten bytes a second.
    pub fn trickle(self) -> Self {
        Self { body: Body::Endless { chunk: 1, pause: Duration::from_millis(100) }, ..self }
    }

    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn after(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Closes the connection after answering, without having announced it.
    pub fn then_close(self) -> Self {
        Self { then_close: true, ..self }
    }

    pub(crate) async fn due(&self) {
        if let Some(Gate(gate)) = &self.gate {
            gate.subscribe().wait_for(|open| *open).await.ok();
        }
        pause(self.delay).await;
    }

    pub(crate) async fn write(&self, status: u16, stream: &mut impl Stream) -> io::Result<()> {
        let head = format!("HTTP/1.1 {status} Scripted\r\n{}", self.headers);
        match &self.body {
            Body::Whole(body) => {
                let head = format!("{head}Content-Length: {}\r\n\r\n", body.len());
                stream.write_all(&[head.as_bytes(), body].concat()).await?;
                stream.flush().await
            }
            Body::Endless { chunk, pause: between } => {
                stream
                    .write_all(format!("{head}Transfer-Encoding: chunked\r\n\r\n").as_bytes())
                    .await?;
                let chunk = format!("{chunk:x}\r\n{}\r\n", "x".repeat(*chunk));
                loop {
                    stream.write_all(chunk.as_bytes()).await?;
                    stream.flush().await?;
                    pause(*between).await;
                }
            }
        }
    }
}

/// A sleep of zero would still wait for the timer's next tick.
async fn pause(duration: Duration) {
    if !duration.is_zero() {
        sleep(duration).await;
    }
}
