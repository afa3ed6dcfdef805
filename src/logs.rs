//! Logs go to standard error: as text on a terminal, and as JSON lines anywhere else.

use std::io::{IsTerminal, stderr};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(next_help_heading = "Logs")]
pub struct LogSettings {
    /// error, warn, info or debug
    #[arg(
        long,
        env = "OUTBOXD_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info",
        // The demo's page polls, and its request log would scroll the admin key away.
        default_value_if("demo", "true", "warn"),
        global = true
    )]
    log_level: LevelFilter,
}

pub fn start(settings: &LogSettings) {
    // Below errors, libraries log URLs, headers and statements.
    let filter = Targets::new()
        .with_target("outboxd", settings.log_level)
        .with_default(settings.log_level.min(LevelFilter::ERROR));
    let format = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false);
    let format = if stderr().is_terminal() {
        format.boxed()
    } else {
        format.json().flatten_event(true).with_span_list(false).boxed()
    };
    tracing_subscriber::registry().with(filter).with(format).init();
}
