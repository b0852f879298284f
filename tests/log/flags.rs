//! A flag that the log is given comes back from a locked log's overflow, a snapshot and a damaged file.

use std::fs;
use std::path::Path;

use deskgym::episode::{Ending, Outcome};
use deskgym::store::{self, EpisodeStart, History, Log};

const TRACEBACK: &str =
    "Traceback (most recent call last):\n  File \"ledger.py\", line 9\nKeyError: 'total'\n";

/// Logs an episode whose instance could not be generated, and which so has no steps.
async fn log_failed_reset(log: &Log, flag: &str) {
    let episode = log.begin(EpisodeStart {
        auto_id: None,
        instance: 0,
        task_id: "ledger-L1".into(),
        family_version: 1,
        seed: 0,
        plain_names: false,
        native_tools: false,
        interface: "tools",
        isolation: String::new(),
        episode_id: String::new(),
        run: None,
        group: None,
        trainer_step: None,
        started_ms: 0,
        is_strangers: false,
    });
    let ending = Ending { flag: Some(flag.into()), ..Ending::ungraded(Outcome::Error, "generate failed") };
    let _ = log.end(&episode, ending, 0, 0).await;
}

/// The flag of the log's one episode, which the totals must count as a flagged error.
async fn only_flag(log: &Log) -> String {
    log.catch_up().await;
    let stats = log.read(|log| log.task_stats(None, None)).unwrap();
    assert_eq!((stats[0].episodes, stats[0].errors, stats[0].flagged), (0, 1, 1));
    let transcript = log.read(|log| log.transcript(1)).unwrap().unwrap();
    assert!(transcript.reset_observation.is_none() && transcript.steps.is_empty());
    transcript.episode.flag.unwrap()
}

fn open_with_snapshots(folder: &Path, snapshots: &Path) -> Log {
    let history = History { snapshot_folder: Some(snapshots.into()), ..History::default() };
    Log::open_with(folder, &history).unwrap()
}

#[tokio::test]
async fn a_flag_comes_through_the_overflow() {
    let folder = tempfile::tempdir().unwrap();
    let log = Log::open(folder.path()).unwrap();
    log.catch_up().await;
    let other_program = rusqlite::Connection::open(folder.path().join(store::FILE_NAME)).unwrap();
    other_program.execute_batch("BEGIN IMMEDIATE").unwrap();
    log_failed_reset(&log, TRACEBACK).await;
    assert!(log.warning().unwrap().contains("locked"));
    drop(other_program);
    assert_eq!(only_flag(&log).await, TRACEBACK);
}

#[tokio::test]
async fn a_flag_is_restored_from_snapshots() {
    let [folder, snapshots, wiped] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    // This takes the first whole snapshot, so that the episode is saved as a change.
    drop(open_with_snapshots(folder.path(), snapshots.path()));
    log_failed_reset(&open_with_snapshots(folder.path(), snapshots.path()), TRACEBACK).await;
    assert_eq!(only_flag(&open_with_snapshots(wiped.path(), snapshots.path())).await, TRACEBACK);
}

#[tokio::test]
async fn a_flag_of_several_pages_is_recovered_from_a_damaged_log() {
    let folder = tempfile::tempdir().unwrap();
    let flag = TRACEBACK.repeat(200);
    log_failed_reset(&Log::open(folder.path()).unwrap(), &flag).await;
    let path = folder.path().join(store::FILE_NAME);
    let mut bytes = fs::read(&path).unwrap();
    bytes[..100].fill(b'?');
    fs::write(&path, bytes).unwrap();
    let log = Log::open(folder.path()).unwrap();
    assert!(log.set_aside().is_some());
    assert_eq!(only_flag(&log).await, flag);
}

#[tokio::test]
async fn a_long_flag_keeps_its_beginning_and_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let log = Log::open(folder.path()).unwrap();
    log_failed_reset(&log, &format!("{TRACEBACK}{}RecursionError", "é".repeat(1 << 20))).await;
    let flag = only_flag(&log).await;
    assert_eq!(flag.chars().count(), 20_000);
    assert!(flag.starts_with(TRACEBACK) && flag.ends_with("RecursionError"));
}
