//! What the owner is shown of a grading. None of it ever reaches the agent.

/// It is kept with the transcript, and pruned with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// What the grader would have accepted, if the episode was not solved.
    pub expected: Option<String>,
    /// What failed: the row, the test or the exception.
    pub explanation: Option<String>,
    pub files: Vec<GradedFile>,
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
