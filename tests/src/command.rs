//! The binary's command line.

use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::process::Process;

/// All that a child inherits: no `DATABASE_URL`, no proxy, no setting of the developer's.
const INHERITED: [&str; 6] =
    ["PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "LLVM_PROFILE_FILE", "OUTBOXD_POSTGRES_BIN"];

/// An `outboxd` command that has not started yet. Most come from [`crate::Database::outboxd`].
#[must_use]
pub struct Outboxd {
    command: Command,
    folder: TempDir,
    input: String,
}

/// What a finished command left.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outboxd {
    /// A command with no database, that listens on a free port and has an empty data folder.
    pub fn new(args: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(binary());
        command.args(args).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.env("OUTBOXD_LISTEN", "127.0.0.1:0");
        command.env("OUTBOXD_DATA_DIR", folder.path().join("data"));
        Self { command, folder, input: String::new() }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn envs(mut self, variables: &[(&str, &str)]) -> Self {
        self.command.envs(variables.iter().copied());
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn stdin(mut self, input: &str) -> Self {
        self.input = input.to_owned();
        self
    }

    /// Gives it a process group, as a shell does, for [`Process::ctrl_c`].
    pub fn as_foreground_job(mut self) -> Self {
        self.command.process_group(0);
        self
    }

    /// Under a limit on open files that it cannot raise.
    pub fn with_most_files(mut self, limit: u32) -> Self {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!(r#"ulimit -n {limit} && exec "$@""#), "sh"]);
        shell.arg(self.command.get_program()).args(self.command.get_args()).env_clear();
        shell.envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        self.command = shell;
        self
    }

    /// Runs it to its end.
    pub async fn run(self) -> Output {
        self.spawn().wait().await
    }

    /// Starts `api`, `worker` or `serve`, and waits until it says that it is ready.
    pub async fn start(self) -> Process {
        let is_worker = self.command.get_args().any(|arg| arg == "worker");
        let process = self.spawn();
        process.printed(if is_worker { "Worker started" } else { "Listening on " }).await;
        process
    }

    /// Starts it and waits for nothing.
    pub fn spawn(self) -> Process {
        Process::spawn(self.command, self.folder, &self.input)
    }
}

impl Output {
    /// Asserts success, and returns standard output, trimmed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "the command failed:\n{}{}", self.stdout, self.stderr);
        self.stdout.trim().to_owned()
    }

    /// Asserts success, and parses standard output.
    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.ok();
        serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("not JSON: {stdout}"))
    }

    /// Asserts an orderly failure, and returns standard error, trimmed.
    #[track_caller]
    pub fn failure(self) -> String {
        const PANIC: i32 = 101;
        assert!(!matches!(self.code, None | Some(0 | PANIC)), "expected a refusal: {self:#?}");
        self.stderr.trim().to_owned()
    }
}

pub(crate) fn binary() -> PathBuf {
    let named = env::var_os("OUTBOXD_TEST_BINARY").or_else(|| env::var_os("CARGO_BIN_EXE_outboxd"));
    // Run without cargo, the suite is in `deps/`, beside the binary.
    let beside = || env::current_exe().unwrap().parent().unwrap().with_file_name("outboxd");
    named.map_or_else(beside, PathBuf::from)
}
