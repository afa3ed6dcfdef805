//! Backups, in `pg_dump`'s custom format.

mod dump;
mod grants;
mod restore;

use std::process::Output;

pub use dump::dump;
pub use restore::{Restored, restore};

/// Whatever else shares the database is not ours to copy.
const OWN_SCHEMAS: [&str; 2] = ["--schema=outbox", "--schema=outbox_shop"];

/// Fails with the program's own words, on one line.
fn require_success(program: &str, output: Output) -> anyhow::Result<()> {
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.split_whitespace().collect::<Vec<_>>().join(" ");
    anyhow::ensure!(output.status.success(), "{program} failed ({}): {complaint}", output.status);
    Ok(())
}
