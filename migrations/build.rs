//! Lists the files in `functions/`, so that a new one needs no line anywhere else.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo:rerun-if-changed=functions");
    // `sqlx::migrate!` cannot tell Cargo that a new file has appeared.
    println!("cargo:rerun-if-changed=tables");

    let mut functions = Vec::new();
    for entry in fs::read_dir("functions")? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".sql") {
            functions.push((name.to_owned(), fs::read_to_string(entry.path())?));
        }
    }
    functions.sort();
    let folder = env::var("OUT_DIR").expect("Cargo sets it");
    fs::write(Path::new(&folder).join("functions.rs"), format!("&{functions:?}"))
}
