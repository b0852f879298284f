//! How many replicas one hub can keep up with.
//!
//! A replica plays Python episodes flat out, and its parcels are recorded as it sends them. A hub then gets those
//! very parcels from several senders at once, and is timed until all their episodes are in its totals.

#[path = "common/client.rs"]
mod client;
#[path = "common/server.rs"]
mod server;

use std::net::TcpListener;
use std::time::{Duration, Instant};

use actix_web::web::{self, Bytes, Data, Json, PayloadConfig};
use actix_web::{App, HttpServer};
use anyhow::{Result, ensure};
use client::Client;
use deskgym::remote::PARCELS_PATH;
use deskgym::store::{MAX_PARCEL_BYTES, Receipt};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde_json::json;
use server::Server;

const ROUNDS: usize = 3;
const PLAYING: Duration = Duration::from_secs(20);
const SESSIONS: u64 = 64;
const GROUP_SIZE: u64 = 8;
const SENDERS: usize = 10;
const TARGET: f64 = 10.0;
/// One short call an episode is the fastest that a replica can play Python, and so the hardest on a hub.
const CODE: &str = "print(len(open('states.csv').read().splitlines()))";

type Parcels = Data<Mutex<Vec<Bytes>>>;

#[actix_web::main]
async fn main() -> Result<()> {
    let parcels = Parcels::default();
    let recorder = start_recorder(parcels.clone())?;
    println!("{:>10}{:>18}{:>18}{:>8}", "episodes", "replica, a second", "hub, a second", "ratio");
    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        let (episodes, played) = play(&recorder).await?;
        let recorded = std::mem::take(&mut *parcels.lock());
        let taken = take_in(recorded, episodes).await?;
        println!("{episodes:>10}{played:>18.0}{taken:>18.0}{:>7.1}x", taken / played);
        ratios.push(taken / played);
    }
    ratios.sort_by(f64::total_cmp);
    ensure!(ratios[ROUNDS / 2] >= TARGET, "the median ratio is below {TARGET}");
    Ok(())
}

/// Stands in for the hub, so that no hub competes with the replica for the cores.
fn start_recorder(parcels: Parcels) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    let record = async |parcels: Parcels, parcel: Bytes| {
        parcels.lock().push(parcel);
        Json(Receipt::default())
    };
    let app = move || {
        App::new()
            .app_data(parcels.clone())
            .app_data(PayloadConfig::new(MAX_PARCEL_BYTES))
            .route(PARCELS_PATH, web::post().to(record))
    };
    actix_web::rt::spawn(HttpServer::new(app).workers(1).disable_signals().listen(listener)?.run());
    Ok(url)
}

/// Returns how many episodes the replica played, and how many a second. It sends its last parcels as it stops.
async fn play(recorder: &str) -> Result<(i64, f64)> {
    let replica = Server::start(tempfile::tempdir()?, &["--report-to", recorder]).await?;
    replica.http.get(replica.url("/ready")).send().await?;
    let started = Instant::now();
    let session = async |number: u64| -> Result<i64> {
        let mut client = Client::connect(&replica.websocket_url()).await?;
        let mut step = 0;
        while started.elapsed() < PLAYING {
            let seed = step * SESSIONS + number / GROUP_SIZE;
            let reset = json!({"task_id": "line-oee-L1", "seed": seed, "plain_names": true, "run": "bench", "step": step});
            client.request("reset", &reset).await?;
            client.request("step", &json!({"tool": "python", "args": {"code": CODE}})).await?;
            client
                .request("step", &json!({"tool": "submit", "args": {"answer": format!("{seed}.5")}}))
                .await?;
            step += 1;
        }
        Ok(step.cast_signed())
    };
    let episodes: i64 = try_join_all((0..SESSIONS).map(session)).await?.iter().sum();
    Ok((episodes, episodes as f64 / started.elapsed().as_secs_f64()))
}

/// Returns how many episodes a second a new hub takes in.
async fn take_in(parcels: Vec<Bytes>, episodes: i64) -> Result<f64> {
    let hub = Server::start(tempfile::tempdir()?, &[]).await?;
    hub.http.get(hub.url("/ready")).send().await?;
    let started = Instant::now();
    let send = async |parcel| {
        hub.http.post(hub.url(PARCELS_PATH)).body(parcel).send().await?.error_for_status().map(drop)
    };
    stream::iter(parcels).map(send).buffer_unordered(SENDERS).try_collect::<()>().await?;
    let counted = &hub.totals().await?[0]["episodes"];
    let seconds = started.elapsed().as_secs_f64();
    ensure!(*counted == json!(episodes), "the hub counts {counted} of {episodes} episodes");
    Ok(episodes as f64 / seconds)
}
