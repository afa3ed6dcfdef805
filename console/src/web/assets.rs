//! The stylesheet, the script and the icon, compiled into the binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use actix_web::HttpResponse;
use actix_web::http::header::CACHE_CONTROL;
use actix_web::web::{ServiceConfig, get};

const STYLESHEET: &str = concat!(
    include_str!("../../assets/frame.css"),
    include_str!("../../assets/controls.css"),
    include_str!("../../assets/content.css"),
);

const ASSETS: [(&str, &str, &str); 3] = [
    ("/console.css", "text/css; charset=utf-8", STYLESHEET),
    ("/console.js", "text/javascript; charset=utf-8", include_str!("../../assets/console.js")),
    ("/icon.svg", "image/svg+xml", include_str!("../../assets/icon.svg")),
];

/// Part of each asset's URL, so that browsers can keep them until they change.
pub fn version() -> u64 {
    static VERSION: LazyLock<u64> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        ASSETS.hash(&mut hasher);
        hasher.finish()
    });
    *VERSION
}

pub fn serve(config: &mut ServiceConfig) {
    for (path, content_type, body) in ASSETS {
        let answer = move || async move {
            HttpResponse::Ok()
                .content_type(content_type)
                .insert_header((CACHE_CONTROL, "max-age=86400"))
                .body(body)
        };
        config.route(path, get().to(answer));
    }
}
