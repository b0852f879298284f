//! `deskgym screen --model`

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::value_parser;
use futures_util::{StreamExt, future, stream};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::Args;
use super::own_server::with_server;
use crate::cli::options::label;
use crate::cli::output::{print_json, print_table, progress_bar};
use crate::desks::Catalog;
use crate::interface::Interface;
use crate::lab::remote::ServedTask;
use crate::lab::screen::{
    Attempt, Budgets, Endpoint, EndpointSettings, Player, Progress, Stopped, TokenCounter,
};
use crate::store::Cause;
use crate::task::{Stream, TaskRef};

const GROUPS: u32 = 4;
const KEY_VARIABLE: &str = "OPENAI_API_KEY";
/// A new server makes its first shell task wait while it installs packages.
const SERVER_PATIENCE: Duration = Duration::from_secs(900);
const MAX_EPISODES: u128 = 1_000_000;
const MAX_TOKENS: i64 = 1 << 24;
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model's name at the endpoint
    #[arg(long, requires = "base_url", value_parser = label)]
    pub model: Option<String>,
    /// An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL", env = "OPENAI_BASE_URL", hide_env_values = true)]
    base_url: Option<String>,
    /// The variable that holds the endpoint's key [default: OPENAI_API_KEY, if it is set]
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// A tokenizer.json, its folder, or a model on the Hub [default: the model's name]
    #[arg(long, value_name = "SOURCE")]
    tokenizer: Option<String>,
    /// Further fields of each request, as a JSON object; null leaves one out
    #[arg(long, value_name = "JSON", value_parser = fields)]
    extra: Vec<Map<String, Value>>,
    /// The sampling temperature
    #[arg(long, default_value_t = 0.7, value_parser = temperature)]
    temperature: f64,
    /// The budget for the model's replies and every observation after the first
    #[arg(long, value_name = "N", default_value_t = 8192, value_parser = value_parser!(u32).range(1..=MAX_TOKENS))]
    completion_tokens: u32,
    /// The budget for the whole conversation
    #[arg(long, value_name = "N", default_value_t = 16_384, value_parser = value_parser!(u32).range(1..=MAX_TOKENS))]
    context_tokens: u32,
    /// The interface to play through
    #[arg(long, default_value = "tools", ignore_case = true)]
    pub interface: Interface,
    /// How often a request that failed is sent again
    #[arg(long, value_name = "N", default_value_t = 6)]
    retries: u32,
    /// How long to wait for one reply
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    timeout_s: u32,
}

