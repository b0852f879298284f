//! A profile's executor, from its first use until it has passed its self-test.

use anyhow::{Result, ensure};
use tokio::sync::{Mutex, OnceCell};

use super::call::Ending;
use super::executor::Executor;
use super::job::{Folder, Job};
use crate::sandbox::scheduling::turns::Priority;
use crate::sandbox::workspace::contents::Files;

pub struct Warming<T> {
    executor_of: fn(&T) -> &Executor,
    /// Outlives a caller who gives up. Dropping it would wait for its zygote, and lose what that had loaded.
    untested: Mutex<Option<T>>,
    tested: OnceCell<T>,
}

impl<T> Warming<T> {
    pub fn new(executor_of: fn(&T) -> &Executor) -> Self {
        Self { executor_of, untested: Mutex::default(), tested: OnceCell::new() }
    }

    /// A broken runtime must show as an error now, and not later as the agent's failure. The next caller
    /// then makes a new one.
    pub async fn get(
        &self,
        make: impl Future<Output = Result<T>>,
        test: &str,
        test_files: &[(&str, &str)],
    ) -> Result<&T> {
        let start = async || {
            let mut untested = self.untested.lock().await;
            let made = match untested.take() {
                Some(made) => untested.insert(made),
                None => untested.insert(make.await?),
            };
            let outcome = self_test((self.executor_of)(made), test, test_files).await;
            let made = untested.take().expect("it was just put there");
            outcome.map(|()| made)
        };
        self.tested.get_or_try_init(start).await
    }

    pub fn shut_down(&self) {
        let untested = self.untested.try_lock().ok();
        let made = self.tested.get().into_iter().chain(untested.iter().flat_map(|made| made.as_ref()));
        made.map(self.executor_of).for_each(Executor::shut_down);
    }
}

async fn self_test(executor: &Executor, source: &str, files: &[(&str, &str)]) -> Result<()> {
    let files: Files = files.iter().map(|&(name, text)| (name.into(), text)).collect();
    let job = Job::new(source, &files, Priority::Grading, 1024);
    let finished = executor.run(&job, &mut Folder::default()).await?;
    ensure!(finished.ending == Ending::Exited(0), "the self-test failed: {}", finished.into_text().trim());
    Ok(())
}
