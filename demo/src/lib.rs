//! The sample shop behind serve --demo.
