//! OpenEnv over WebSocket, HTTP and JSON-RPC, and the log's API.

mod about;
mod access;
mod agent;
mod api;
mod auto_level;
mod default_session;
mod descriptors;
mod download_ticket;
mod error;
mod figures_api;
mod http;
mod hub;
mod hub_api;
mod instances;
mod json_rpc;
mod lease;
mod limits;
mod log_access;
mod mcp;
mod metrics;
mod metrics_api;
mod modes;
mod openapi;
mod openapi_examples;
mod origin;
mod page_api;
mod pictures;
mod query;
mod reset;
mod role;
mod routing;
mod runs;
mod served_episode;
mod service;
mod session;
mod session_cookie;
mod session_table;
mod sessions;
mod task_api;
mod token;
mod tool_api;
mod websocket;
mod weights;
mod workers;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use actix_web::middleware::from_fn;
use actix_web::web::{self, Data, ServiceConfig};
use actix_web::{App, HttpServer};

pub use access::Access;
pub use api::{delete_episodes_of, picture_type};
pub use descriptors::make_room_for_sessions;
pub use error::HttpError;
pub use log_access::read_log_as_it_is;
pub use query::Query;
pub use role::Role;
pub use routing::route;
pub use runs::check_may_read_run;
pub use service::{Service, Settings};
pub use token::{COOKIE, Token};

use crate::interface::Interface;
use crate::sandbox::cores;

/// Once every call has been answered, only idle connections are left to wait for.
const LAST_WRITES_S: u64 = 1;
/// Longer than clients and proxies keep an idle connection (httpx 5 s, nginx 60 s, Traefik 90 s). If we
/// closed first, a request sent at that moment would be lost.
const KEEP_ALIVE: Duration = Duration::from_secs(120);

/// Serves until `stop` resolves. Then it finishes the calls in flight, writes the log and leaves no
/// process or workspace. `pages` adds the routes of the dashboard.
pub async fn run(
    service: Arc<Service>,
    listener: TcpListener,
    pages: impl Fn(&mut ServiceConfig) + Clone + Send + 'static,
    stop: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<()> {
    let data = Data::from(service.clone());
    let stopping = service.clone();
    let workers = cores();
    crate::sandbox::keep_arenas_small();
    limits::drop_clients_that_never_read(&listener, service.settings.idle_limit)?;
    let server = HttpServer::new(move || {
        let mut app = App::new()
            .app_data(data.clone())
            .wrap(origin::cors(&data.settings))
            .wrap(from_fn(origin::guard))
            .wrap(from_fn(limits::guard))
            .wrap(from_fn(access::identify))
            .configure(metrics_api::routes)
            .configure(page_api::routes)
            .configure(&pages);
        for interface in Interface::ALL {
            app = app.service(openenv(&format!("/{}", interface.name()), interface));
        }
        app.service(openenv("", data.settings.interface)).default_service(web::to(routing::not_found))
    })
    .workers(workers)
    .max_connections(descriptors::max_connections().div_ceil(workers))
    .client_request_timeout(limits::time_to_send(&service.settings))
    .tcp_nodelay(true)
    .keep_alive(KEEP_ALIVE)
    // Lingering would hold up every WebSocket client's `close`. A short linger is worse than none:
    // it can expire before it starts, and then never wakes the connection.
    .client_disconnect_timeout(Duration::ZERO)
    .shutdown_timeout(LAST_WRITES_S)
    .shutdown_signal(async move {
        stop.await;
        stopping.finish_calls().await;
    })
    .listen(listener)?
    .run();
    let served = tokio::select! {
        served = server => served,
        never = service.sessions.expire_idle() => never,
        never = service.report() => never,
    };
    service.close().await;
    served
}

fn openenv(prefix: &str, interface: Interface) -> actix_web::Scope {
    web::scope(prefix)
        .app_data(Data::new(interface))
        .configure(websocket::routes)
        .configure(http::routes)
        .configure(mcp::routes)
        .configure(agent::routes)
        .configure(about::routes)
        .configure(modes::routes)
        .configure(openapi::routes)
        .configure(api::routes)
        .configure(figures_api::routes)
        .configure(hub_api::routes)
        .configure(weights::routes)
        .configure(tool_api::routes)
        .configure(task_api::routes)
}
