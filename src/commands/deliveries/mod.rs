mod change;
mod filter;
mod view;

use std::io::IsTerminal;
use std::process::ExitCode;

use indicatif::ProgressBar;
use outboxd_outbox::DeliveryId;
use outboxd_outbox::deliveries::{self, Action};
use outboxd_shared::Db;
use outboxd_shared::page::{Page, PageRequest};

use self::filter::Filter;
use crate::connection::Connection;
use crate::output::{self, Format, Listing};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List deliveries, newest first
    List {
        #[command(flatten)]
        listing: Listing,
        #[command(flatten)]
        filter: Filter,
    },
    /// Show a delivery with its payload and attempts
    Show {
        /// Such as dlv_42_1
        id: DeliveryId,
        #[command(flatten)]
        format: Format,
    },
    /// Send failed or delivered deliveries again
    Replay(change::Args),
    /// Give up pending, held or failed deliveries for good
    Discard(change::Args),
    /// Print all that match as JSON lines, newest first, with payloads and attempts
    Export(Filter),
}

pub async fn run(connection: &Connection, command: Command) -> anyhow::Result<ExitCode> {
    let db = connection.db().await?;
    match command {
        Command::List { listing, filter } => {
            let page = deliveries::list(&db, &filter.resolve(&db).await?, &listing.page()).await?;
            listing.print(&page, view::HEADER, view::row)?;
        }
        Command::Show { id, format } => {
            format.print(&deliveries::get(&db, id).await?, view::detail)?
        }
        Command::Replay(args) => return change::run(&db, Action::Replay, args).await,
        Command::Discard(args) => return change::run(&db, Action::Discard, args).await,
        Command::Export(filter) => export(&db, filter).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn export(db: &Db, filter: Filter) -> anyhow::Result<()> {
    let filter = filter.resolve(db).await?;
    let progress = if std::io::stdout().is_terminal() {
        ProgressBar::hidden()
    } else {
        ProgressBar::no_length()
    };
    progress.set_style(indicatif::ProgressStyle::with_template("{human_pos} exported")?);
    let fetch =
        async |cursor| deliveries::export(db, &filter, &PageRequest::new(1000, cursor)).await;
    let mut page = fetch(None).await?;
    loop {
        let Page { data, next_cursor } = page;
        progress.inc(data.len() as u64);
        // One page is written while the next is read.
        let printing = tokio::task::spawn_blocking(move || output::print_json_lines(&data));
        let Some(cursor) = next_cursor else { return printing.await? };
        let next = fetch(Some(cursor)).await;
        printing.await??;
        page = next?;
    }
}

/// `1 failed delivery`, `200,000 failed deliveries`.
pub fn counted(count: i64, adjective: &str) -> String {
    let noun = if count == 1 { "delivery" } else { "deliveries" };
    format!("{} {adjective}{noun}", indicatif::HumanCount(count as u64))
}
