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
use outboxd_access::Right::*;
use outboxd_shared::Problem;

use crate::web::{action, assets, page, security_headers};

/// Adds the console's pages to an application that has `Data<Db>` and `Data<Kinds>`.
pub fn pages(config: &mut ServiceConfig) {
    use {deliveries as delivery, destinations as destination};

    let console = scope("/console")
        .wrap(security_headers())
        .configure(assets::serve)
        .route("/login", get().to(login::form))
        .route("/login", post().to(login::log_in))
        .route("/logout", action(UseConsole, login::log_out))
        .route("", page(ReadOutbox, health::overview))
        .service(redirect("/", "/console"))
        .route("/failures", page(ReadOutbox, health::failures))
        .route("/search", page(ReadOutbox, search::search))
        .route("/deliveries", page(ReadOutbox, delivery::list))
        .route("/deliveries/{action:replay|discard}", page(OperateOutbox, delivery::ask))
        .route("/deliveries/{action:replay|discard}", action(OperateOutbox, delivery::change_all))
        .route("/deliveries/{id}", page(ReadOutbox, delivery::show))
        .route("/deliveries/{id}/{action}", action(OperateOutbox, delivery::change))
        .route("/events", page(ReadOutbox, events::list))
        .route("/events/{id}", page(ReadOutbox, events::show))
        .route("/destinations", page(ReadOutbox, destination::list))
        .route("/destinations/new", page(DefineDestinations, destination::blank_form))
        .route("/destinations/new", action(DefineDestinations, destination::create))
        .route("/destinations/{id}", page(ReadOutbox, destination::show))
        .route("/destinations/{id}/edit", page(DefineDestinations, destination::filled_form))
        .route("/destinations/{id}/edit", action(DefineDestinations, destination::update))
        .route("/destinations/{id}/test", page(OperateOutbox, destination::trial_form))
        .route("/destinations/{id}/test", action(OperateOutbox, destination::trial))
        .route(
            "/destinations/{id}/rotate-secret",
            action(DefineDestinations, destination::rotate_secret),
        )
        .route("/destinations/{id}/delete", action(DefineDestinations, destination::delete))
        .route("/destinations/{id}/{control}", action(OperateOutbox, destination::control))
        .route("/orders", page(ReadOrders, shop::orders::list))
        .route("/orders/{id}", page(ReadOrders, shop::orders::show))
        .route("/products", page(ReadCatalogue, shop::products::list))
        .route("/products/ledger", page(ManageProducts, shop::products::ledger))
        .route("/audit", page(ReadOutbox, audit::list))
        .route("/{rest:.*}", page(UseConsole, async |_| Err(Problem::not_found("page").into())));
    config.service(console);
}
