fn main() {
    // `sqlx::migrate!` cannot tell Cargo that a new file has appeared.
    println!("cargo:rerun-if-changed=sql");
}
