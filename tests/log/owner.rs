//! The log keeps its drawn token, and who started each run.

use deskgym::store::{self, Log};

#[test]
fn a_log_draws_its_own_token_once() {
    let [folder, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let read = || store::read_drawn_token(folder.path()).unwrap();
    assert_eq!(read(), None);
    let log = Log::open(folder.path()).unwrap();
    let token = log.drawn_token().to_owned();
    assert_eq!(read().as_ref(), Some(&token));
    drop(log);
    assert_eq!(read().as_ref(), Some(&token));
    assert_eq!(Log::open(folder.path()).unwrap().drawn_token(), token);
    assert_ne!(Log::open(other.path()).unwrap().drawn_token(), token);
}

#[test]
fn a_run_stays_whose_it_was() {
    let folder = tempfile::tempdir().unwrap();
    for is_first_start in [true, false] {
        let log = Log::open(folder.path()).unwrap();
        if is_first_start {
            log.start_run("mine", true);
            log.start_run("theirs", false);
        }
        assert!(log.start_run("mine", false));
        assert!(!log.start_run("theirs", true));
        assert_eq!(["mine", "theirs", "new"].map(|run| log.is_owners_run(run)), [true, false, false]);
    }
}

#[test]
fn the_runs_of_a_format_1_log_are_the_owners() {
    let folder = tempfile::tempdir().unwrap();
    let old = rusqlite::Connection::open(folder.path().join(store::FILE_NAME)).unwrap();
    old.execute_batch(include_str!("../../migrations/0001_episodes.sql")).unwrap();
    old.execute_batch(
        "PRAGMA user_version = 1;
         INSERT INTO episodes (task_id, family_version, seed, split, plain_names, interface, isolation, episode_id,
                               run, group_id, started_ms)
         VALUES ('t', 1, '0', 'train', true, 'tools', '', 'e', 'old', 1, 1)",
    )
    .unwrap();
    drop(old);
    assert_eq!(store::read_drawn_token(folder.path()).unwrap(), None);
    assert!(Log::open(folder.path()).unwrap().is_owners_run("old"));
}
