//! The build script of every crate that has queries.

use std::env;

fn main() {
    // Queries are checked against the crate's `.sqlx/`, so that a DATABASE_URL in the environment never
    // affects a build. `scripts/prepare-sql` sets this variable, to write that folder instead.
    println!("cargo:rerun-if-env-changed=OUTBOXD_PREPARE_SQL");
    println!("cargo:rustc-env=SQLX_OFFLINE={}", env::var_os("OUTBOXD_PREPARE_SQL").is_none());
    let folder = env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it");
    println!("cargo:rustc-env=SQLX_OFFLINE_DIR={folder}/.sqlx");
}
