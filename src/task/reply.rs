//! What the agent learns from a call.

use crate::sandbox::{Ending, Finished};
use crate::text::clip;

/// Enough from each end to fill any output, even once the workspace's long path has been taken out.
pub const KEPT_OUTPUT_BYTES: usize = 1 << 18;
/// The exceptions that are counted by name. A script can invent any number of others.
const EXCEPTIONS: &[&str] = &[
    "AssertionError",
    "AttributeError",
    "EOFError",
    "FileNotFoundError",
    "ImportError",
    "IndentationError",
    "IndexError",
    "KeyError",
    "MemoryError",
    "ModuleNotFoundError",
    "NameError",
    "OverflowError",
    "PermissionError",
    "RecursionError",
    "SyntaxError",
    "TypeError",
    "UnboundLocalError",
    "ValueError",
    "ZeroDivisionError",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub output: String,
    /// How the program ended, if one ran.
    pub program: Option<Ending>,
    /// The kind of mistake that the call was, from a fixed list so that it can be counted.
    pub mistake: Option<&'static str>,
    /// 0 on every step but the one that ends the episode.
    pub reward: f64,
    /// What went wrong in the tool's own code. It is for the log, never for the agent.
    pub flag: Option<String>,
    /// Whether the call is known to have left the state and the workspace as they were.
    pub changed_nothing: bool,
    /// Whether the task failed a sound call on purpose, for the agent to send it again.
    pub is_outage: bool,
}

impl Reply {
    pub fn done(output: impl Into<String>) -> Self {
        Self {
            output: output.into(),
            program: None,
            mistake: None,
            reward: 0.0,
            flag: None,
            changed_nothing: false,
            is_outage: false,
        }
    }

    pub fn mistake(kind: &'static str, remedy: impl Into<String>) -> Self {
        Self { mistake: Some(kind), changed_nothing: true, ..Self::done(remedy) }
    }

    pub fn outage(output: impl Into<String>) -> Self {
        Self { is_outage: true, ..Self::done(output) }
    }

    /// Whether the agent is told that the call went through.
    pub fn is_ok(&self) -> bool {
        self.mistake.is_none() && !self.is_outage
    }

    /// The output of a call that changed the state, or how to mend one that did not.
    pub fn of_command(result: Result<String, String>) -> Self {
        match result {
            Ok(output) => Self::done(output),
            Err(remedy) => Self::mistake("command refused", remedy),
        }
    }

    /// Its `text` has at most `max_chars` characters.
    pub fn of_program(finished: Finished, max_chars: usize) -> Self {
        let (ending, complaint) = (finished.ending, finished.ending.complaint());
        let output = finished.into_text();
        let room = max_chars - complaint.as_ref().map_or(0, |complaint| complaint.len() + "\n[]".len());
        Self {
            program: Some(ending),
            mistake: complaint.map(|_| kind_of_failure(ending, &output)),
            ..Self::done(clip(&output, room))
        }
    }

    /// The output and the program's ending in one.
    pub fn into_text(self) -> String {
        let Self { output, program, .. } = self;
        match program.map(Ending::complaint) {
            Some(None) if output.is_empty() => "[nothing was printed]".into(),
            None | Some(None) => output,
            Some(Some(complaint)) if output.is_empty() || output.ends_with('\n') => {
                format!("{output}[{complaint}]")
            }
            Some(Some(complaint)) => format!("{output}\n[{complaint}]"),
        }
    }
}

fn kind_of_failure(ending: Ending, output: &str) -> &'static str {
    let last_word = output.lines().last().and_then(|line| line.split(':').next());
    match ending {
        Ending::Stopped(_) => "script hit a limit",
        Ending::Exited(127) => "command not found",
        _ => EXCEPTIONS.iter().find(|&&name| Some(name) == last_word).unwrap_or(&"script failed"),
    }
}
