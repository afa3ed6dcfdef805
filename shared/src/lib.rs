//! The outbox, the shop and the database access that every role uses.
