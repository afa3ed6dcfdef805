//! The operator's web console.

/// Adds the console's pages to an application that has `Data<Db>` and `Data<Transports>`.
pub fn pages(_config: &mut actix_web::web::ServiceConfig) {}
