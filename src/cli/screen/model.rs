//! `deskgym screen --model`

use std::cell::OnceCell;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::{StreamExt, future, stream};
use indicatif::ProgressBar;
use tokio_util::sync::CancellationToken;

use super::args::Args;
use super::model_options::{ModelOptions, short_digest};
use super::own_server::with_server;
use super::plan::plan;
use super::summary::Summary;
use crate::cli::output::{print_json, progress_bar};
use crate::cli::signals::StopSignals;
use crate::desks::Catalog;
use crate::interface::Calls;
use crate::screen::{
    Budgets, Endpoint, Mismatch, PlannedEpisode, Player, Progress, Setup, Stopped, TokenCounter,
};

/// A new server makes its first shell task wait while it installs packages.
const SERVER_PATIENCE: Duration = Duration::from_secs(900);
const INTERRUPTED: u8 = 130;

pub async fn run(args: &Args, model: &str, catalog: Catalog) -> Result<ExitCode> {
    let options = &args.model;
    let stop = CancellationToken::new();
    let run = args.run.as_deref().unwrap_or(model);
    let bar = progress_bar(0)?.with_message(run.to_owned());
    let settings = options.endpoint(model)?;
    let digest = &options.digest(&settings);
    let shared_bar = bar.clone();
    let endpoint = Endpoint::new(settings, stop.clone(), Box::new(move |text| warn(&shared_bar, text)))?;
    let tokens = load_tokenizer(options, model).await?;
    let setup = &Setup {
        run,
        interface: options.interface,
        calls: options.calls,
        digest,
        endpoint: short_digest(&endpoint.location()),
        is_same_model: options.same_model,
    };

    let screen = async |url: &str| {
        let remote = &args.token.remote(url)?.with_patience(SERVER_PATIENCE);
        let tasks = remote.tasks(options.interface).await?;
        let plan = plan(args, &tasks, digest)?;
        let player = Player {
            remote,
            endpoint,
            tokens,
            interface: options.interface,
            calls: options.calls,
            has_seen_calls: false.into(),
            action_schema: remote.action_schema(options.interface).await?,
            budgets: Budgets { completion: options.completion_tokens, context: options.context_tokens },
            stop: &stop,
        };
        let earlier = Progress::load(remote, setup).await?;
        let reused = plan.iter().filter(|planned| earlier.result(planned).is_some()).count();
        if reused > 0 {
            eprintln!("episodes reused from the run {run:?}: {reused} of {}", plan.len());
        }
        play(&player, setup, &plan, &earlier, args.concurrency, &bar).await?;
        Ok(Summary::new(args, &tasks, &plan, &Progress::load(remote, setup).await?, reused))
    };
    let screen = async |url: &str| until_interrupted(screen(url), &stop, &bar).await;
    let (summary, was_interrupted) = match &args.url {
        Some(url) => screen(url).await?,
        None => with_server(args, catalog, screen).await?,
    };
    bar.finish_and_clear();

    if let Some(summary) = &summary {
        if args.json { print_json(summary) } else { summary.print() }?;
        let unplayed = summary.total.unplayed;
        if unplayed == 0 {
            return Ok(ExitCode::SUCCESS);
        }
        let first = if was_interrupted { "" } else { "mend the cause above, and " };
        eprintln!("episodes without a reward: {unplayed}; {first}run the same command again to play them");
    }
    Ok(if was_interrupted { INTERRUPTED.into() } else { ExitCode::FAILURE })
}

/// `None` where the endpoint's own counts are to serve.
async fn load_tokenizer(options: &ModelOptions, model: &str) -> Result<Option<TokenCounter>> {
    match (&options.tokenizer, options.calls) {
        (Some(source), _) => TokenCounter::load(source).await.map(Some).with_context(|| {
            format!("cannot load the tokenizer {source:?}; name a tokenizer.json or a model on the Hub with --tokenizer")
        }),
        (None, Calls::Native) => Ok(None),
        (None, Calls::Json) => {
            let fall_back = |cause: &anyhow::Error| {
                tracing::warn!("cannot load the tokenizer {model:?} ({cause:#}), so the endpoint's counts are used");
            };
            Ok(TokenCounter::load(model).await.inspect_err(fall_back).ok())
        }
    }
}

/// The first signal lets the replies in flight reach the log, and the second does not wait for them.
async fn until_interrupted<T>(
    work: impl Future<Output = Result<T>>,
    stop: &CancellationToken,
    bar: &ProgressBar,
) -> Result<(Option<T>, bool)> {
    let mut signals = StopSignals::listen()?;
    let mut work = Box::pin(work);
    let mut was_interrupted = false;
    loop {
        tokio::select! {
            result = &mut work => return Ok((Some(result?), was_interrupted)),
            () = signals.next() => {}
        }
        if was_interrupted {
            return Ok((None, true));
        }
        was_interrupted = true;
        stop.cancel();
        warn(bar, "stopping once the replies in flight are logged; press Ctrl-C again to leave without them");
    }
}

async fn play(
    player: &Player<'_>,
    setup: &Setup<'_>,
    plan: &[PlannedEpisode],
    earlier: &Progress,
    concurrency: u16,
    bar: &ProgressBar,
) -> Result<()> {
    let mismatch = &OnceCell::new();
    let open: Vec<_> = plan.iter().filter(|planned| earlier.result(planned).is_none()).collect();
    bar.set_length(plan.len() as u64);
    bar.set_position((plan.len() - open.len()) as u64);
    bar.enable_steady_tick(Duration::from_secs(1));
    let play = async |planned: &PlannedEpisode| {
        player.play(&planned.reset(setup), earlier.paid_replies(player.remote, planned).await?).await
    };
    let wanted = stream::iter(open).take_while(|_| future::ready(!player.stop.is_cancelled()));
    let playing = wanted.for_each_concurrent(usize::from(concurrency), |planned| async move {
        match play(planned).await {
            Ok(()) => bar.inc(1),
            Err(error) if error.is::<Stopped>() => {}
            Err(error) if error.is::<Mismatch>() => {
                player.stop.cancel();
                mismatch.get_or_init(|| error.to_string());
            }
            Err(error) => {
                warn(bar, &format!("an episode of {} has no reward: {error:#}", planned.task_id));
                // A server that has gone would refuse all the rest too.
                if error.downcast_ref().is_some_and(reqwest::Error::is_connect) {
                    player.stop.cancel();
                }
            }
        }
    });
    playing.await;
    if let Some(mismatch) = mismatch.get() {
        // The same fault may have touched those, without a sign.
        let advice = if bar.position() > 0 {
            ". Then choose another --run, as this one keeps the episodes that had ended"
        } else {
            ""
        };
        bar.finish_and_clear();
        bail!("the screening was stopped without a score, as {mismatch}{advice}");
    }
    Ok(())
}

fn warn(bar: &ProgressBar, text: &str) {
    bar.suspend(|| tracing::warn!("{text}"));
}
