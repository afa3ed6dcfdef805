//! The `outboxd` binary.

mod backup;
mod commands;
mod connection;
mod logs;
mod metrics;
mod output;
mod process;
mod schema;
mod settings;
mod terminal;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    outboxd_senders::run_if_renderer();
    let cli = commands::Cli::read();
    logs::start(&cli.logs);
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but keeps the build short and free of CMake"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .expect("this is the first use of TLS");
    actix_web::rt::System::new().block_on(cli.run()).unwrap_or_else(|error| {
        terminal::note(format!("outboxd: {error:#}"));
        ExitCode::FAILURE
    })
}
