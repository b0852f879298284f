//! The running totals equal a plain count over the episodes, however those interleave, and also in
//! a log that was rebuilt from snapshots or from its own damaged file, that took them from several others,
//! or that has lost a run.

use std::collections::BTreeMap;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use deskgym::episode::{Ending, Finding, Outcome, Rule};
use deskgym::store::{
    self, Axis, Cause, Cutoff, EpisodeFilter, EpisodeStart, History, Import, Log, Matches, ModelReport,
    Moment, Named, PLAYGROUND_RUN, Reader, SERVER_STOPPED, Stage, Step, Tally, TaskStats,
};
use deskgym::task::Split;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

const RUNS: [Option<&str>; 4] = [None, Some("a"), Some("b"), Some(PLAYGROUND_RUN)];

#[derive(Clone, Debug)]
struct Played {
    start: EpisodeStart,
    /// `None` stays open until the next start abandons it.
    ending: Option<Ending>,
    mistakes: Vec<&'static str>,
    /// Sent with every step.
    report: Option<ModelReport>,
    ended_ms: i64,
    /// The index of its group's first episode.
    group: usize,
    rules: Vec<Rule>,
}

prop_compose! {
    fn played()(
        (task_id, family_version, interface) in select(&[("t", 1, "tools"), ("t", 2, "tools"), ("t", 1, "terminal"), ("u", 1, "tools")]),
        seed in select(&[0, u64::MAX, 1 << 52]),
        run in select(&RUNS),
        group in select(&[None, Some("g")]),
        trainer_step in prop::option::of(prop_oneof![0..3_u32, 0..200_u32, any::<u32>()]),
        pause_ms in select(&[0, 0, 1, 2000, 20_000]),
        duration_ms in 0..90_000_i64,
        outcome in prop::option::weighted(0.9, select(&Outcome::ALL)),
        wrong_reward in select(&[0.0, 0.5]),
        decoy in select(&[None, Some("x"), Some("y")]),
        flag in select(&[None, None, Some("Traceback\nKeyError: 1\n")]),
        (answer_hash, is_repeating) in (prop::option::of(0..6_i64), any::<bool>()),
        is_stopped in any::<bool>(),
        mistakes in prop::collection::vec(select(&["unknown tool", "KeyError"]), 0..4),
        reported in prop::option::of((0..5000_u32, select(&[None, Some(Cutoff::MalformedReply), Some(Cutoff::OutOfTokens)]))),
    ) -> Played {
        let ending = outcome.map(|outcome| match (outcome, Ending::ungraded(outcome, outcome.name())) {
            (Outcome::Solved, ending) => Ending { reward: Some(1.0), ..ending },
            (Outcome::Wrong, ending) => Ending { reward: Some(wrong_reward), decoy: decoy.map(String::from), ..ending },
            (Outcome::Abandoned, _) if is_stopped => Ending::ungraded(outcome, SERVER_STOPPED),
            (_, ending) => ending,
        });
        let conduct = Vec::from_iter(is_repeating.then(|| Finding { rule: Rule::RepeatedCall, call: Some(1), detail: String::new() }));
        let ending = ending.map(|ending| Ending { flag: flag.map(Into::into), answer_hash, conduct, ..ending });
        // An episode that never ends would keep its group open until the log's next start.
        let trainer_step = if ending.is_none() { trainer_step.or(Some(0)) } else { trainer_step };
        let start = EpisodeStart {
            task_id: task_id.into(), auto_id: None, family_version, seed, instance: seed, plain_names: false, native_tools: false, interface, isolation: String::new(),
            episode_id: String::new(), run: run.map(Into::into), group: group.map(Into::into), trainer_step,
            started_ms: pause_ms, is_strangers: false,
        };
        let report = reported.map(|(tokens, cutoff)| ModelReport { completion_tokens: Some(tokens), cutoff, ..ModelReport::default() });
        Played { start, ending, mistakes, report, ended_ms: duration_ms, group: 0, rules: Vec::new() }
    }
}

