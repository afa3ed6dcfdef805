fn main() {
    // Queries are checked against `.sqlx/`, so that a DATABASE_URL in the environment never affects a build.
    // `scripts/prepare-sql` sets this variable itself, to write that folder.
    println!("cargo:rerun-if-env-changed=SQLX_OFFLINE");
    if std::env::var_os("SQLX_OFFLINE").is_none() {
        println!("cargo:rustc-env=SQLX_OFFLINE=true");
    }
}
