//! What the owner is shown of a grading. None of it ever reaches the agent.

use crate::text::clip;

const MAX_EXPECTED_CHARS: usize = 4000;
const MAX_EXPLANATION_CHARS: usize = 8000;

/// It is kept with the transcript, and pruned with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// What the grader would have accepted, if the episode was not solved.
    pub expected: Option<String>,
    /// What failed: the row, the test or the exception.
    pub explanation: Option<String>,
    pub files: Vec<GradedFile>,
}

impl Review {
    /// Of an episode that was not solved. Each text is cut in the middle if it is long.
    pub(super) fn of_failure(expected: Option<&str>, explanation: Option<&str>) -> Self {
        let explanation = explanation.map(str::trim).filter(|text| !text.is_empty());
        Self {
            expected: expected.map(|text| clip(text, MAX_EXPECTED_CHARS)),
            explanation: explanation.map(|text| clip(text, MAX_EXPLANATION_CHARS)),
            files: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct GradedFile {
    /// Its path in the workspace.
    pub name: String,
    /// Its length in the workspace.
    pub size: u64,
    /// Fewer than `size` where the cap cut it short or left it out.
    pub bytes: Vec<u8>,
}

impl GradedFile {
    /// The name under which an episode's changes to its state are kept. No file's path is spelt so.
    pub const CHANGES: &str = "//changes";

    pub(super) fn of_changes(changes: String) -> Self {
        Self { name: Self::CHANGES.into(), size: changes.len() as u64, bytes: changes.into_bytes() }
    }
}
