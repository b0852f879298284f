//! How this server seeds and isolates, for a client that must know before it trains.

use actix_web::web::{Data, Json, ServiceConfig};
use clap::ValueEnum;
use serde_json::{Map, Value, json};

use super::Service;
use super::routing::route;

pub fn routes(config: &mut ServiceConfig) {
    config.service(route("/api/modes").get(modes));
}

async fn modes(service: Data<Service>) -> Json<Value> {
    let (settings, seeding) = (&service.settings, &service.settings.seeding);
    let rules = service.catalog.tasks().iter().filter_map(|task| {
        let rule = seeding.unseeded.unwrap_or(task.unseeded).to_possible_value()?;
        Some((task.id.clone(), json!(rule.get_name())))
    });
    Json(json!({
        "isolation": settings.isolation,
        "secret": if settings.is_secret_given { "given" } else { "drawn" },
        "ignore_seed": seeding.ignore_seed,
        "window_s": seeding.window_s,
        "unseeded": Map::from_iter(rules),
    }))
}
