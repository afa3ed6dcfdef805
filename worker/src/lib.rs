//! Claims deliveries, sends them and runs the scheduled jobs.