/// Turns pauses and durations into times, and forms the groups by their definition.
fn lay_out(episodes: &mut [Played]) {
    let mut now = 1_700_000_000_000;
    let mut open = BTreeMap::new();
    for (index, episode) in episodes.iter_mut().enumerate() {
        now += episode.start.started_ms;
        (episode.start.started_ms, episode.ended_ms) = (now, now + episode.ended_ms);
        let EpisodeStart { task_id, family_version, interface, seed, run, group, trainer_step, .. } =
            episode.start.clone();
        let (first, closes) = open
            .entry((task_id, family_version, interface, seed, run, group, trainer_step))
            .or_insert((index, now));
        if trainer_step.is_none() && now > *closes {
            *first = index;
        }
        *closes = (*closes).max(now + 60_000).max(episode.ended_ms);
        episode.group = *first;
    }
    let wrong_text = |episode: &Played| {
        let hash = episode.ending.as_ref().filter(|ending| ending.outcome != Outcome::Solved)?.answer_hash?;
        Some((hash, episode.start.task_id.clone(), episode.start.run.clone()))
    };
    let texts = Vec::from_iter(episodes.iter().map(|episode| (wrong_text(episode), episode.start.seed)));
    for episode in episodes {
        episode
            .rules
            .extend(episode.ending.iter().flat_map(|ending| &ending.conduct).map(|finding| finding.rule));
        let own = wrong_text(episode);
        if own.is_some() && texts.iter().any(|(text, seed)| *text == own && *seed != episode.start.seed) {
            episode.rules.push(Rule::SameAnswer);
        }
    }
}

/// Starts and ends episodes in the order of their times, counting now and then, and restarts the log.
async fn write(episodes: &[Played], folder: &Path, history: &History) {
    let log = Log::open_with(folder, history).unwrap();
    let starts = episodes.iter().enumerate().map(|(index, episode)| (episode.start.started_ms, false, index));
    let ends = episodes.iter().enumerate().map(|(index, episode)| (episode.ended_ms, true, index));
    let mut events = Vec::from_iter(starts.chain(ends));
    events.sort_unstable();
    let mut entries = Vec::new();
    for (position, (_, is_end, index)) in events.into_iter().enumerate() {
        let episode = &episodes[index];
        if !is_end {
            entries.push(log.begin(episode.start.clone()));
            continue;
        }
        let entry = &entries[index];
        for (number, &mistake) in (1..).zip(&episode.mistakes) {
            let (action_json, result) = (None, Ok(("{}".into(), 0.0)));
            log.step(
                entry,
                Step {
                    number,
                    started_ms: 0,
                    duration: Duration::ZERO,
                    action_json,
                    mistake: Some(mistake),
                    result,
                    report: episode.report.clone().map(Box::new),
                },
            );
        }
        if let Some(ending) = &episode.ending {
            drop(log.end(entry, ending.clone(), episode.mistakes.len() as u32, episode.ended_ms));
        }
        if position % 37 == 0 {
            log.catch_up().await;
        }
    }
    drop(log);
    Log::open_with(folder, history).unwrap().catch_up().await;
}

impl Played {
    fn reward(&self) -> Option<f64> {
        self.ending.as_ref()?.reward
    }

    fn outcome(&self) -> Outcome {
        self.ending.as_ref().map_or(Outcome::Abandoned, |ending| ending.outcome)
    }

    fn flag(&self) -> Option<String> {
        self.ending.as_ref()?.flag.clone()
    }

    fn is_in(&self, stats: &TaskStats) -> bool {
        let EpisodeStart { task_id, interface, family_version, seed, .. } = &self.start;
        (task_id, *interface, *family_version, Split::of(*seed))
            == (&stats.task_id, &*stats.interface, stats.family_version, stats.split)
    }
}

fn counts<'a>(keys: impl Iterator<Item = &'a str>) -> BTreeMap<String, i64> {
    keys.fold(BTreeMap::new(), |mut counts, key| {
        *counts.entry(key.to_owned()).or_default() += 1;
        counts
    })
}

