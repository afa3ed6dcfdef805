//! Starting renderers, and asking them. One is started when none is idle, and ends when this process does.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use nix::sys::signal::Signal::{SIGABRT, SIGBUS, SIGKILL, SIGSEGV};
use serde::de::DeserializeOwned;

use super::Texts;
use super::child::{ARGUMENT, OUT_OF_MEMORY, OUT_OF_TIME, PANICKED, Request};
use super::engine::TOO_MUCH_WORK;

/// A renderer limits its own work, so one that is silent this long has been frozen.
const SILENCE: Duration = Duration::from_secs(20);

static IDLE: Mutex<Vec<Renderer>> = Mutex::new(Vec::new());

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// A stored template does not parse, so no event can be rendered until it is mended.
    #[error("a stored template is not valid: {0}")]
    Syntax(String),
    /// The fault of the template, or of the event.
    #[error("{0}")]
    Template(String),
    /// The fault of this machine.
    #[error("{0}")]
    Renderer(String),
}

/// Answers for the first of the events, and for as many more as were quick to render.
pub(super) fn render(
    sources: &Texts,
    events: &[&str],
) -> Result<Vec<Result<Texts, String>>, Failure> {
    let events = events.iter().map(|&event| event.into()).collect();
    let request = Request::Render { sources: Cow::Borrowed(sources), events };
    ask::<Result<_, String>>(&request)?.map_err(Failure::Syntax)
}

pub(super) fn check(field: &str, source: &str) -> Result<Vec<String>, Failure> {
    let request = Request::Check { field: field.into(), source: source.into() };
    ask::<Result<_, String>>(&request)?.map_err(Failure::Template)
}

fn ask<Answer: DeserializeOwned>(request: &Request) -> Result<Answer, Failure> {
    let mut line = serde_json::to_vec(request).expect("a request has string keys");
    line.push(b'\n');
    let idle = IDLE.lock().unwrap().pop();
    match idle.map(|renderer| renderer.ask(&line)) {
        Some(Ok(answer)) => return Ok(answer),
        Some(Err(Ended::With(status))) if status.code() == Some(OUT_OF_TIME) => {
            return Err(Ended::With(status).into());
        }
        // A used one may have died while idle, or of memory that earlier templates left behind.
        _ => {}
    }
    Ok(Renderer::start().map_err(Ended::Unusable)?.ask(&line)?)
}

struct Renderer {
    process: Child,
    socket: BufReader<UnixStream>,
}

enum Ended {
    With(ExitStatus),
    Unusable(io::Error),
}

impl Renderer {
    fn start() -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(SILENCE))?;
        ours.set_write_timeout(Some(SILENCE))?;
        let process = Command::new(this_program()?)
            .arg0("outboxd")
            .arg(ARGUMENT)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            // A panic's message may quote the event.
            .stderr(Stdio::null())
            // Ctrl-C is for the parent, which still has work to finish.
            .process_group(0)
            .spawn()?;
        Ok(Self { process, socket: BufReader::new(ours) })
    }

    /// A renderer that answers becomes idle.
    fn ask<Answer: DeserializeOwned>(mut self, request: &[u8]) -> Result<Answer, Ended> {
        let mut line = String::new();
        let sent = self.socket.get_mut().write_all(request);
        match sent.and_then(|()| self.socket.read_line(&mut line)) {
            Ok(_) if line.ends_with('\n') => {
                let answer = serde_json::from_str(&line).map_err(|e| Ended::Unusable(e.into()))?;
                IDLE.lock().unwrap().push(self);
                Ok(answer)
            }
            Err(error) if !is_hang_up(&error) => Err(Ended::Unusable(error)),
            _ => Err(self.process.wait().map_or_else(Ended::Unusable, Ended::With)),
        }
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset)
}

/// Linux's link still leads to the running version after an upgrade has replaced the file.
fn this_program() -> io::Result<PathBuf> {
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { std::env::current_exe() }
}

impl From<Ended> for Failure {
    fn from(ended: Ended) -> Self {
        let status = match ended {
            Ended::With(status) => status,
            Ended::Unusable(error) => {
                return Self::Renderer(format!(
                    "cannot run a process to render templates: {error}"
                ));
            }
        };
        // A refused allocation, a full stack, or the kernel's answer to a lack of memory.
        let overflowed = [SIGABRT, SIGBUS, SIGSEGV, SIGKILL]
            .iter()
            .any(|&signal| status.signal() == Some(signal as i32));
        let too_much = |what| Self::Template(format!("the template {TOO_MUCH_WORK}: {what}"));
        match status.code() {
            Some(OUT_OF_TIME) => too_much("it ran out of time"),
            Some(OUT_OF_MEMORY) => too_much("it ran out of memory"),
            None if overflowed => too_much("it ran out of memory"),
            Some(PANICKED) => Self::Template("the template engine failed on these values".into()),
            _ => Self::Renderer(format!("the process that renders templates ended ({status})")),
        }
    }
}
