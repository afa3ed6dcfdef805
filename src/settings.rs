//! Reading flags and variables.

use std::env;
use std::error::Error;
use std::ffi::OsStr;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};

use crate::terminal;

/// A mistake ends the process with one line. To be called before any thread is started.
pub fn read<T: Parser>() -> T {
    tidy_variables();
    T::try_parse().unwrap_or_else(|error| {
        if !error.use_stderr()
            || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        {
            error.exit()
        }
        terminal::note(format!("outboxd: {}", complaint(&T::command(), &error)));
        std::process::exit(2)
    })
}

/// Compose files write an unset variable as an empty one, and env files leave spaces and carriage returns.
/// `DATABASE_URL` is left alone: an empty one is a lost secret, and not a wish for the embedded server.
fn tidy_variables() {
    for (name, value) in env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && name.starts_with("OUTBOXD_")
        {
            set_variable(name, Some(value.trim()).filter(|value| !value.is_empty()));
        }
    }
}

/// To be called before any thread is started.
#[expect(unsafe_code, reason = "clap takes its variables from the environment and nowhere else")]
pub fn set_variable(name: &str, value: Option<impl AsRef<OsStr>>) {
    // SAFETY: there is no other thread yet that could read the environment.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}

fn complaint(command: &clap::Command, error: &clap::Error) -> String {
    if let (ErrorKind::ValueValidation, Some(cause)) = (error.kind(), error.source()) {
        let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let flag = flag.split(' ').next().unwrap_or_default();
        return match variable_of(command, flag) {
            Some(variable) => format!("{variable} ({flag}) is invalid: {cause}"),
            None => format!("{flag} is invalid: {cause}"),
        };
    }
    let message = error.to_string();
    let paragraphs = message.trim_start_matches("error: ").split("\n\n");
    let paragraphs = paragraphs
        .take_while(|text| !text.starts_with("Usage:") && !text.starts_with("For more"))
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    format!("{} (see --help)", paragraphs.collect::<Vec<_>>().join("; "))
}

fn variable_of(command: &clap::Command, flag: &str) -> Option<String> {
    let own = command
        .get_arguments()
        .find(|argument| argument.get_long().is_some_and(|long| flag == format!("--{long}")));
    let own = own.and_then(|argument| Some(argument.get_env()?.to_string_lossy().into_owned()));
    own.or_else(|| command.get_subcommands().find_map(|command| variable_of(command, flag)))
}
