//! Trades the token for a cookie, and takes the cookie back.

use actix_web::http::{StatusCode, header};
use actix_web::web::{Data, Form};
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;
use serde::Deserialize;

use super::context::Context;
use super::html::html;
use crate::server::{COOKIE, HttpError, Service};

const COOKIE_LIFE_S: u32 = 30 * 24 * 3600;
/// Inside a Space's iframe, browsers keep only a partitioned cookie, which needs TLS.
const PARTITIONED: &str = "SameSite=None; Secure; Partitioned";
const PLAIN: &str = "SameSite=Lax";

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    context: &'a Context,
    next: &'a str,
    problem: Problem,
}

#[derive(PartialEq)]
enum Problem {
    None,
    WrongToken,
    /// The token was right, but the browser did not send the cookie back.
    CookieBlocked,
}

#[derive(Deserialize)]
pub struct Submission {
    token: String,
    #[serde(default)]
    next: String,
}

/// Stands in for a page that needs the token.
pub fn ask(context: &Context) -> Result<HttpResponse, HttpError> {
    let next = &context.own_address();
    Ok(html(StatusCode::UNAUTHORIZED, SignIn { context, next, problem: Problem::None }.render()?.into()))
}

pub async fn form(service: Data<Service>, request: HttpRequest) -> Result<HttpResponse, HttpError> {
    let context = &Context::of(service.into_inner(), &request, false);
    let next = context.parameter("next");
    // The link that the server prints. It leads to an address that no longer holds the token.
    if context.visit.access.has_token_in_path {
        return Ok(set_cookie(context, &next));
    }
    if context.is_owner() {
        return Ok(HttpResponse::SeeOther()
            .insert_header((header::LOCATION, context.url(own_page(&next))))
            .finish());
    }
    let problem =
        if context.parameter("accepted").is_empty() { Problem::None } else { Problem::CookieBlocked };
    Ok(html(StatusCode::OK, SignIn { context, next: &next, problem }.render()?.into()))
}

pub async fn submit(
    service: Data<Service>,
    request: HttpRequest,
    form: Form<Submission>,
) -> Result<HttpResponse, HttpError> {
    let context = &Context::of(service.into_inner(), &request, false);
    if !context.service.token.is(&form.token) {
        let page = SignIn { context, next: &form.next, problem: Problem::WrongToken };
        return Ok(html(StatusCode::UNAUTHORIZED, page.render()?.into()));
    }
    Ok(set_cookie(context, &form.next))
}

/// Leads to an address without the `/t/<token>` prefix, which would sign the reader in again.
pub async fn sign_out() -> HttpResponse {
    let mut response = HttpResponse::SeeOther();
    // To a browser these are two cookies, and it may hold either.
    for reach in [PLAIN, PARTITIONED] {
        response
            .append_header((header::SET_COOKIE, format!("{COOKIE}=; Path=/; Max-Age=0; HttpOnly; {reach}")));
    }
    response
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .insert_header((header::LOCATION, "/web"))
        .finish()
}

fn set_cookie(context: &Context, next: &str) -> HttpResponse {
    let reach = if context.origin().starts_with("https:") { PARTITIONED } else { PLAIN };
    let value = context.service.token.cookie_value();
    let cookie = format!("{COOKIE}={value}; Path=/; Max-Age={COOKIE_LIFE_S}; HttpOnly; {reach}");
    // By way of the form, which can then tell whether the cookie stuck.
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("next", own_page(next)), ("accepted", "1")])
        .finish();
    HttpResponse::SeeOther()
        .insert_header((header::SET_COOKIE, cookie))
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .insert_header((header::LOCATION, format!("/web/sign-in?{query}")))
        .finish()
}

/// Never another site, and nothing that could break out of a header.
fn own_page(next: &str) -> &str {
    if next.starts_with("/web") && next.bytes().all(|byte| byte.is_ascii_graphic()) { next } else { "/web" }
}