fn check_series(log: &Reader, stats: &TaskStats, all: &[&Played]) {
    let scored: Vec<_> = all.iter().filter(|episode| episode.reward().is_some()).collect();
    let with = |outcome| all.iter().filter(|episode| episode.outcome() == outcome).count() as i64;
    let mut rewards_by_group = BTreeMap::<_, Vec<_>>::new();
    scored
        .iter()
        .for_each(|episode| rewards_by_group.entry(episode.group).or_default().push(episode.reward()));
    let compared = || rewards_by_group.values().filter(|rewards| rewards.len() > 1);
    let mut calls: Vec<_> = scored.iter().map(|episode| episode.mistakes.len() as f64).collect();
    calls.sort_by(f64::total_cmp);
    let count = (!scored.is_empty()).then_some(scored.len());
    let (mut causes, mut tokens) = (BTreeMap::new(), Vec::new());
    for episode in scored.iter().filter(|episode| !episode.mistakes.is_empty()) {
        if let Some(report) = &episode.report {
            *causes.entry(Cause::of(episode.outcome(), report.cutoff).unwrap()).or_default() += 1;
            tokens.push(f64::from(report.completion_tokens.unwrap()));
        }
    }
    let mut by_seed = BTreeMap::<u64, (i64, i64)>::new();
    for episode in &scored {
        let (episodes, solved) = by_seed.entry(episode.start.seed).or_default();
        *episodes += 1;
        *solved += i64::from(episode.outcome() == Outcome::Solved);
    }
    let logged =
        log.seed_results(stats.series).unwrap().into_iter().map(|it| (it.seed, (it.episodes, it.solved)));
    assert_eq!(BTreeMap::from_iter(logged), by_seed);
    let expected = TaskStats {
        causes,
        mean_completion_tokens: (!tokens.is_empty())
            .then(|| tokens.iter().sum::<f64>() / tokens.len() as f64),
        episodes: scored.len() as i64,
        solved: with(Outcome::Solved),
        solve_rate: count.map(|count| with(Outcome::Solved) as f64 / count as f64),
        mean_reward: count
            .map(|count| scored.iter().filter_map(|episode| episode.reward()).sum::<f64>() / count as f64),
        median_calls: count.map(|count| (calls[(count - 1) / 2] + calls[count / 2]) / 2.0),
        groups: compared().count() as i64,
        mixed_groups: compared().filter(|rewards| rewards.iter().any(|reward| *reward != rewards[0])).count()
            as i64,
        abandoned: with(Outcome::Abandoned),
        errors: with(Outcome::Error),
        conduct: Rule::ALL
            .into_iter()
            .map(|rule| (rule, all.iter().filter(|episode| episode.rules.contains(&rule)).count() as i64))
            .filter(|&(_, count)| count > 0)
            .collect(),
        group_squares: rewards_by_group.values().map(|rewards| (rewards.len() as i64).pow(2)).sum(),
        seed_squares: by_seed.values().map(|(episodes, _)| episodes * episodes).sum(),
        flagged: all.iter().filter(|episode| episode.flag().is_some()).count() as i64,
        ..stats.clone()
    };
    assert_eq!(*stats, expected);

    let tally = |tally| BTreeMap::from_iter(log.tally(stats.series, tally).unwrap());
    let unsolved = || {
        scored
            .iter()
            .filter_map(|episode| episode.ending.as_ref())
            .filter(|ending| ending.outcome != Outcome::Solved)
    };
    assert_eq!(tally(Tally::Outcome), counts(all.iter().map(|episode| episode.outcome().name())));
    assert_eq!(tally(Tally::Mistake), counts(all.iter().flat_map(|episode| episode.mistakes.clone())));
    assert_eq!(tally(Tally::Reason), counts(unsolved().map(|ending| ending.reason.as_str())));
    assert_eq!(tally(Tally::Decoy), counts(unsolved().filter_map(|ending| ending.decoy.as_deref())));

    for axis in [Axis::Time, Axis::Step] {
        let place = |episode: &Played| {
            if axis == Axis::Time {
                Some(episode.start.started_ms)
            } else {
                episode.start.trainer_step.map(i64::from)
            }
        };
        let buckets = log.curve(stats.series, axis).unwrap();
        assert!(buckets.len() <= 48);
        for bucket in &buckets {
            let inside = || {
                scored.iter().filter(|episode| {
                    place(episode).is_some_and(|at| (bucket.first..=bucket.last).contains(&at))
                })
            };
            let solved = inside().filter(|episode| episode.outcome() == Outcome::Solved).count();
            assert_eq!((bucket.episodes, bucket.solved), (inside().count() as i64, solved as i64));
            for rule in Rule::ALL {
                let met = inside().filter(|episode| episode.rules.contains(&rule)).count() as i64;
                assert_eq!(bucket.conduct.get(&rule).copied().unwrap_or(0), met);
            }
        }
        let on_curve: i64 = buckets.iter().map(|bucket| bucket.episodes).sum();
        assert_eq!(on_curve, scored.iter().filter(|episode| place(episode).is_some()).count() as i64);
    }
}

