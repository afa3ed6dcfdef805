//! The operator's web console: pages drawn on the server, around the same functions that HTTP calls.

mod audit;
mod deliveries;
mod destinations;
mod events;
mod format;
mod health;
mod login;
mod search;
mod shop;
mod web;

use actix_web::web::{ServiceConfig, get, post, redirect, scope};
use outboxd_shared::Problem;
use outboxd_shared::access::keys::Role::{Admin, Operator};

use crate::web::{action, assets, page, security_headers};

/// Adds the console's pages to an application that has `Data<Db>` and `Data<Transports>`.
///
/// Each needs the role that the same thing needs over HTTP.
pub fn pages(config: &mut ServiceConfig) {
    use {deliveries as delivery, destinations as destination};

    let console = scope("/console")
        .wrap(security_headers())
        .configure(assets::serve)
        .route("/login", get().to(login::form))
        .route("/login", post().to(login::log_in))
        .route("/logout", action(Operator, login::log_out))
        .route("", page(Operator, health::overview))
        .service(redirect("/", "/console"))
        .route("/failures", page(Operator, health::failures))
        .route("/search", page(Operator, search::search))
        .route("/deliveries", page(Operator, delivery::list))
        .route("/deliveries/{action:replay|discard}", page(Operator, delivery::ask))
        .route("/deliveries/{action:replay|discard}", action(Operator, delivery::change_all))
        .route("/deliveries/{id}", page(Operator, delivery::show))
        .route("/deliveries/{id}/{action}", action(Operator, delivery::change))
        .route("/events", page(Operator, events::list))
        .route("/events/{id}", page(Operator, events::show))
        .route("/destinations", page(Operator, destination::list))
        .route("/destinations/new", page(Admin, destination::blank_form))
        .route("/destinations/new", action(Admin, destination::create))
        .route("/destinations/{id}", page(Operator, destination::show))
        .route("/destinations/{id}/edit", page(Admin, destination::filled_form))
        .route("/destinations/{id}/edit", action(Admin, destination::update))
        .route("/destinations/{id}/test", page(Operator, destination::trial_form))
        .route("/destinations/{id}/test", action(Operator, destination::trial))
        .route("/destinations/{id}/rotate-secret", action(Admin, destination::rotate_secret))
        .route("/destinations/{id}/delete", action(Admin, destination::delete))
        .route("/destinations/{id}/{control}", action(Operator, destination::control))
        .route("/orders", page(Operator, shop::orders::list))
        .route("/orders/{id}", page(Operator, shop::orders::show))
        .route("/products", page(Operator, shop::products::list))
        .route("/products/ledger", page(Admin, shop::products::ledger))
        .route("/audit", page(Operator, audit::list))
        .route("/{rest:.*}", page(Operator, async |_| Err(Problem::not_found("page").into())));
    config.service(console);
}
