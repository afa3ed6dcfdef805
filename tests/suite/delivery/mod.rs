//! Getting events to their destinations, and what operators can do about it.

mod bulk;
mod cost;
mod destinations;
mod email;
mod isolation;
mod leases;
mod listing;
mod mail_failures;
mod ordering;
mod outages;
mod randomised;
mod receivers;
mod replay;
mod support;
mod templates;
mod webhooks;
