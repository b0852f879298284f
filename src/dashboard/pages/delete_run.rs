//! Deletes a run, once the owner has seen what goes with it.

use actix_web::HttpRequest;
use actix_web::HttpResponse;
use actix_web::http::header;
use actix_web::web::{Data, Form};
use askama::Template;
use serde::Deserialize;

use crate::dashboard::context::Context;
use crate::dashboard::respond::{Rendered, error_page};
use crate::dashboard::{format, sign_in};
use crate::server::{HttpError, Service, delete_episodes_of};
use crate::store::{EpisodeFilter, Matches, Reader, RunRow, Stage};

#[derive(Deserialize)]
pub struct Chosen {
    run: String,
}

#[derive(Template)]
#[template(path = "delete_run.html")]
struct Confirmation<'a> {
    context: &'a Context,
    run: RunRow,
    is_being_played: bool,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let Chosen { run: name } = context.query.read_rest()?;
    let run = log
        .runs()?
        .into_iter()
        .find(|run| run.name == name)
        .ok_or_else(|| HttpError::not_found("No run has this name."))?;
    let open = EpisodeFilter { run: Some(name), outcome: Some(Stage::Open), ..EpisodeFilter::default() };
    let is_being_played = log.count_matches(&open)? != Matches::Exactly(0);
    Ok(Confirmation { context, run, is_being_played }.render()?)
}

pub async fn submit(
    service: Data<Service>,
    request: HttpRequest,
    form: Form<Chosen>,
) -> Result<HttpResponse, HttpError> {
    let context = &Context::of(service.clone().into_inner(), &request, false);
    if !context.is_owner() {
        return sign_in::ask(context);
    }
    if let Err(error) = context.query.refuse_unread() {
        return error_page(context, &error);
    }
    match delete_episodes_of(&service, form.into_inner().run).await {
        Ok(deleted) => {
            let runs = context.url(&format!("/web/runs?deleted={deleted}"));
            Ok(HttpResponse::SeeOther().insert_header((header::LOCATION, runs)).finish())
        }
        Err(error) => error_page(context, &error),
    }
}
