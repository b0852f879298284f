//! `deskgym screen --model`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use futures_util::{StreamExt, future, stream};
use indicatif::ProgressBar;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::Args;
use super::own_server::with_server;
use super::plan::plan;
use super::summary::{print_rows, summarize};
use crate::cli::options::label;
use crate::cli::output::{print_json, progress_bar};
use crate::cli::signals::StopSignals;
use crate::desks::Catalog;
use crate::interface::Interface;
use crate::screen::{Attempt, Budgets, Endpoint, EndpointSettings, Player, Progress, Stopped, TokenCounter};

const KEY_VARIABLE: &str = "OPENAI_API_KEY";
/// A new server makes its first shell task wait while it installs packages.
const SERVER_PATIENCE: Duration = Duration::from_secs(900);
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
        hex::encode(&Sha256::digest(settings.to_string())[..6])
    }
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
    let mut signals = StopSignals::listen()?;
    let (mut work, mut was_interrupted) = (Box::pin(work), false);
    loop {
        tokio::select! {
            result = &mut work => return Ok((Some(result?), was_interrupted)),
            () = signals.next() => {}
        }
        if std::mem::replace(&mut was_interrupted, true) {
            return Ok((None, true));
        }
        stop.cancel();
        warn(bar, "stopping once the replies in flight are logged; press Ctrl-C again to leave without them");
    }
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
