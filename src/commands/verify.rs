use std::process::ExitCode;

use outboxd_worker::Retention;
use sqlx::Connection as _;

use crate::connection::Connection;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    retention: Retention,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<ExitCode> {
    // One snapshot, so that it can run beside live traffic.
    let mut database = connection.current().await?.connect_for_long_work().await?;
    let mut snapshot =
        database.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let of_shop = outboxd_shop::verify::violations(&mut snapshot, args.retention.history).await?;
    let of_outbox = outboxd_outbox::verify::violations(&mut snapshot).await?;
    let violations: Vec<_> = of_shop.chain(of_outbox).collect();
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
