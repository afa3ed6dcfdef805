//! Getting events to their destinations, and what operators can do about it.

mod bad_messages;
mod bulk;
mod clock;
mod cost;
mod destinations;
mod email;
mod isolation;
mod leases;
mod listing;
mod losses;
mod mail_addresses;
mod mail_failures;
mod ordering;
mod outages;
mod postfix;
mod randomised;
mod receivers;
mod replay;
mod support;
mod template_limits;
mod templates;
mod throttling;
mod two_phase;
mod webhooks;
