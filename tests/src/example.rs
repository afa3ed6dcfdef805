//! Runs the programs in `examples/`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::Process;
use crate::program::optional_program;

/// Starts `interpreter` in the repository's root.
pub fn run_example(interpreter: &Path, args: &[&str], env: &[(&str, &str)]) -> Process {
    let mut command = Command::new(interpreter);
    command.args(args).envs(env.iter().copied());
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    Process::spawn(command, tempfile::tempdir().unwrap(), "")
}

/// As [`optional_program`], for a Python that can import `module`.
pub fn optional_python_with(module: &str) -> Option<PathBuf> {
    let python = optional_program("python3")?;
    let import = Command::new(&python).args(["-c", &format!("import {module}")]).output().unwrap();
    // No file has this name, so it is reported as missing.
    let missing = || optional_program(&format!("python3 with {module}"));
    import.status.success().then_some(python).or_else(missing)
}
