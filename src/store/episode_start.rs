//! What the log is told of an episode at its reset.

#[derive(Clone, Debug)]
pub struct EpisodeStart {
    pub task_id: String,
    /// The id that the reset asked for, where the server chose the level.
    pub auto_id: Option<String>,
    pub family_version: u32,
    pub seed: u64,
    /// The first seed that gives the same instance.
    pub instance: u64,
    pub plain_names: bool,
    pub native_tools: bool,
    pub interface: &'static str,
    pub isolation: String,
    pub episode_id: String,
    pub run: Option<String>,
    pub group: Option<String>,
    pub trainer_step: Option<u32>,
    pub started_ms: i64,
    /// Whether someone other than the owner reset it.
    pub is_strangers: bool,
}
