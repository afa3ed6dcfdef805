//! The API description holds true of the running server.

mod examples;
mod strictness;
