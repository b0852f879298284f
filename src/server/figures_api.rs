//! The dashboard's figures as JSON.

use actix_web::HttpResponse;
use actix_web::web::{Data, ServiceConfig};
use serde::Deserialize;
use serde_json::json;

use super::log_access::read_figures;
use super::routing::{large_json, route};
use super::runs::check_may_read_run;
use super::{Access, Query, Service};
use crate::signal::compare::{Choice, compare};
use crate::signal::curve::Curves;
use crate::signal::figures::{Figures, View};
use crate::store::{Axis, Named};
use crate::task::Split;

type Reply = actix_web::Result<HttpResponse>;

#[derive(Deserialize)]
struct OfTask {
    #[serde(alias = "task")]
    task_id: Option<String>,
}

#[derive(Deserialize)]
struct Along {
    axis: Option<Named<Axis>>,
}

#[derive(Deserialize)]
struct Runs {
    a: String,
    b: String,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/api/stats").get(stats),
        route("/api/curve").get(curve),
        route("/api/compare").get(comparison),
    ));
}

/// Reads the filters that are left, and the task's id as the log spells it.
fn view(access: &Access, service: &Service, query: &Query) -> actix_web::Result<(View, Option<String>)> {
    let OfTask { task_id } = query.read()?;
    let view: View = query.read_rest()?;
    if let Some(run) = view.run() {
        check_may_read_run(service, access.role, run)?;
    }
    Ok((view, task_id.map(|id| service.logged_task_id(&id)).transpose()?))
}

async fn stats(access: Access, service: Data<Service>, query: Query) -> Reply {
    let (view, task_id) = view(&access, &service, &query)?;
    let tasks = read_figures(&service, move |source| {
        let mut rows = Vec::new();
        for stats in source.log.task_stats(view.run(), task_id.as_deref())? {
            if view.admits(&stats, &source) {
                let mut row = json!(stats);
                row["verdict"] = json!(source.signal(view.run(), &stats)?.verdict());
                rows.push(row);
            }
        }
        Ok(rows)
    });
    let tasks = tasks.await?;
    let stats = move || {
        json!({
            "tasks": tasks,
            "missed_episodes": service.log.missed_episodes(),
            "busy_replies": service.busy_replies(),
            "abandoned_after_busy": service.abandoned_after_busy(),
        })
    };
    Ok(large_json(stats).await?)
}

async fn curve(access: Access, service: Data<Service>, query: Query) -> Reply {
    let Along { axis } = query.read()?;
    let (view, task_id) = view(&access, &service, &query)?;
    let body = read_figures(&service, move |source| {
        let figures = Figures::load(source, &view, task_id.as_deref())?;
        let mut curves = Curves::of(&figures, axis.map(|Named(axis)| axis))?;
        if let Some(Named(split)) = view.split {
            curves.lines.retain(|line| line.split == split);
            curves.levels.retain(|_| split == Split::Train);
        }
        let Curves { axis, lines, levels, .. } = curves;
        Ok(json!({
            "run": figures.run, "task_id": task_id, "interface": figures.interface, "interfaces": figures.interfaces,
            "axis": axis, "lines": lines, "levels": levels,
        }))
    });
    let body = body.await?;
    Ok(large_json(move || body).await?)
}

async fn comparison(access: Access, service: Data<Service>, query: Query) -> Reply {
    let mut choice: Choice = query.read()?;
    let Runs { a, b } = query.read_rest()?;
    for run in [&a, &b] {
        check_may_read_run(&service, access.role, run)?;
    }
    choice.task_id = choice.task_id.map(|id| service.logged_task_id(&id)).transpose()?;
    let comparison = read_figures(&service, move |source| compare(source, [&a, &b], &choice)).await?;
    Ok(large_json(move || comparison).await?)
}
