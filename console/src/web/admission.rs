//! Who gets in: a live session, the route's right and, for a form, proof that the console sent it.

use actix_web::http::Method;
use actix_web::http::header::ORIGIN;
use actix_web::web::{self, Data, Payload};
use actix_web::{HttpRequest, HttpResponse, Route, rt};
use askama::Template;
use outboxd_access::{Right, Role, sessions};
use outboxd_shared::{Code, Db, Problem};
use tracing::Instrument;

use super::{Pairs, Result, Visit, cookies, html, redirect};

/// Room for a destination's templates, or a test's data, after percent-encoding.
const FORM_BYTES: usize = 3 * 1024 * 1024;

#[derive(Template)]
#[template(path = "refused.html")]
struct Refused<'a> {
    visit: &'a Visit,
    refusal: Problem,
}

/// For when not even the session can be read.
#[derive(Template)]
#[template(path = "unavailable.html")]
struct Unavailable {
    refusal: Problem,
}

pub fn page(right: Right, handler: impl AsyncFn(&Visit) -> Result + Copy + 'static) -> Route {
    web::get().to(move |request, body| serve(request, body, right, handler))
}

/// Runs as a task of its own, so that closing the tab does not stop a bulk change halfway.
pub fn action(right: Right, handler: impl AsyncFn(&Visit) -> Result + Copy + 'static) -> Route {
    web::post().to(move |request, body| async move {
        let task = rt::spawn(serve(request, body, right, handler).in_current_span());
        task.await.map_err(actix_web::error::ErrorInternalServerError)
    })
}

async fn serve(
    request: HttpRequest,
    body: Payload,
    right: Right,
    handler: impl AsyncFn(&Visit) -> Result,
) -> HttpResponse {
    let mut visit = match resume_session(&request).await {
        Ok(Some(visit)) => visit,
        Ok(None) => {
            let wanted = request.uri().path_and_query().filter(|_| request.method() == Method::GET);
            let next = Pairs::default().with("next", wanted.map_or("", |wanted| wanted.as_str()));
            return redirect(&next.link("/console/login"));
        }
        Err(error) => {
            let refusal = error.report();
            return html(refusal.status, &Unavailable { refusal });
        }
    };
    let answer = match admit(&mut visit, body, right).await {
        Ok(()) => handler(&visit).await,
        Err(problem) => Err(problem.into()),
    };
    answer.unwrap_or_else(|error| {
        let refusal = error.report();
        html(refusal.status, &Refused { visit: &visit, refusal })
    })
}

async fn resume_session(request: &HttpRequest) -> Result<Option<Visit>> {
    let Some(session) = cookies::get(request, cookies::SESSION) else { return Ok(None) };
    let db = request.app_data::<Data<Db>>().expect("the application has a database");
    let key = sessions::find(db, &session).await?;
    Ok(key.map(|key| Visit::new(request.clone(), db.get_ref().clone(), key, session)))
}

async fn admit(visit: &mut Visit, body: Payload, right: Right) -> Result<(), Problem> {
    if visit.request.method() == Method::POST {
        let Ok(Ok(body)) = body.to_bytes_limited(FORM_BYTES).await else {
            return Err(Code::BodyTooLarge.because("The form is over 3 MiB, or was cut short."));
        };
        visit.form = Pairs::parse(&body);
        refuse_other_sites(&visit.request)?;
        if !visit.form_has_csrf_token() {
            return Err(forged("The form is from another session. Load its page again."));
        }
    }
    if !visit.may(right) {
        let roles = Role::either(right.roles().iter().filter(|role| role.may(Right::UseConsole)));
        return Err(Code::Forbidden.because(format!("This takes an {roles} key.")));
    }
    Ok(())
}

/// Refuses a form that the browser says is from another site. The login has no session yet, and so no CSRF
/// token: this is its only protection.
pub fn refuse_other_sites(request: &HttpRequest) -> Result<(), Problem> {
    let own = match (request.headers().get("sec-fetch-site"), request.headers().get(ORIGIN)) {
        (Some(site), _) => site == "same-origin" || site == "none",
        // Browsers send no Sec-Fetch-Site over plain HTTP.
        (None, Some(origin)) => {
            let host = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
            host.is_some_and(|(_, host)| is_same_host(host, request.connection_info().host()))
        }
        (None, None) => true,
    };
    let detail =
        "The form came from another site, or through a proxy that changes the Host header.";
    own.then_some(()).ok_or_else(|| forged(detail))
}

/// nginx's usual `proxy_set_header Host $host` leaves out the port.
fn is_same_host(of_origin: &str, of_request: &str) -> bool {
    let port = of_origin.strip_prefix(of_request).map(|rest| rest.strip_prefix(':'));
    of_origin == of_request || port.flatten().is_some_and(|port| port.parse::<u16>().is_ok())
}

fn forged(detail: &str) -> Problem {
    Problem { title: "The form was refused".into(), ..Code::Forbidden.because(detail) }
}
