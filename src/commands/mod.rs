//! The command line, with one file for each command.

mod api;
mod keys;
mod migrate;
mod serve;
mod verify;
mod worker;

use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use outboxd_shared::access::audit::Actor;

use crate::connection::Connection;
use crate::logs::LogSettings;
use crate::terminal;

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
    /// Check the guarantees against the stored data
    Verify(verify::Args),
}

impl Cli {
    /// A bad setting is reported in one line, by the name of its variable too.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            let flag =
                error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
            let (ErrorKind::ValueValidation, Some(cause)) =
                (error.kind(), std::error::Error::source(&error))
            else {
                error.exit()
            };
            let flag = flag.split(' ').next().unwrap_or_default();
            let name = variable_of(&Self::command(), flag)
                .map_or(flag.to_owned(), |variable| format!("{variable} ({flag})"));
            eprintln!("outboxd: {name} is invalid: {}", terminal::plain(&cause.to_string()));
            std::process::exit(2)
        })
    }

    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let connection = &self.connection;
        match self.command {
            Command::Serve(args) => serve::run(connection, args).await?,
            Command::Api(args) => api::run(connection, args).await?,
            Command::Worker(args) => worker::run(connection, args).await?,
            Command::Migrate => migrate::run(connection).await?,
            Command::Keys(command) => keys::run(connection, command).await?,
            Command::Verify(args) => return verify::run(connection, args).await,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn variable_of(command: &clap::Command, flag: &str) -> Option<String> {
    let own = command
        .get_arguments()
        .find(|argument| argument.get_long().is_some_and(|long| flag == format!("--{long}")));
    let own = own.and_then(|argument| Some(argument.get_env()?.to_string_lossy().into_owned()));
    own.or_else(|| command.get_subcommands().find_map(|command| variable_of(command, flag)))
}

/// The person at the command line, for the audit log.
fn actor() -> Actor {
    let account =
        || nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten().map(|user| user.name);
    let user = std::env::var("SUDO_USER").ok().or_else(account).unwrap_or_else(|| "unknown".into());
    Actor(format!("{user} (command line)"))
}
