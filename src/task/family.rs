//! Desks, families and the tasks that they spell out.

use serde::{Deserialize, Serialize};

use super::{Command, Instance, SeedRule, Stream};

/// A family that needs more tries than this has a trap that its draws rarely spring.
const MAX_DRAWS: usize = 1000;

/// A set of families with a theme in common.
#[derive(Debug)]
pub struct Desk {
    pub name: &'static str,
    /// Where the seed comes from when a reset brings none.
    pub unseeded: SeedRule,
    pub kit: Kit,
    /// The id of a family at a level.
    pub task_id: fn(&Family, u8) -> String,
    pub families: &'static [Family],
}

/// The tools that a desk's tasks are played with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kit {
    /// Read-only files, Python scripts and a submitted answer.
    Scripts,
    /// A workspace with a shell, in which the answer is left as a file.
    Shell,
    /// Short files, the instruction among them as `brief.md`, a calculator and a submitted answer.
    Calculator,
    /// The commands of the instance's `World`.
    Commands(&'static [Command]),
}

/// The OpenEnv Arena's eight domains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    Software,
    Industrial,
    Science,
    Office,
    Finance,
    Math,
    Security,
    Media,
}

/// A pure function from a level and a random stream to an instance.
#[derive(Clone, Copy)]
pub struct Family {
    pub name: &'static str,
    /// Raised whenever any instance changes, so that a solve rate never mixes two generators.
    pub version: u32,
    pub domain: Domain,
    /// One line on what the family asks.
    pub summary: &'static str,
    /// The calls allowed at each level, from level 1, the submission included.
    pub budgets: &'static [u32],
    /// `None` asks for another draw.
    pub draw: &'static (dyn Fn(&mut Draw) -> Option<Instance> + Sync),
}

impl std::fmt::Debug for Family {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} v{}", self.name, self.version)
    }
}

/// All that a family may base an instance on.
#[derive(Debug)]
pub struct Draw {
    pub level: u8,
    pub stream: Stream,
    /// For a grader's fixtures, which must not follow from what the agent sees.
    pub hidden: Stream,
}

/// A family at a level.
#[derive(Debug)]
pub struct Task {
    pub id: String,
    pub desk: &'static Desk,
    pub family: &'static Family,
    pub level: u8,
    pub budget_calls: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("{task_id} found no sound instance in {MAX_DRAWS} draws")]
pub struct GenerationError {
    task_id: String,
}

impl Family {
    /// The usual form of an id, such as `line-oee-L2`.
    pub fn numbered(&self, level: u8) -> String {
        format!("{}-L{level}", self.name)
    }

    /// For a family of one level.
    pub fn unnumbered(&self, _: u8) -> String {
        self.name.to_owned()
    }
}

impl Desk {
    pub fn tasks(&'static self) -> impl Iterator<Item = Task> {
        self.families.iter().flat_map(move |family| {
            (1..).zip(family.budgets).map(move |(level, &budget_calls)| Task {
                id: (self.task_id)(family, level),
                desk: self,
                family,
                level,
                budget_calls,
            })
        })
    }
}

impl Task {
    /// The first instance of the seed's stream on which every decoy clearly fails.
    pub fn generate(&self, seed: u64) -> Result<Instance, GenerationError> {
        let mut draw = Draw {
            level: self.level,
            stream: Stream::new(&self.id, seed, "instance"),
            hidden: Stream::new(&self.id, seed, "hidden"),
        };
        let mut instance = (0..MAX_DRAWS)
            .filter_map(|_| (self.family.draw)(&mut draw))
            .find(Instance::decoys_clearly_fail)
            .ok_or_else(|| GenerationError { task_id: self.id.clone() })?;
        if self.desk.kit == Kit::Calculator {
            instance.files.insert("brief.md".into(), format!("{}\n", instance.instruction.trim_end()));
        }
        Ok(instance)
    }
}
