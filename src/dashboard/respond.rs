//! Turns a page's render function into a route: access, refreshes and errors.

use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Data};
use actix_web::{HttpRequest, HttpResponse, Resource, ResponseError};
use askama::Template;

use super::context::Context;
use super::html::html;
use super::live::Live;
use super::sign_in;
use crate::server::{HttpError, Role, Service, read_log_as_it_is, route};
use crate::store::Reader;

/// A refresh sends the tick that it has and waits for the next, or sends "none" and is answered at once.
const TICK_HEADER: &str = "X-Deskgym-Tick";

pub type Rendered = Result<String, HttpError>;
type Render = fn(&Context, &Reader) -> Rendered;

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Anyone,
    Players,
    Owner,
}

impl Audience {
    fn includes(self, role: Role) -> bool {
        match self {
            Self::Anyone => true,
            Self::Players => role.may_play(),
            Self::Owner => role.is_owner(),
        }
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    context: &'a Context,
    error: &'a HttpError,
}

impl From<askama::Error> for HttpError {
    fn from(error: askama::Error) -> Self {
        Self::internal(error)
    }
}

pub fn error_page(context: &Context, error: &HttpError) -> Result<HttpResponse, HttpError> {
    Ok(html(error.status_code(), ErrorPage { context, error }.render()?.into()))
}

pub fn page(path: &str, audience: Audience, render: Render) -> Resource {
    route(path).get(move |service, live, request| respond(service, live, request, audience, render))
}

async fn respond(
    service: Data<Service>,
    live: Data<Live>,
    request: HttpRequest,
    audience: Audience,
    render: Render,
) -> Result<HttpResponse, HttpError> {
    let is_refresh = request.headers().contains_key(TICK_HEADER);
    let seen = request.headers().get(TICK_HEADER).and_then(|tick| tick.to_str().ok()?.parse().ok());
    let context = || Context::of(service.clone().into_inner(), &request, is_refresh);
    let visit = context().visit;
    if !audience.includes(visit.access.role) {
        return sign_in::ask(&context());
    }
    let rendered = || {
        let context = context();
        let page = move |log: &Reader| {
            let page = render(&context, log)?;
            context.query.refuse_unread()?;
            Ok::<_, HttpError>(Bytes::from(page))
        };
        async { read_log_as_it_is(&service, move |log| Ok(page(log))).await? }
    };
    let (tick, body) = match seen {
        None => {
            service.log.catch_up().await;
            (live.current(), rendered().await)
        }
        Some(seen) => {
            let stopping = || HttpError::new(StatusCode::SERVICE_UNAVAILABLE, "The server is shutting down");
            let tick = live.after(seen).await.ok_or_else(stopping)?;
            (tick.number, tick.page(&visit).get_or_init(rendered).await.clone())
        }
    };
    let mut response = match body {
        Ok(body) => html(StatusCode::OK, body),
        Err(error) if error.status_code() == StatusCode::UNAUTHORIZED => sign_in::ask(&context())?,
        Err(error) => error_page(&context(), &error)?,
    };
    response.headers_mut().insert(TICK_HEADER.parse().map_err(HttpError::internal)?, tick.into());
    Ok(response)
}