fn check_time_filter(log: &Reader, episodes: &[Played]) {
    let [since, until] = [1, 3].map(|quarter| episodes[episodes.len() * quarter / 4].start.started_ms);
    let moment = |milliseconds| Some(Moment(jiff::Timestamp::from_millisecond(milliseconds).unwrap()));
    let filter = EpisodeFilter { since: moment(since), until: moment(until), ..EpisodeFilter::default() };
    let listed = log.list_episodes(&filter, None, episodes.len()).unwrap().episodes;
    let inside =
        (1..).zip(episodes).filter(|(_, episode)| (since..until).contains(&episode.start.started_ms));
    let expected: Vec<_> = inside.map(|(id, episode)| (id, episode.group as i64 + 1)).collect();
    assert_eq!(listed.iter().rev().map(|row| (row.id, row.group_id)).collect::<Vec<_>>(), expected);
}

fn check_flag_filter(log: &Reader, episodes: &[Played]) {
    for is_flagged in [true, false] {
        let filter = EpisodeFilter { flagged: Some(is_flagged), ..EpisodeFilter::default() };
        let listed = log.list_episodes(&filter, None, episodes.len()).unwrap().episodes;
        let listed: Vec<_> = listed.into_iter().rev().map(|row| (row.id, row.flag)).collect();
        let mut expected: Vec<_> = (1..).zip(episodes.iter().map(Played::flag)).collect();
        expected.retain(|(_, flag)| flag.is_some() == is_flagged);
        assert_eq!(listed, expected);
    }
}

fn check(folder: &Path, episodes: &[Played]) {
    check_totals(folder, episodes);
    let log = &Reader::open(&folder.join(store::FILE_NAME)).unwrap();
    check_time_filter(log, episodes);
    check_flag_filter(log, episodes);
}

/// Whether the totals or the episodes give the count, it is the length of the list.
fn check_counts_of_matches(log: &Reader) {
    for run in RUNS {
        let of_run = EpisodeFilter { run: run.map(Into::into), ..EpisodeFilter::default() };
        for filter in [
            EpisodeFilter { task_id: Some("t".into()), family_version: "2".parse().ok(), ..of_run.clone() },
            EpisodeFilter {
                outcome: Some(Stage::Ended(Outcome::Wrong)),
                split: Some(Named(Split::Test)),
                ..of_run.clone()
            },
            EpisodeFilter { decoy: Some("x".into()), interface: "tools".parse().ok(), ..of_run.clone() },
            EpisodeFilter { conduct: Some(Named(Rule::SameAnswer)), ..of_run.clone() },
            EpisodeFilter { cause: Some(Named(Cause::OutOfTokens)), ..of_run.clone() },
            EpisodeFilter { flagged: Some(true), ..of_run.clone() },
            EpisodeFilter { step: "0-2".parse().ok(), ..of_run.clone() },
            of_run,
        ] {
            let listed = log.list_episodes(&filter, None, 1000).unwrap().episodes.len() as i64;
            assert_eq!(log.count_matches(&filter).unwrap(), Matches::Exactly(listed), "{filter:?}");
        }
    }
}

/// Deals the episodes to three logs, and gives a fourth each of those twice.
async fn gather(episodes: &[Played], hub: &Path) {
    let log = Log::open(hub).unwrap();
    for part in 0..3 {
        let replica = tempfile::tempdir().unwrap();
        let own = Vec::from_iter(episodes.iter().skip(part).step_by(3).cloned());
        write(&own, replica.path(), &History::default()).await;
        for _ in 0..2 {
            import(replica.path(), &log).await;
        }
    }
}

async fn import(folder: &Path, log: &Log) {
    let mut import = Import::open(&folder.join(store::FILE_NAME), folder).unwrap();
    while let Some(parcel) = import.next_parcel().unwrap() {
        log.take_parcel(&parcel.bytes).unwrap();
    }
    log.catch_up().await;
}

