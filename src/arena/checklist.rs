//! The checks that were made of a submission, and what each found.

use std::fmt;

use serde::Serialize;

use super::fields::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pass,
    /// The check could not be made.
    Skip,
    /// The Arena may admit the submission, but the run would suffer.
    Warn,
    Fail,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub message: String,
    pub remedy: Option<String>,
}

#[derive(Debug, Default)]
pub struct Checklist {
    pub findings: Vec<Finding>,
}

impl Checklist {
    pub fn pass(&mut self, check: &'static str, message: impl Into<String>) {
        self.findings.push(Finding { check, status: Status::Pass, message: message.into(), remedy: None });
    }

    pub fn skip(&mut self, check: &'static str, message: impl Into<String>, remedy: impl Into<String>) {
        self.add(check, Status::Skip, message.into(), remedy.into());
    }

    pub fn warn(&mut self, check: &'static str, message: impl Into<String>, remedy: impl Into<String>) {
        self.add(check, Status::Warn, message.into(), remedy.into());
    }

    pub fn fail(&mut self, check: &'static str, message: impl Into<String>, remedy: impl Into<String>) {
        self.add(check, Status::Fail, message.into(), remedy.into());
    }

    /// Passes `check` unless it has failed.
    pub fn conclude(&mut self, check: &'static str, message: impl Into<String>) {
        if !self.with(Status::Fail).any(|finding| finding.check == check) {
            self.pass(check, message);
        }
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.status == status)
    }

    pub fn has(&self, status: Status) -> bool {
        self.with(status).next().is_some()
    }

    /// Returns the failures as an error, for a command that cannot go on after one.
    pub fn ensure_sound(&self) -> anyhow::Result<()> {
        let failures: Vec<_> = self.with(Status::Fail).map(ToString::to_string).collect();
        anyhow::ensure!(
            failures.is_empty(),
            "the Arena would refuse this submission\n{}",
            failures.join("\n")
        );
        Ok(())
    }

    fn add(&mut self, check: &'static str, status: Status, message: String, remedy: String) {
        self.findings.push(Finding { check, status, message, remedy: Some(remedy) });
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = format!("{:?}", self.status).to_uppercase();
        write!(formatter, "{status}  {:<10} {}", self.check, printable(&self.message))?;
        if let Some(remedy) = &self.remedy {
            write!(formatter, "\n{:17}Remedy: {}", "", printable(remedy))?;
        }
        Ok(())
    }
}

/// The first few of `ids`, and how many more there are.
pub fn some_of(ids: &[&str]) -> String {
    const NAMED: usize = 3;
    match ids.split_at_checked(NAMED) {
        Some((named, rest)) if !rest.is_empty() => format!("{} and {} more", named.join(", "), rest.len()),
        _ => ids.join(", "),
    }
}
