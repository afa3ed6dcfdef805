//! The command line, with one file for each command.

mod api;
mod audit;
mod backup;
mod completions;
mod deliveries;
mod destinations;
mod keys;
mod migrate;
mod products;
mod restore;
mod serve;
mod status;
mod verify;
mod worker;

use std::process::ExitCode;

use clap::Parser;
use outboxd_access::audit::Actor;

use crate::connection::Connection;
use crate::logs::LogSettings;
use crate::output::Listing;
use crate::settings;

/// A transactional outbox for orders, webhooks and email, on PostgreSQL
#[derive(Parser)]
#[command(name = "outboxd", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    pub logs: LogSettings,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Migrate, then run the API, the console and a worker in one process
    Serve(serve::Args),
    /// Run the API and the console
    Api(api::Args),
    /// Run a worker
    Worker(worker::Args),
    /// Bring the database's schema up to date
    Migrate,
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// Show each destination's health, backlog and errors, and the live workers
    Status(status::Args),
    /// List, show, replay, discard and export deliveries
    #[command(subcommand)]
    Deliveries(deliveries::Command),
    /// Manage where events go
    #[command(subcommand)]
    Destinations(destinations::Command),
    /// Manage the catalogue and its stock
    #[command(subcommand)]
    Products(products::Command),
    /// List who changed, replayed or discarded what, newest first
    Audit(Listing),
    /// Check the guarantees against the stored data
    Verify(verify::Args),
    /// Write all of outboxd's data to a file, while it keeps running
    Backup(backup::Args),
    /// Load a backup into a new database or data folder, with every destination paused
    Restore(restore::Args),
    /// Print a shell's completion script
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

impl Cli {
    /// To be called before any thread is started.
    pub fn read() -> Self {
        let cli: Self = settings::read();
        cli.connection.choose_programs();
        cli
    }

    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let connection = &self.connection;
        match self.command {
            Command::Serve(args) => serve::run(connection, args).await?,
            Command::Api(args) => api::run(connection, args).await?,
            Command::Worker(args) => worker::run(connection, args).await?,
            Command::Migrate => migrate::run(connection).await?,
            Command::Keys(command) => keys::run(connection, command).await?,
            Command::Status(args) => return status::run(connection, args).await,
            Command::Deliveries(command) => return deliveries::run(connection, command).await,
            Command::Destinations(command) => return destinations::run(connection, command).await,
            Command::Products(command) => products::run(connection, command).await?,
            Command::Audit(listing) => audit::run(connection, listing).await?,
            Command::Verify(args) => return verify::run(connection, args).await,
            Command::Backup(args) => backup::run(connection, args).await?,
            Command::Restore(args) => restore::run(connection, args).await?,
            Command::Completions { shell } => completions::run(shell)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The person at the command line, for the audit log.
fn actor() -> Actor {
    let account =
        || nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten().map(|user| user.name);
    let user = std::env::var("SUDO_USER").ok().or_else(account).unwrap_or_else(|| "unknown".into());
    Actor(format!("{user} (command line)"))
}
