//! The page at `/web`.

use actix_web::http::header;
use actix_web::web::{Data, Redirect, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;
use serde::Deserialize;

use crate::server::{HttpError, Service, query, read_log, route};
use crate::store::{self, TaskStats};

#[derive(Deserialize)]
struct Filter {
    run: Option<String>,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    service: &'a Service,
    run: Option<String>,
    /// Every task, with its statistics in each interface that it has been played through.
    tasks: Vec<(&'a str, Vec<&'a TaskStats>)>,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/").get(|| async { Redirect::to("/web") }),
        route("/web").get(overview),
        route("/web/").get(overview),
    ));
}

async fn overview(service: Data<Service>, request: HttpRequest) -> Result<HttpResponse, HttpError> {
    let Filter { run } = query(&request)?;
    let wanted_run = run.clone();
    let stats = read_log(&service, move |log| store::task_stats(log, wanted_run.as_deref())).await?;
    let tasks = service.catalog.tasks().iter().map(|task| {
        let is_current =
            |stats: &&TaskStats| stats.task_id == task.id && stats.family_version == task.family.version;
        (task.id.as_str(), stats.iter().filter(is_current).collect())
    });
    let page =
        Overview { service: &service, run, tasks: tasks.collect() }.render().map_err(HttpError::internal)?;
    Ok(HttpResponse::Ok()
        .content_type(header::ContentType::html())
        .insert_header((header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'"))
        .body(page))
}
