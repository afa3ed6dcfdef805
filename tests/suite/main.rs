//! The real binary against a real PostgreSQL, one module for each topic.

mod cleanup;
mod cli;
mod console;
mod delivery;
mod demo;
mod embedded;
mod events;
mod examples;
mod idempotency;
mod keys;
mod kinds;
mod languages;
mod limits;
mod metrics;
mod openapi;
mod orders;
mod production;
mod products;
mod routes;
mod startup;
mod upgrade;
mod verify;
