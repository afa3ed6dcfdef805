//! The database schema of outboxd.
