//! The pages at `/web`. Each is rendered whole on the server, and an open one asks for itself again
//! whenever the log changes.

mod assets;
mod chart;
mod context;
mod format;
mod highlight;
mod html;
mod live;
mod pages;
mod respond;
mod share;
mod sign_in;
mod view;

use std::sync::Arc;

use actix_web::web::{Data, Redirect, ServiceConfig};

use live::Live;
use respond::{Audience, page};

use crate::server::{Access, HttpError, Service, route};

/// Starts the live feed, and returns what adds the routes to an app.
pub fn start(service: Arc<Service>) -> impl Fn(&mut ServiceConfig) + Clone + Send {
    let live = Data::from(Live::start(service));
    move |config| {
        config.app_data(live.clone()).service((
            route("/").get(|access: Access| async move { Redirect::to(format!("{}/web", access.prefix)) }),
            page("/web", Audience::Anyone, pages::overview::render),
            page("/web/", Audience::Anyone, pages::overview::render),
            page("/web/tasks/{id}", Audience::Anyone, pages::task::render),
            page("/web/runs", Audience::Anyone, pages::runs::render),
            page("/web/runs/delete", Audience::Owner, pages::delete_run::render)
                .post(pages::delete_run::submit),
            page("/web/episodes", Audience::Owner, pages::episodes::render),
            page("/web/episodes/{id}", Audience::Owner, pages::episode::render),
            page("/web/groups/{id}", Audience::Owner, pages::group::render),
            page("/web/playground", Audience::Players, pages::playground::render),
        ));
        config.service((
            route("/web/sign-in").get(sign_in::form).post(sign_in::submit),
            route("/web/sign-out").post(sign_in::sign_out),
            route("/web/static/{file}").get(assets::serve),
            page("/web/{rest:.*}", Audience::Anyone, |_, _| {
                Err(HttpError::not_found("No page has this address."))
            }),
        ));
    }
}
