//! What holds for every route, from one table of them.

mod description;
mod idempotency;
mod roles;
mod table;
