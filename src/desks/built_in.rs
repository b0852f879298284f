//! How a built-in family and its desk are declared.

use std::sync::Arc;

use crate::task::{Domain, Family, GenerationError, Instance, SeedRule, Stream, Task, Tools};

/// A family that needs more tries than this has a trap that its draws rarely spring.
const MAX_DRAWS: usize = 1000;

/// A set of families with a theme in common.
pub struct Desk {
    pub name: &'static str,
    /// Where the seed comes from when a reset brings none.
    pub unseeded: SeedRule,
    /// Whether each instance draws other names for its tools.
    pub draws_tool_names: bool,
    /// The id of a family at a level.
    pub task_id: fn(&BuiltIn, u8) -> String,
    pub families: &'static [BuiltIn],
}

/// A family that is a pure function from a level and a random stream to an instance.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub name: &'static str,
    pub domain: Domain,
    /// One line on what the family asks.
    pub summary: &'static str,
    /// From level 1. Each is a task.
    pub levels: &'static [LevelSpec],
    pub tools: fn() -> Tools,
    /// `None` asks for another draw.
    pub draw: fn(&mut Draw) -> Option<Instance>,
}

#[derive(Clone, Copy)]
pub struct LevelSpec {
    /// Raised whenever any of the level's instances changes, so that a solve rate never mixes two generators.
    pub version: u32,
    /// The calls allowed, the submission included.
    pub budget_calls: u32,
}

/// All that a family may base an instance on.
#[derive(Debug)]
pub struct Draw {
    pub level: u8,
    pub stream: Stream,
    /// For a grader's fixtures, which must not follow from what the agent sees.
    pub hidden: Stream,
}

impl Desk {
    pub fn tasks(&self) -> Vec<Task> {
        let mut tasks = Vec::new();
        for family in self.families {
            let tools = (family.tools)();
            for (level, spec) in (1..).zip(family.levels) {
                tasks.push(Task {
                    id: (self.task_id)(family, level),
                    desk: self.name.into(),
                    family_name: family.name.into(),
                    level,
                    version: spec.version,
                    domain: family.domain,
                    summary: family.summary.into(),
                    budget_calls: spec.budget_calls,
                    unseeded: self.unseeded,
                    tools: tools.clone(),
                    draws_tool_names: self.draws_tool_names,
                    is_own: false,
                    family: Arc::new(*family),
                });
            }
        }
        tasks
    }
}

impl BuiltIn {
    /// The usual form of an id, such as `line-oee-L2`.
    pub fn numbered(&self, level: u8) -> String {
        format!("{}-L{level}", self.name)
    }

    /// The id of a family that has one level.
    pub fn unnumbered(&self, _: u8) -> String {
        self.name.to_owned()
    }
}

impl Family for BuiltIn {
    /// The first instance of the seed's stream on which every decoy clearly fails.
    fn generate(&self, task: &Task, seed: u64) -> Result<Arc<Instance>, GenerationError> {
        let mut draw = Draw {
            level: task.level,
            stream: Stream::new(&task.id, seed, "instance"),
            hidden: Stream::new(&task.id, seed, "hidden"),
        };
        for _ in 0..MAX_DRAWS {
            if let Some(mut instance) = (self.draw)(&mut draw)
                && instance.grader.clearly_rejects(&instance.decoys)
            {
                if instance.tools.is_empty() {
                    instance.tools = task.tools.clone();
                }
                return Ok(Arc::new(instance));
            }
        }
        Err(GenerationError::new(format!("{} found no sound instance in {MAX_DRAWS} draws", task.id)))
    }
}
