//! What a grader decides.

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub reward: f64,
    /// For the log, never for the agent.
    pub reason: String,
    /// The wrong method whose result the answer matches.
    pub decoy: Option<String>,
    /// What went wrong in the task's own code, such as a traceback. The task's author should look at it.
    pub flag: Option<String>,
    /// What failed: the row, the test or the exception. It may quote the work and what was expected, so only
    /// the owner may see it.
    pub explanation: Option<String>,
}

impl Verdict {
    pub fn solved(reason: impl Into<String>) -> Self {
        Self { reward: 1.0, ..Self::wrong(reason) }
    }

    pub fn wrong(reason: impl Into<String>) -> Self {
        Self { reward: 0.0, reason: reason.into(), decoy: None, flag: None, explanation: None }
    }

    /// The task's own grading code failed. That scores 0 and is no `error`, as the agent may have caused it.
    pub fn flagged(cause: &str, details: impl Into<String>) -> Self {
        Self { flag: Some(details.into()), ..Self::wrong(format!("flagged: {cause}")) }
    }

    pub fn by_method(self, method: Option<&str>) -> Self {
        Self { decoy: method.map(str::to_owned), ..self }
    }

    pub fn explained(self, explanation: impl Into<Option<String>>) -> Self {
        Self { explanation: explanation.into(), ..self }
    }

    pub fn is_solved(&self) -> bool {
        self.reward >= 1.0
    }
}
