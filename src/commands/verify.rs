use std::process::ExitCode;

use outboxd_shared::cleanup::Retention;
use outboxd_shared::verify::verify;

use crate::connection::Connection;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    retention: Retention,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<ExitCode> {
    let violations = verify(&connection.current().await?, args.retention.history).await?;
    for violation in &violations {
        let description = terminal::plain(&violation.description);
        terminal::print(format!("{}: {description}", violation.guarantee))?;
    }
    if !violations.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    terminal::print("G1, G3 and G4 hold.")?;
    Ok(ExitCode::SUCCESS)
}
