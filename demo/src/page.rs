//! The shop's page, built into the binary.

use actix_web::HttpResponse;
use actix_web::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY};
use actix_web::web::{self, ServiceConfig};

pub const PATH: &str = "/demo/";

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 9] = [
    ("", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("pictures.svg", "image/svg+xml", include_str!("../page/pictures.svg")),
    ("checkout.js", SCRIPT, include_str!("../../examples/checkout.js")),
    ("backstage.js", SCRIPT, include_str!("../page/backstage.js")),
    ("cart.js", SCRIPT, include_str!("../page/cart.js")),
    ("network.js", SCRIPT, include_str!("../page/network.js")),
    ("shop.js", SCRIPT, include_str!("../page/shop.js")),
    ("view.js", SCRIPT, include_str!("../page/view.js")),
];

pub fn files(config: &mut ServiceConfig) {
    config.service(web::redirect("/", PATH)).service(web::redirect("/demo", PATH));
    for (name, content_type, content) in FILES {
        let file = move || async move {
            HttpResponse::Ok()
                .content_type(content_type)
                .insert_header((CACHE_CONTROL, "no-cache"))
                .insert_header((
                    CONTENT_SECURITY_POLICY,
                    "default-src 'self'; frame-ancestors 'none'",
                ))
                .body(content)
        };
        config.route(&format!("{PATH}{name}"), web::get().to(file));
    }
}
