//! Trading a key for a session.

use actix_web::web::{Bytes, Data};
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;
use outboxd_access::{Right, keys, sessions};
use outboxd_shared::{Code, Db, Error, Problem};

use crate::web::{Pairs, Result, Visit, cookies, html, redirect, refuse_other_sites};

#[derive(Template)]
#[template(path = "login.html")]
struct Login<'a> {
    next: &'a str,
    refusal: Option<Problem>,
}

pub async fn form(request: HttpRequest) -> HttpResponse {
    let query = Pairs::parse(request.query_string().as_bytes());
    html(200, &Login { next: query.get("next"), refusal: None })
}

pub async fn log_in(request: HttpRequest, db: Data<Db>, body: Bytes) -> HttpResponse {
    let form = Pairs::parse(&body);
    let next = form.get("next");
    match open_session(&request, &db, form.get("key")).await.map_err(Error::report) {
        Ok(session) => {
            let mut response = redirect(next);
            cookies::set(&request, &mut response, cookies::SESSION, Some(&session));
            response
        }
        Err(refusal) => html(refusal.status, &Login { next, refusal: Some(refusal) }),
    }
}

async fn open_session(request: &HttpRequest, db: &Db, token: &str) -> Result<String> {
    refuse_other_sites(request)?;
    let key = keys::authenticate(db, token).await?;
    let key = key.ok_or_else(|| Code::Unauthorized.because("The key is unknown or revoked."))?;
    if !key.role.may(Right::UseConsole) {
        let detail = format!("That is a {} key. Use an operator or admin key.", key.role);
        return Err(Code::Forbidden.because(detail).into());
    }
    sessions::open(db, &key).await
}

pub async fn log_out(visit: &Visit) -> Result {
    sessions::close(&visit.db, &visit.session).await?;
    let mut response = redirect("/console/login");
    cookies::set(&visit.request, &mut response, cookies::SESSION, None);
    Ok(response)
}
