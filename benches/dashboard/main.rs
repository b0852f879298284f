//! What the dashboard costs: its pages as the log grows, migrating a large log, and open pages to the steps being served.

#[path = "../common/client.rs"]
mod client;
mod fill;
mod migration;
#[path = "../common/server.rs"]
mod server;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use client::Client;
use futures_util::future::try_join_all;
use serde_json::json;
use server::Server;

const SMALL_LOG: u64 = 10_000;
const TICK_HEADER: &str = "X-Deskgym-Tick";
const TARGET: f64 = 2.0;
const PAGES: [&str; 15] = [
    "/web",
    "/web?run=*",
    "/web?run=run-2",
    "/web/tasks/line-oee-L2",
    "/web/tasks/line-oee-L2?run=run-2",
    "/web/episodes",
    "/web/episodes?run=run-2&task_id=line-oee-L2",
    "/web/episodes?task_id=line-oee-L2&outcome=wrong",
    "/web/episodes?run=run-0&outcome=error",
    "/web/episodes?run=run-2&interface=tools&split=train&step=32-39",
    "/web/episodes?run=run-2&decoy=guessed",
    "/web/episodes?run=*&step=32-39",
    "/web/episodes/5001",
    "/web/groups/5001",
    "/web/runs?a=run-1&b=run-2",
];
const PAGE_LOADS: usize = 200;
const SESSIONS: usize = 32;
const ROUND: Duration = Duration::from_secs(3);

#[derive(Parser)]
struct Args {
    /// Episodes in the large log
    #[arg(long, default_value_t = 1_000_000)]
    episodes: u64,
    #[arg(long, default_value_t = 50)]
    dashboards: usize,
    /// Pairs of rounds, with the dashboards and without
    #[arg(long, default_value_t = 60)]
    rounds: usize,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    let small = Server::start(log_of(SMALL_LOG).await?, &[]).await?;
    let large = log_of(args.episodes).await?;
    let old = migration::as_format_1(large.path())?;
    let large = Server::start(large, &[]).await?;
    let worst = compare_pages(&small, &large, args.episodes).await?;
    migration::migrate_with_kills(old, &large.totals().await?).await?;
    if args.rounds > 0 {
        compare_throughput(&large, &args).await?;
    }
    ensure!(worst <= TARGET, "a page takes {worst:.2} times as long");
    Ok(())
}

/// Returns the highest ratio. A page's first load also works out what later ones keep until it changes.
async fn compare_pages(small: &Server, large: &Server, episodes: u64) -> Result<f64> {
    let heading = "median ms to load a page, by episodes logged";
    println!("{heading:66}{SMALL_LOG:>10}{episodes:>10}{:>8}{:>24}", "ratio", "first load of each");
    let mut worst = 0.0_f64;
    for page in PAGES {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..PAGE_LOADS {
            for (server, times) in [small, large].into_iter().zip(&mut times) {
                let started = Instant::now();
                load(server, page, None).await?;
                times.push(started.elapsed().as_secs_f64() * 1000.0);
            }
        }
        let first = times.each_ref().map(|times| times[0]);
        let [small, large] = times.map(|times| median_with_interval(times).0);
        println!("{page:66}{small:10.2}{large:10.2}{:7.2}x{:14.1}{:10.1}", large / small, first[0], first[1]);
        worst = worst.max(large / small);
    }
    Ok(worst)
}

/// Reads a whole page or, with a tick, its next refresh. Returns the page's tick.
async fn load(server: &Server, page: &str, tick: Option<&str>) -> Result<String> {
    let mut request = server.http.get(server.url(page));
    if let Some(tick) = tick {
        request = request.header(TICK_HEADER, tick);
    }
    let response = request.send().await?;
    let tick = response.headers().get(TICK_HEADER).context("no tick")?.to_str()?.to_owned();
    response.error_for_status()?.bytes().await?;
    Ok(tick)
}

