//! The real binary against a real PostgreSQL, one module for each topic.
