//! A private PostgreSQL server, started and stopped with the process.
