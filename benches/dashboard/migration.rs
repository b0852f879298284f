//! Migrates a large log of format 1, killing the server on the way, and checks that nothing is lost.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use deskgym::store::FILE_NAME;
use rusqlite::Connection;
use serde_json::Value;
use tempfile::TempDir;

use crate::server::{Server, command};

/// The server is killed at the first message that holds each of these, past a share of the work if it gives one.
const KILLS: [&str; 3] = ["migrating the log to format", "regrouping its episodes", "counting its episodes"];
const KILLED_PAST_PERCENT: u32 = 30;

/// The episodes of the log in `folder`, as the first release stored them. Its totals are left out, as they are made anew.
pub fn as_format_1(folder: &Path) -> Result<TempDir> {
    let old = tempfile::tempdir()?;
    let log = Connection::open(old.path().join(FILE_NAME))?;
    log.execute_batch(include_str!("../../migrations/0001_episodes.sql"))?;
    log.execute("ATTACH ? AS new", [folder.join(FILE_NAME).to_string_lossy()])?;
    let columns = Vec::from_iter(log.prepare("SELECT * FROM main.episodes")?.column_names()).join(", ");
    log.execute_batch(&format!(
        "INSERT INTO main.episodes SELECT {columns} FROM new.episodes;
         INSERT INTO main.steps SELECT * FROM new.steps;
         PRAGMA main.user_version = 1"
    ))?;
    Ok(old)
}

pub async fn migrate_with_kills(old: TempDir, expected_totals: &Value) -> Result<()> {
    println!("\nmigrating that log from format 1");
    let started = Instant::now();
    let mut messages = 0;
    for last_words in KILLS.into_iter().chain(["the log is migrated"]) {
        let mut server = command(old.path(), 0).stderr(Stdio::piped()).spawn()?;
        for line in BufReader::new(server.stderr.take().context("no messages")?).lines() {
            let line = line?;
            ensure!(
                !line.contains("serving"),
                "the log is too small: it was migrated before it could be killed"
            );
            messages += 1;
            let percent = line.strip_suffix('%').and_then(|line| line.rsplit(' ').next()?.parse().ok());
            if line.contains(last_words) && percent.is_none_or(|percent: u32| percent >= KILLED_PAST_PERCENT)
            {
                println!(
                    "{:5.1} s, killed after: {}",
                    started.elapsed().as_secs_f64(),
                    line.split_once("INFO ").unwrap_or_default().1
                );
                break;
            }
        }
        server.kill()?;
        server.wait()?;
    }
    ensure!(
        Server::start(old, &[]).await?.totals().await? == *expected_totals,
        "the totals differ after the migration"
    );
    println!("{messages} messages of progress; the totals are those of the log that was never old");
    Ok(())
}
