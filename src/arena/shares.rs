//! Chooses a submission's tasks where nobody has screened any.

use std::fmt;

use anyhow::Result;
use serde_json::json;

use super::budget;
use super::contract::MAX_TASKS;
use super::fields::text;
use super::task_list::{self, ListedTask};
use crate::desks::Catalog;
use crate::interface::Interface;
use crate::task::{Levels, Split, Task};

/// The highest level at which a worked episode fits 8,192 tokens.
const TOP_LEVEL: u8 = 6;

pub struct Shares {
    /// In training order.
    pub chosen: Vec<ListedTask>,
    /// Those whose turn came, and that the Arena's context has no room for.
    too_long: Vec<ListedTask>,
}

impl Shares {
    /// Training goes down the list and may not reach its end, so the domains take turns. Each takes the user's own
    /// tasks first, then the family that it has had least, at the level that it has had least.
    pub fn choose(catalog: &Catalog, levels: Option<&Levels>, interface: Interface) -> Result<Self> {
        let mut open = match levels {
            Some(_) => task_list::at_levels(catalog, levels)?,
            None => {
                let tasks = catalog.tasks().iter().filter(|task| task.is_own || task.level <= TOP_LEVEL);
                tasks.map(|task| ListedTask { task: task.clone(), instance: None }).collect()
            }
        };
        let is_wanted = |task: &Task| interface == Interface::Manager || !Interface::Manager.serves(task);
        open.retain(|ListedTask { task, .. }| {
            interface.serves(task) && is_wanted(task) && task.has_split(Split::Train)
        });

        let mut shares = Self { chosen: Vec::new(), too_long: Vec::new() };
        while shares.chosen.len() < MAX_TASKS
            && let Some(next) = (0..open.len()).min_by_key(|&place| shares.rank(&open[place].task))
        {
            let listed = open.remove(next);
            if budget::fits(&listed, interface)? {
                shares.chosen.push(listed);
            } else {
                shares.too_long.push(listed);
            }
        }
        Ok(shares)
    }

    /// The lowest comes next.
    fn rank(&self, task: &Task) -> impl Ord + use<> {
        let in_domain =
            || self.chosen.iter().map(|listed| &listed.task).filter(|had| had.domain == task.domain);
        let of_family = in_domain().filter(|had| had.family_name == task.family_name).count();
        let at_level = in_domain().filter(|had| had.level == task.level).count();
        (in_domain().count(), !task.is_own, of_family, at_level, task.level)
    }
}

impl fmt::Display for Shares {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut domains = Vec::from_iter(self.chosen.iter().map(|listed| text(&json!(listed.task.domain))));
        domains.sort();
        let shares = domains.chunk_by(PartialEq::eq).map(|share| format!("{} {}", share[0], share.len()));
        writeln!(formatter, "By domain: {}.", Vec::from_iter(shares).join(", "))?;
        if !self.too_long.is_empty() {
            let ids = Vec::from_iter(self.too_long.iter().map(ListedTask::id));
            writeln!(formatter, "Left out, as they cannot fit the Arena's tokens: {}.", ids.join(", "))?;
        }
        write!(
            formatter,
            "Nothing was screened, so the model may always or never solve some of these, and learn nothing from \
             them. To choose by its results, run deskgym screen and deskgym select, and give --tasks."
        )
    }
}
