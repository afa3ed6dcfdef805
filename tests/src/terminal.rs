//! A command with a terminal to ask its questions on.

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};

use tempfile::NamedTempFile;

use crate::command::binary;
use crate::{Database, eventually, optional_program};

/// The command ends when this is dropped.
pub struct Terminal {
    script: Child,
    screen: NamedTempFile,
}

impl Terminal {
    /// The words of `line` are its arguments. `None` without the `script` of util-linux.
    pub fn running(db: &Database, line: &str) -> Option<Self> {
        let screen = NamedTempFile::new().unwrap();
        let script =
            Command::new(optional_program("script").filter(|_| cfg!(target_os = "linux"))?)
                .args(["--quiet", "--command", &format!(r#"exec "$BINARY" {line}"#), "/dev/null"])
                .env_clear()
                .env("BINARY", binary())
                .env("DATABASE_URL", db.url())
                .stdin(Stdio::piped())
                .stdout(screen.reopen().unwrap())
                .spawn();
        Some(Self { script: script.unwrap(), screen })
    }

    pub async fn shows(&self, words: &str) {
        let shown =
            async || String::from_utf8_lossy(&fs::read(&self.screen).unwrap()).contains(words);
        eventually(&format!("the terminal shows {words:?}"), shown).await;
    }

    pub fn answer(&mut self, line: &str) {
        writeln!(self.script.stdin.as_ref().unwrap(), "{line}").unwrap();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.script.kill().and_then(|()| self.script.wait()).ok();
    }
}
