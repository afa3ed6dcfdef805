use outboxd_outbox::deliveries::{DeliveryFilter, DeliveryState, ErrorClass, Status};
use outboxd_outbox::destinations;
use outboxd_outbox::events::{EventKey, EventType};
use outboxd_shared::input::{self, PastMoment};
use outboxd_shared::{Db, Problem};
use uuid::Uuid;

// An empty value is refused and never left out, so that an unset shell variable cannot widen a discard.
#[derive(clap::Args)]
#[command(next_help_heading = "Filter")]
pub struct Filter {
    /// pending, held, delivering, delivered, failed or discarded
    #[arg(long)]
    pub state: Option<DeliveryState>,
    /// A destination's name or id
    #[arg(long, value_name = "NAME")]
    pub destination: Option<String>,
    /// The event's type
    #[arg(long = "type", value_name = "TYPE")]
    event_type: Option<EventType>,
    /// The event's key, such as an order's id
    #[arg(long)]
    key: Option<EventKey>,
    /// The event's id
    #[arg(long, value_name = "ID")]
    event: Option<Uuid>,
    /// The HTTP or SMTP status of the last attempt
    #[arg(long, value_name = "STATUS", value_parser = status)]
    last_status: Option<Status>,
    /// The last attempt's class of error, as `status` shows it
    #[arg(long, value_name = "CLASS")]
    last_error: Option<ErrorClass>,
    /// Published at or after: an age (2h), a date, or a time with its zone
    #[arg(long, value_name = "TIME")]
    since: Option<PastMoment>,
    /// Published before
    #[arg(long, value_name = "TIME")]
    until: Option<PastMoment>,
}

impl Filter {
    pub async fn resolve(self, db: &Db) -> anyhow::Result<DeliveryFilter> {
        let Self { state, event_type, key, event, last_status, last_error, since, until, .. } =
            self;
        let destination = match self.destination {
            Some(name) => Some(destinations::id_of(db, &name).await?),
            None => None,
        };
        Ok(DeliveryFilter {
            state,
            destination,
            event_type,
            key,
            event,
            last_status,
            last_error,
            since,
            until,
        })
    }
}

fn status(text: &str) -> Result<Status, Problem> {
    input::from_value(text.trim().parse::<i64>().ok().into())
}