fn fields(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text)
        .map_err(|error| format!(r#"expected a JSON object, such as '{{"top_p": 0.9}}' ({error})"#))
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("expected a number, 0 or more")
}

impl Options {
    fn endpoint(&self, model: &str) -> Result<EndpointSettings> {
        let key = std::env::var(self.api_key_env.as_deref().unwrap_or(KEY_VARIABLE)).unwrap_or_default();
        let key = Some(key.trim().to_owned()).filter(|key| !key.is_empty());
        // The flag's value stays out of the message, as it may be the key itself.
        ensure!(key.is_some() || self.api_key_env.is_none(), "--api-key-env names no variable that is set");
        let mut fields = Map::from_iter([("temperature".to_owned(), json!(self.temperature))]);
        fields.extend(self.extra.iter().flatten().map(|(field, value)| (field.clone(), value.clone())));
        Ok(EndpointSettings {
            model: model.to_owned(),
            base_url: self.base_url.clone().unwrap_or_default(),
            key,
            fields,
            retries: self.retries,
            timeout: Duration::from_secs(self.timeout_s.into()),
        })
    }

    /// Of all that decides how well the model does, so that one run never mixes two settings.
    fn digest(&self, endpoint: &EndpointSettings) -> String {
        let mut settings =
            json!([endpoint.model, endpoint.fields, self.completion_tokens, self.context_tokens]);
        settings.sort_all_objects();
        Sha256::digest(settings.to_string())[..6].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

#[derive(Default, Serialize)]
struct Row {
    task_id: String,
    /// Those with a reward.
    episodes: u32,
    solved: u32,
    causes: BTreeMap<Cause, u32>,
    mean_completion_tokens: Option<f64>,
    /// Lost to a failure, or not reached.
    unplayed: u32,
}

pub async fn run(args: &Args, model: &str, catalog: Catalog) -> Result<ExitCode> {
    let (options, stop) = (&args.model, CancellationToken::new());
    let run = args.run.as_deref().unwrap_or(model);
    let bar = progress_bar(0)?.with_message(run.to_owned());
    let settings = options.endpoint(model)?;
    let digest = &options.digest(&settings);
    let shared_bar = bar.clone();
    let endpoint = Endpoint::new(settings, stop.clone(), Box::new(move |text| warn(&shared_bar, text)))?;
    let source = options.tokenizer.as_deref().unwrap_or(model);
    let tokens = TokenCounter::load(source).await.with_context(|| {
        format!("cannot load the tokenizer {source:?}; name a tokenizer.json or a model on the Hub with --tokenizer")
    })?;

    let screen = async |url: &str| {
        let remote = &args.token.remote(url)?.with_patience(SERVER_PATIENCE);
        let plan = plan(args, &remote.tasks(options.interface).await?, digest)?;
        let player = Player {
            remote,
            endpoint,
            tokens,
            interface: options.interface,
            action_schema: remote.action_schema(options.interface).await?,
            budgets: Budgets { completion: options.completion_tokens, context: options.context_tokens },
            stop: &stop,
        };
        let load = || Progress::load(remote, run, options.interface, digest);
        play(&player, run, &plan, &load().await?, args.concurrency, &bar).await;
        Ok(summarize(&plan, &load().await?))
    };
    let screen = async |url: &str| until_interrupted(screen(url), &stop, &bar).await;
    let (rows, was_interrupted) = match &args.url {
        Some(url) => screen(url).await?,
        None => with_server(args, catalog, screen).await?,
    };
    bar.finish_and_clear();

    if let Some(rows) = &rows {
        if args.json { print_json(rows) } else { print_rows(rows) }?;
        let unplayed: u32 = rows.iter().map(|row| row.unplayed).sum();
        if unplayed == 0 {
            return Ok(ExitCode::SUCCESS);
        }
        eprintln!("episodes without a reward: {unplayed}; run the same command again to play them");
    }
    Ok(if was_interrupted { INTERRUPTED.into() } else { ExitCode::FAILURE })
}

/// The first signal lets the replies in flight reach the log, and the second does not wait for them.
async fn until_interrupted<T>(
    work: impl Future<Output = Result<T>>,
    stop: &CancellationToken,
    bar: &ProgressBar,
) -> Result<(Option<T>, bool)> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (mut work, mut was_interrupted) = (Box::pin(work), false);
    loop {
        tokio::select! {
            result = &mut work => return Ok((Some(result?), was_interrupted)),
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        if std::mem::replace(&mut was_interrupted, true) {
            return Ok((None, true));
        }
        stop.cancel();
        warn(bar, "stopping once the replies in flight are logged; press Ctrl-C again to leave without them");
    }
}

/// A group of every task before the next of any, so that a screening cut short still covers them all.
fn plan(args: &Args, served: &[ServedTask], digest: &str) -> Result<Vec<Attempt>> {
    let mut tasks = Vec::new();
    for TaskRef { task_id, instance } in args.tasks.iter().map(|text| TaskRef::parse(text)) {
        let task =
            served.iter().find(|task| task.task_id.eq_ignore_ascii_case(task_id)).ok_or_else(|| {
                let nearest =
                    served.iter().map(|task| &task.task_id).min_by_key(|id| strsim::levenshtein(id, task_id));
                let (interface, nearest) =
                    (args.model.interface.name(), nearest.map_or("none", String::as_str));
                anyhow!(
                    "the server's {interface} interface has no task {task_id:?}; the nearest is {nearest}"
                )
            })?;
        if !tasks.contains(&(&task.task_id, task.family_version, instance)) {
            tasks.push((&task.task_id, task.family_version, instance));
        }
    }
    if tasks.is_empty() {
        tasks.extend(served.iter().map(|task| (&task.task_id, task.family_version, None)));
    }
    let groups = args.steps.unwrap_or(GROUPS);
    let episodes = u128::from(groups) * u128::from(args.group_size) * tasks.len() as u128;
    ensure!(episodes <= MAX_EPISODES, "that is {episodes} episodes, and the limit is {MAX_EPISODES}");

    let mut plan = Vec::new();
    for group in (0..groups).map(|number| format!("group-{number}")) {
        for &(task_id, family_version, instance) in &tasks {
            let drawn = args.draw_seed(&mut Stream::new(task_id, args.seed.unwrap_or(0), &group));
            plan.extend((0..args.group_size).map(|number| Attempt {
                task_id: task_id.clone(),
                family_version,
                seed: instance.unwrap_or(drawn),
                group: group.clone(),
                episode_id: format!("{digest}-{number}"),
            }));
        }
    }
    Ok(plan)
}

async fn play(
    player: &Player<'_>,
    run: &str,
    plan: &[Attempt],
    earlier: &Progress,
    concurrency: u16,
    bar: &ProgressBar,
) {
    let open: Vec<_> = plan.iter().filter(|attempt| earlier.result(attempt).is_none()).collect();
    bar.set_length(plan.len() as u64);
    bar.set_position((plan.len() - open.len()) as u64);
    bar.enable_steady_tick(Duration::from_secs(1));
    let play = async |attempt: &Attempt| {
        player.play(&attempt.reset(run), earlier.paid_replies(player.remote, attempt).await?).await
    };
    let wanted = stream::iter(open).take_while(|_| future::ready(!player.stop.is_cancelled()));
    let playing = wanted.for_each_concurrent(usize::from(concurrency), |attempt| async move {
        match play(attempt).await {
            Ok(()) => bar.inc(1),
            Err(error) if error.is::<Stopped>() => {}
            Err(error) => {
                warn(bar, &format!("an episode of {} has no reward: {error:#}", attempt.task_id));
                // A server that has gone would refuse all the rest too.
                if error.downcast_ref().is_some_and(reqwest::Error::is_connect) {
                    player.stop.cancel();
                }
            }
        }
    });
    playing.await
}

fn warn(bar: &ProgressBar, text: &str) {
    bar.suspend(|| tracing::warn!("{text}"));
}

fn summarize(plan: &[Attempt], progress: &Progress) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for attempt in plan {
        let index = rows.iter().position(|row| row.task_id == attempt.task_id).unwrap_or_else(|| {
            rows.push(Row { task_id: attempt.task_id.clone(), ..Row::default() });
            rows.len() - 1
        });
        let row = &mut rows[index];
        let Some((cause, tokens)) =
            progress.result(attempt).and_then(|it| it.cause.zip(it.completion_tokens))
        else {
            row.unplayed += 1;
            continue;
        };
        row.episodes += 1;
        row.solved += u32::from(cause == Cause::Solved);
        *row.causes.entry(cause).or_default() += 1;
        let mean = row.mean_completion_tokens.get_or_insert(0.0);
        *mean += (f64::from(tokens) - *mean) / f64::from(row.episodes);
    }
    rows
}

fn print_rows(rows: &[Row]) -> std::io::Result<()> {
    let mut table = vec![["task", "episodes"].map(String::from).to_vec()];
    table[0].extend(Cause::ALL.map(Cause::words).into_iter().chain(["mean tokens".into()]));
    for row in rows {
        let mut cells = vec![row.task_id.clone(), row.episodes.to_string()];
        cells.extend(Cause::ALL.map(|cause| row.causes.get(&cause).unwrap_or(&0).to_string()));
        cells.push(row.mean_completion_tokens.map_or("-".into(), |mean| format!("{mean:.0}")));
        table.push(cells);
    }
    print_table(table)
}