async fn compare_throughput(server: &Server, args: &Args) -> Result<()> {
    // Readers of one page share its rendering, so every other dashboard shows a page that few others do.
    let catalog = deskgym::desks::Catalog::built_in();
    let page = |reader: usize| match reader % 10 {
        0 => "/web/episodes".to_owned(),
        even if even % 2 == 0 => "/web".to_owned(),
        _ => format!("/web/tasks/{}", catalog.tasks()[reader / 2 % catalog.tasks().len()].id),
    };
    let pages: Vec<_> = (0..args.dashboards).map(page).collect();
    let mut ticks = vec!["none".to_owned(); pages.len()];
    let (mut alone, mut ratios, mut refreshes) = (Vec::new(), Vec::new(), 0);
    for round in 0..args.rounds {
        let mut rates = [0.0; 2];
        // Taking turns to go first cancels any drift.
        for is_watched in [round % 2 == 0, round % 2 == 1] {
            let counted = std::cell::Cell::new(0_u32);
            let watchers =
                pages.iter().zip(&mut ticks).map(|(page, tick)| watch(server, page, tick, &counted));
            rates[usize::from(is_watched)] = tokio::select! {
                rate = steps_a_second(server) => rate?,
                Err(error) = try_join_all(watchers), if is_watched => return Err(error),
            };
            refreshes += counted.get();
        }
        alone.push(rates[0]);
        ratios.push(rates[1] / rates[0]);
    }
    let costs: Vec<_> = ratios.iter().map(|ratio| 100.0 * (1.0 - ratio)).collect();
    let (cost, low, high) = median_with_interval(costs);
    let each_second = f64::from(refreshes) / (args.dashboards * args.rounds) as f64 / ROUND.as_secs_f64();
    println!(
        "\n{:.0} steps a second from {SESSIONS} sessions, with no dashboard open",
        median_with_interval(alone).0
    );
    println!(
        "{} dashboards, each refreshed {each_second:.1} times a second, cost {cost:.1}%",
        args.dashboards
    );
    println!("(the median of {} pairs of rounds; 95% interval {low:.1}% to {high:.1}%)", args.rounds);
    Ok(())
}

/// As `static/live.js` does.
async fn watch(
    server: &Server,
    page: &str,
    tick: &mut String,
    refreshes: &std::cell::Cell<u32>,
) -> Result<()> {
    loop {
        *tick = load(server, page, Some(tick)).await?;
        refreshes.set(refreshes.get() + 1);
    }
}

/// Steps that run no code are the cheapest, so they feel the dashboards most.
async fn steps_a_second(server: &Server) -> Result<f64> {
    let (list, submit) = (json!({"tool": "list_files"}), json!({"tool": "submit", "args": {"answer": 1}}));
    let started = Instant::now();
    let play = async |session: usize| -> Result<u32> {
        let mut client = Client::connect(&server.websocket_url()).await?;
        let mut steps = 0;
        while started.elapsed() < ROUND {
            let reset =
                json!({"task_id": "loan-desk-L1", "seed": steps / 32, "plain_names": true, "group": session});
            client.request("reset", &reset).await?;
            for action in [&list; 7].into_iter().chain([&submit]) {
                client.request("step", action).await?;
                steps += 1;
            }
        }
        Ok(steps)
    };
    let steps: u32 = try_join_all((0..SESSIONS).map(play)).await?.iter().sum();
    Ok(f64::from(steps) / started.elapsed().as_secs_f64())
}

/// The interval is that of the sign test, so it assumes nothing of the noise.
fn median_with_interval(mut values: Vec<f64>) -> (f64, f64, f64) {
    values.sort_by(f64::total_cmp);
    let (middle, last) = (values.len() / 2, values.len() - 1);
    let reach = (0.98 * (values.len() as f64).sqrt()).ceil() as usize;
    (values[middle], values[middle.saturating_sub(reach)], values[(middle + reach).min(last)])
}

async fn log_of(episodes: u64) -> Result<tempfile::TempDir> {
    eprintln!("logging {episodes} episodes");
    let data = tempfile::tempdir()?;
    fill::fill(data.path(), episodes).await?;
    Ok(data)
}
