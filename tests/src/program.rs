//! Programs that only some tests need.

use std::env;
use std::io::{Write, stderr};
use std::path::PathBuf;

/// Where `name` is on `PATH`. A test returns when it is missing, except in CI, where it fails:
/// `let Some(node) = optional_program("node") else { return };`
pub fn optional_program(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&folders).map(|folder| folder.join(name)).find(|at| at.is_file());
    if found.is_none() {
        assert!(env::var_os("CI").is_none(), "CI runs every test, and `{name}` is not on PATH");
        // Not `eprintln!`, which the test runner hides when a test passes.
        writeln!(stderr(), "skipped a test: `{name}` is not on PATH").ok();
    }
    found
}
