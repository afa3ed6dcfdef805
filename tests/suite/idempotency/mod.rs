//! G2: one key, one outcome.

mod concurrency;
mod rules;
