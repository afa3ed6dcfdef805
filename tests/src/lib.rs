//! Runs the real binary against a real PostgreSQL, with receivers that fail on request.
