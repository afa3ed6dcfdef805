mod fields;
mod view;

use std::process::ExitCode;

use outboxd_outbox::destinations::{self, Control, Discard, Kinds, Trial, Unfinished, id_of};
use outboxd_outbox::events::EventType;
use outboxd_senders::{SendingFlags, for_reading, for_sending};
use outboxd_shared::{Code, Db, Error};
use outboxd_shop::SAMPLE_ORDER;
use serde_json::value::RawValue;

use self::fields::Fields;
use super::actor;
use super::deliveries::counted;
use crate::connection::Connection;
use crate::output::{Format, Listing};
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List destinations
    List(Listing),
    /// Show a destination, with its secrets masked
    Show(Target),
    /// Create a destination and print its signing secret, which cannot be shown again
    Create {
        #[command(flatten)]
        format: Format,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        sending: SendingFlags,
    },
    /// Change the given fields. A new URL or header makes waiting retries due
    Update {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        sending: SendingFlags,
    },
    /// Delete a destination, keeping its history
    Delete(Delete),
    /// Stop sending, and keep collecting
    Pause(Target),
    /// Send again
    Resume(Target),
    /// Make waiting retries due
    RetryNow(Target),
    /// Send a sample from this machine, outside the queue. Exit 1 unless it is accepted
    Test(Test),
    /// Make a new signing secret. The old one signs beside it for 24 hours
    RotateSecret(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// Its name or id
    destination: String,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Delete {
    /// Its name or id
    destination: String,
    /// Discard its unfinished deliveries
    #[arg(long)]
    discard: bool,
    /// Discard them without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
pub struct Test {
    #[command(flatten)]
    target: Target,
    /// Only show what would be sent
    #[arg(long)]
    dry_run: bool,
    /// The sample's type [default: outboxd.test]
    #[arg(long = "type", value_name = "TYPE")]
    event_type: Option<EventType>,
    /// The sample's data [default: an order]
    #[arg(long, value_name = "JSON", value_parser = |text: &str| RawValue::from_string(text.into()))]
    data: Option<Box<RawValue>>,
    #[command(flatten)]
    sending: SendingFlags,
}

pub async fn run(connection: &Connection, command: Command) -> anyhow::Result<ExitCode> {
    let (db, actor, kinds) = (&connection.db().await?, &actor(), &for_reading());
    let detail = |destination: &_| view::detail(kinds, destination);
    match command {
        Command::List(listing) => listing.print(
            &destinations::list(db, kinds, &listing.page()).await?,
            view::HEADER,
            |destination| view::row(kinds, destination),
        )?,
        Command::Show(Target { destination, format }) => {
            let id = id_of(db, &destination).await?;
            format.print(&destinations::get(db, kinds, id).await?, detail)?
        }
        Command::Create { format, fields, sending } => {
            let (fields, kinds) = (fields.read()?, for_sending(&sending)?);
            let created = db.transaction(async |transaction| {
                destinations::create(transaction, actor, &kinds, fields).await
            });
            format.print(&created.await?, detail)?
        }
        Command::Update { target, fields, sending } => {
            let id = id_of(db, &target.destination).await?;
            let (patch, kinds) = (fields.read()?, for_sending(&sending)?);
            let updated = db.transaction(async |transaction| {
                destinations::update(transaction, actor, &kinds, id, patch).await
            });
            target.format.print(&updated.await?, detail)?
        }
        Command::Delete(args) => delete(db, kinds, args).await?,
        Command::Pause(target) => control(db, kinds, target, Control::Pause).await?,
        Command::Resume(target) => control(db, kinds, target, Control::Resume).await?,
        Command::RetryNow(target) => control(db, kinds, target, Control::RetryNow).await?,
        Command::Test(args) => return test(db, args).await,
        Command::RotateSecret(Target { destination, format }) => {
            let id = id_of(db, &destination).await?;
            let rotated = db.transaction(async |transaction| {
                destinations::rotate_secret(transaction, actor, kinds, id).await
            });
            format.print(&rotated.await?, |rotated| {
                format!(
                    "The old secret signs beside the new one for 24 hours.{}",
                    view::secret(rotated)
                )
            })?
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn control(db: &Db, kinds: &Kinds, target: Target, control: Control) -> anyhow::Result<()> {
    let id = id_of(db, &target.destination).await?;
    let changed = db.transaction(async |transaction| {
        destinations::control(transaction, &actor(), kinds, id, control).await
    });
    target.format.print(&changed.await?, |destination| {
        let outcome = match control {
            Control::Pause => "is paused, and keeps collecting",
            Control::Resume => "is sending again",
            Control::RetryNow if destination.paused => "will retry as soon as it is resumed",
            Control::RetryNow => "is retrying now",
        };
        terminal::plain(&format!("{} {outcome}.", destination.definition.options.name))
    })
}

async fn delete(db: &Db, kinds: &Kinds, args: Delete) -> anyhow::Result<()> {
    let id = id_of(db, &args.destination).await?;
    loop {
        let discard = match (args.discard, args.yes) {
            (false, _) => Discard::Nothing,
            (true, true) => Discard::All,
            (true, false) => {
                let (shown, it) = Unfinished::of(db, kinds, id).await?;
                let about = if it.backlog_is_estimate { "about " } else { "" };
                let unfinished = counted(it.backlog + it.failed, "unfinished ");
                terminal::confirm(&format!("Delete {} and discard {about}{unfinished}?", it.name))?;
                Discard::Shown(shown)
            }
        };
        let deleted = db.transaction(async |transaction| {
            destinations::delete(transaction, &actor(), id, discard).await
        });
        match deleted.await {
            Err(Error::Refused(more))
                if args.discard && more.code == Code::UnfinishedDeliveries =>
            {
                terminal::note(format!(
                    "Nothing was changed. {more} With --yes, all that arrive are discarded."
                ))
            }
            deleted => break deleted?,
        }
    }
    terminal::print(terminal::plain(&format!("Deleted {}.", args.destination)))
}

async fn test(db: &Db, args: Test) -> anyhow::Result<ExitCode> {
    let Test { target, dry_run, event_type, data, sending } = args;
    let (id, kinds) = (id_of(db, &target.destination).await?, for_sending(&sending)?);
    let result =
        destinations::trial(db, &kinds, id, &Trial { dry_run, event_type, data }, SAMPLE_ORDER)
            .await?;
    target.format.print(&result, view::trial)?;
    Ok(if result.success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
