//! A running `outboxd`.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus};
use std::sync::Mutex;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use crate::command::Output;
use crate::wait::eventually_some;

const SHOWN_LOG_LINES: usize = 25;

/// Killed when dropped. If the test is failing, the end of its log is shown.
#[must_use = "the process is killed when this is dropped"]
pub struct Process {
    child: Mutex<Child>,
    name: String,
    folder: TempDir,
}

impl Process {
    pub(crate) fn spawn(mut command: Command, folder: TempDir, input: &str) -> Self {
        let path = |name| folder.path().join(name);
        fs::write(path("stdin"), input).unwrap();
        command.stdin(File::open(path("stdin")).unwrap());
        command.stdout(File::create(path("stdout")).unwrap());
        command.stderr(File::create(path("stderr")).unwrap());
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
        Self { child: Mutex::new(child), name: format!("outboxd {}", args.join(" ")), folder }
    }

    pub fn pid(&self) -> u32 {
        self.child.lock().unwrap().id()
    }

    /// Where `api` or `serve` listens: `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        self.line_after("Listening on ").expect("the process serves no API")
    }

    /// Where it serves metrics, given `OUTBOXD_METRICS_LISTEN=127.0.0.1:0`.
    pub fn metrics_url(&self) -> String {
        self.line_after("Metrics on ").expect("the process serves no metrics")
    }

    /// Waits for a line of standard output that starts with `prefix`, and returns its rest.
    pub async fn printed(&self, prefix: &str) -> String {
        eventually_some(&format!("`{}` prints {prefix:?}", self.name), async || {
            let exit = self.exit_status();
            let line = self.line_after(prefix);
            assert!(line.is_some() || exit.is_none(), "`{}` ended early", self.name);
            line
        })
        .await
    }

    pub fn stdout(&self) -> String {
        self.read("stdout")
    }

    /// Standard error so far.
    pub fn logs(&self) -> String {
        self.read("stderr")
    }

    /// Waits for a log line that contains `needle`, and returns it parsed.
    pub async fn logged(&self, needle: &str) -> Value {
        eventually_some(&format!("`{}` logs {needle:?}", self.name), async || {
            let logs = self.logs();
            let mut lines = logs.lines().filter(|line| line.contains(needle));
            lines.find_map(|line| serde_json::from_str(line).ok())
        })
        .await
    }

    pub fn is_running(&self) -> bool {
        self.exit_status().is_none()
    }

    pub fn signal(&self, signal: Signal) {
        assert!(self.is_running(), "`{}` has ended already", self.name);
        kill(Pid::from_raw(self.pid() as i32), signal).unwrap();
    }

    pub fn freeze(&self) {
        self.signal(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.signal(Signal::SIGCONT);
    }

    /// Interrupts its whole process group: see [`crate::Outboxd::as_foreground_job`].
    pub fn ctrl_c(&self) {
        killpg(Pid::from_raw(self.pid() as i32), Signal::SIGINT).unwrap();
    }

    /// kill -9, and waits until it is gone.
    pub async fn kill(&self) {
        self.signal(Signal::SIGKILL);
        self.wait().await;
    }

    /// SIGTERM, and asserts a clean exit.
    pub async fn stop(&self) {
        self.signal(Signal::SIGTERM);
        self.wait().await.ok();
    }

    pub async fn wait(&self) -> Output {
        let what = format!("`{}` exits", self.name);
        let status = eventually_some(&what, async || self.exit_status()).await;
        Output { code: status.code(), stdout: self.stdout(), stderr: self.logs() }
    }

    fn exit_status(&self) -> Option<ExitStatus> {
        self.child.lock().unwrap().try_wait().unwrap()
    }

    fn line_after(&self, prefix: &str) -> Option<String> {
        let stdout = self.stdout();
        let mut whole_lines =
            stdout.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        whole_lines.find_map(|line| line.strip_prefix(prefix)).map(str::to_owned)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Ok(child) = self.child.get_mut() {
            child.kill().and_then(|()| child.wait()).ok();
        }
        if std::thread::panicking() {
            let logs = self.logs();
            let lines: Vec<_> = logs.lines().collect();
            let tail = &lines[lines.len().saturating_sub(SHOWN_LOG_LINES)..];
            eprintln!("---- the log of `{}` ends:\n{}", self.name, tail.join("\n"));
        }
    }
}