#[tokio::test]
async fn a_copy_that_arrives_flagged_hides_no_other_episode_with_its_answer() {
    let mut wrong = played().new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let ending =
        Ending { reward: Some(0.0), answer_hash: Some(1), ..Ending::ungraded(Outcome::Wrong, "wrong") };
    (wrong.ending, wrong.start.run) = (Some(ending), None);
    let hub = tempfile::tempdir().unwrap();
    let log = Log::open(hub.path()).unwrap();
    for seeds in [&[1, 2][..], &[1], &[2]] {
        let with_seed = |&seed| Played {
            start: EpisodeStart { seed, instance: seed, ..wrong.start.clone() },
            ..wrong.clone()
        };
        let mut episodes = Vec::from_iter(seeds.iter().map(with_seed));
        lay_out(&mut episodes);
        let replica = tempfile::tempdir().unwrap();
        write(&episodes, replica.path(), &History::default()).await;
        // Only a replica's first episode arrives.
        let file = rusqlite::Connection::open(replica.path().join(store::FILE_NAME)).unwrap();
        file.execute("DELETE FROM episodes WHERE id > 1", []).unwrap();
        import(replica.path(), &log).await;
    }
    let stats = Reader::open(&hub.path().join(store::FILE_NAME)).unwrap().task_stats(None, None).unwrap();
    assert_eq!((stats[0].episodes, stats[0].conduct[&Rule::SameAnswer]), (3, 3));
}

#[tokio::test]
async fn the_findings_of_an_episode_that_a_stop_ended_replace_its_open_copy() {
    let start = EpisodeStart {
        run: None,
        ..played().new_tree(&mut TestRunner::deterministic()).unwrap().current().start
    };
    let [replica, hub] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [own, log] = [&replica, &hub].map(|folder| Log::open(folder.path()).unwrap());
    let entry = own.begin(start);
    own.catch_up().await;
    import(replica.path(), &log).await;
    let conduct = vec![Finding { rule: Rule::RepeatedCall, call: Some(1), detail: String::new() }];
    drop(own.end(&entry, Ending { conduct, ..Ending::ungraded(Outcome::Abandoned, SERVER_STOPPED) }, 0, 0));
    own.catch_up().await;
    import(replica.path(), &log).await;
    let stats = Reader::open(&hub.path().join(store::FILE_NAME)).unwrap().task_stats(None, None).unwrap();
    assert_eq!((stats[0].abandoned, &stats[0].conduct), (1, &BTreeMap::from([(Rule::RepeatedCall, 1)])));
}

fn check_totals(folder: &Path, episodes: &[Played]) {
    let log = &Reader::open(&folder.join(store::FILE_NAME)).unwrap();
    check_counts_of_matches(log);
    for run in RUNS {
        let is_in_scope = |episode: &&Played| match run {
            Some(_) => episode.start.run.as_deref() == run,
            None => episode.start.run.as_deref() != Some(PLAYGROUND_RUN),
        };
        let mut unaccounted: Vec<_> = episodes.iter().filter(is_in_scope).collect();
        for stats in log.task_stats(run, None).unwrap() {
            let of_series: Vec<_> = unaccounted.extract_if(.., |episode| episode.is_in(&stats)).collect();
            check_series(log, &stats, &of_series);
        }
        assert!(unaccounted.is_empty());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16, max_shrink_iters: 200, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn figures_equal_a_plain_count(mut episodes in prop::collection::vec(played(), 1..600)) {
        lay_out(&mut episodes);
        let [folder, bucket, restored] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let history = History { snapshot_folder: Some(bucket.path().into()), ..History::default() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(write(&episodes, folder.path(), &history));
        check(folder.path(), &episodes);

        drop(Log::open_with(restored.path(), &history).unwrap());
        check(restored.path(), &episodes);

        let file = std::fs::File::options().write(true).open(folder.path().join(store::FILE_NAME)).unwrap();
        file.write_all_at(&[0; 4096], 0).unwrap();
        assert!(Log::open(folder.path()).unwrap().set_aside().is_some());
        check(folder.path(), &episodes);
    }

    #[test]
    fn they_do_so_in_a_log_that_gathers_others_and_after_a_run_is_deleted(mut episodes in prop::collection::vec(played(), 1..600)) {
        lay_out(&mut episodes);
        let [hub, bucket, restored] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(gather(&episodes, hub.path()));
        check_totals(hub.path(), &episodes);

        let history = History { snapshot_folder: Some(bucket.path().into()), ..History::default() };
        drop(Log::open_with(hub.path(), &history).unwrap());
        let deleted = Log::open_with(hub.path(), &history).unwrap().delete_run("a").unwrap();
        assert_eq!(deleted, episodes.extract_if(.., |episode| episode.start.run.as_deref() == Some("a")).count());
        check_totals(hub.path(), &episodes);
        drop(Log::open_with(restored.path(), &history).unwrap());
        check_totals(restored.path(), &episodes);
    }
}
