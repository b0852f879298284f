//! Generates instances away from the sockets, once for all the episodes that are open on a task and seed.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::error::PANIC;
use super::workers;
use crate::sandbox::cores;
use crate::task::{GenerationError, Instance, Task};

/// Such a generator mostly waits, and the sandbox's scheduler bounds its work.
const TURNS_IN_SANDBOX: usize = 16;

#[derive(Default)]
pub struct Instances(Mutex<HashMap<String, OfTask>>);

struct OfTask {
    /// Each task has turns of its own, so that a light one never waits behind a crowd of heavy ones.
    turns: Arc<Semaphore>,
    by_seed: HashMap<u64, Slot>,
    /// The number of seeds at which those without an episode are next cleared out.
    next_sweep: usize,
}

/// Whoever generates the instance holds the lock meanwhile.
type Slot = Arc<tokio::sync::Mutex<Generated>>;

#[derive(Default)]
struct Generated {
    instance: Weak<Instance>,
    /// The last failure and its time. Those who were waiting by then share it, or a hang would hold up each in turn.
    failure: Option<(Instant, GenerationError)>,
}

impl Instances {
    pub async fn get(&self, task: &Arc<Task>, seed: u64) -> Result<Arc<Instance>, GenerationError> {
        let asked = Instant::now();
        let (slot, turns) = self.slot(task, seed);
        let mut slot = slot.lock().await;
        if let Some(instance) = slot.instance.upgrade() {
            return Ok(instance);
        }
        if let Some((failed, error)) = &slot.failure
            && *failed > asked
        {
            return Err(error.clone());
        }
        let turn = turns.acquire_owned().await;
        let task = task.clone();
        let generating = workers::spawn_generator(move || {
            let _turn = turn;
            task.generate(seed)
        });
        let generated = generating.await.unwrap_or_else(|_| Err(GenerationError::new(PANIC.into())));
        match &generated {
            Ok(instance) => slot.instance = Arc::downgrade(instance),
            Err(error) => slot.failure = Some((Instant::now(), error.clone())),
        }
        generated
    }

    fn slot(&self, task: &Task, seed: u64) -> (Slot, Arc<Semaphore>) {
        let mut tasks = self.0.lock();
        let of_task = tasks.entry(task.id.clone()).or_insert_with(|| OfTask {
            turns: Arc::new(Semaphore::new(turns_for(task))),
            by_seed: HashMap::new(),
            next_sweep: 0,
        });
        if of_task.by_seed.len() >= of_task.next_sweep {
            of_task.by_seed.retain(|_, slot| is_in_use(slot));
            of_task.next_sweep = 2 * of_task.by_seed.len() + 16;
        }
        (of_task.by_seed.entry(seed).or_default().clone(), of_task.turns.clone())
    }
}

fn turns_for(task: &Task) -> usize {
    // The kernel lets even a nice thread finish its time slice, so one core is left to the sockets.
    if task.family.runs_in_sandbox() { TURNS_IN_SANDBOX } else { (cores() - 1).max(1) }
}

fn is_in_use(slot: &Slot) -> bool {
    Arc::strong_count(slot) > 1
        || slot.try_lock().is_ok_and(|generated| generated.instance.strong_count() > 0)
}

#[cfg(test)]
mod tests {
    use futures_util::future::try_join_all;

    use super::*;
    use crate::desks::Catalog;

    #[tokio::test]
    async fn a_group_shares_one_instance_which_goes_with_its_last_episode() {
        let (catalog, instances) = (Catalog::built_in(), Instances::default());
        let task = catalog.get("line-oee-L1").unwrap();
        let group = try_join_all((0..8).map(|_| instances.get(task, 1))).await.unwrap();
        assert!(group.iter().all(|shared| Arc::ptr_eq(shared, &group[0])));
        for seed in 2..100 {
            assert!(!Arc::ptr_eq(&instances.get(task, seed).await.unwrap(), &group[0]));
        }
        assert!(Arc::ptr_eq(&instances.get(task, 1).await.unwrap(), &group[0]));
        assert!(instances.0.lock()[&task.id].by_seed.len() < 20);
        let left = Arc::downgrade(&group[0]);
        drop(group);
        assert_eq!(left.strong_count(), 0);
    }
}
