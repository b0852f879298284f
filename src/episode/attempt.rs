//! An open episode's instance and workspace, and what each tool does with them.

use std::sync::Arc;

use serde_json::Value;

use super::shell::Bench;
use super::tools::Arguments;
use super::work::{NoWork, grade_work};
use super::{Ending, Outcome, Reply, Tool, calculator, files, python};
use crate::sandbox::{Fixture, Folder, Sandbox};
use crate::task::{Command, Grader, Instance, Kit, Need, RunnerError, Standing, World};

/// An instance, and what is made from it for grading. All the episodes of a task and seed share one.
pub struct Shared {
    pub instance: Instance,
    fixture: Fixture,
}

impl From<Instance> for Shared {
    fn from(instance: Instance) -> Self {
        Self { instance, fixture: Fixture::default() }
    }
}

pub struct Attempt {
    shared: Arc<Shared>,
    /// The episode's own copy, if the task keeps state.
    world: Option<Box<dyn World>>,
    kit: Kit,
    folder: Folder,
}

/// What a call comes to, before the budget is charged.
pub enum Effect {
    Replied(Reply),
    Ended(Reply, Ending),
}

impl Attempt {
    pub fn new(shared: Arc<Shared>, kit: Kit) -> Self {
        let world =
            if let Grader::World(world) = &shared.instance.grader { Some(world.copy()) } else { None };
        Self { shared, world, kit, folder: Folder::default() }
    }

    pub fn needs(&self) -> Vec<Need> {
        let of_tools = match self.kit {
            Kit::Scripts => Some(Need::Scripts),
            Kit::Shell => Some(Need::Shell),
            Kit::Calculator | Kit::Commands(_) => None,
        };
        let of_grader = match &self.shared.instance.grader {
            Grader::Program(grader) => Some(grader.need()),
            Grader::Work(grader) => grader.notebook().map(|notebook| Need::Notebooks(notebook.kind)),
            _ => None,
        };
        of_tools.into_iter().chain(of_grader).collect()
    }

    pub fn standing(&self) -> Option<Standing> {
        self.world.as_ref().map(|world| world.standing())
    }

    pub async fn perform(
        &mut self,
        tool: Tool,
        Arguments { values, optional_name }: &Arguments<'_>,
        sandbox: &Sandbox,
    ) -> Result<Effect, RunnerError> {
        let files = &self.shared.instance.files;
        Ok(Effect::Replied(match tool {
            Tool::ListFiles => Reply::done(files::list(files)),
            Tool::ReadFile if self.kit == Kit::Shell => {
                self.bench(sandbox).await?.read(values[0], values[1], optional_name)?
            }
            Tool::ReadFile => files::read(files, values[0], values[1], optional_name)
                .map_or_else(|remedy| Reply::mistake(files::NO_SUCH_FILE, remedy), Reply::done),
            Tool::OpenFile => files::find(files, values[0])
                .map_or_else(|remedy| Reply::mistake(files::NO_SUCH_FILE, remedy), Reply::done),
            Tool::Calc => calculator::run(values[0], values[1]),
            Tool::Command(command) => return Ok(self.command(command, values)),
            Tool::Python => python::run(values[0], files, &mut self.folder, sandbox).await?,
            Tool::Bash => self.bench(sandbox).await?.run(values[0]).await?,
            Tool::WriteFile => self.bench(sandbox).await?.write(values[0], values[1])?,
            Tool::StrReplace => self.bench(sandbox).await?.replace(values[0], values[1], values[2])?,
            Tool::Submit => {
                let verdict = self.shared.instance.grade(values[0], sandbox).await?;
                let ending = Ending::graded(verdict, Some(values[0]), Outcome::Wrong);
                return Ok(Effect::Ended(Reply::done("Answer submitted."), ending));
            }
            Tool::Evaluate => {
                let ending = self.grade_workspace(Outcome::Wrong, sandbox).await?;
                return Ok(Effect::Ended(Reply::done("Files submitted."), ending));
            }
        }))
    }

    fn command(&mut self, command: &Command, arguments: &[&Value]) -> Effect {
        let Some(world) = &mut self.world else {
            unreachable!("a desk with commands generates worlds");
        };
        let reply = world
            .apply(command, arguments)
            .map_or_else(|remedy| Reply::mistake("command refused", remedy), Reply::done);
        match world.standing().verdict {
            verdict if verdict.is_solved() => {
                Effect::Ended(reply, Ending::graded(verdict, None, Outcome::Wrong))
            }
            _ => Effect::Replied(reply),
        }
    }

    /// The ending where the agent submitted nothing. `unsolved` is its outcome unless the workspace
    /// holds the right answer.
    pub async fn finish(&mut self, unsolved: Outcome, sandbox: &Sandbox) -> Result<Ending, RunnerError> {
        if let Some(Standing { verdict, .. }) = self.standing() {
            return Ok(Ending::graded(verdict, None, unsolved));
        }
        match (self.kit, unsolved) {
            (Kit::Shell, _) => self.grade_workspace(unsolved, sandbox).await,
            (_, Outcome::OutOfCalls) => Ok(Ending::ungraded(unsolved, "used every call without an answer")),
            _ => Ok(Ending::ungraded(unsolved, "ended without an answer")),
        }
    }

    /// Runs the solution that a suite brings, and returns what went wrong with it.
    pub async fn run_solution(&mut self, sandbox: &Sandbox) -> Result<Option<String>, RunnerError> {
        let Bench { shell, folder, suite, .. } = self.bench(sandbox).await?;
        let Some(solution) = suite.and_then(|suite| suite.solution.as_ref()) else {
            return Ok(Some("there is no solution/solve.sh".into()));
        };
        Ok(shell.solve(solution, folder).await?.failure())
    }

    async fn grade_workspace(&mut self, unsolved: Outcome, sandbox: &Sandbox) -> Result<Ending, RunnerError> {
        let Bench { shell, files, folder, suite } = self.bench(sandbox).await?;
        let (verdict, answer) = match suite {
            Some(suite) => (shell.test(suite, folder).await?, None),
            None => {
                let work =
                    if folder.is_untouched() { Arc::new(NoWork) } else { shell.outputs(files, folder)? };
                let is_shared = Arc::strong_count(&self.shared) > 1;
                grade_work(&self.shared.instance, work, sandbox, is_shared.then_some(&self.shared.fixture))
                    .await?
            }
        };
        Ok(Ending::graded(verdict, answer.map(Value::from).as_ref(), unsolved))
    }

    async fn bench<'a>(&'a mut self, sandbox: &'a Sandbox) -> Result<Bench<'a>, RunnerError> {
        let (shell, suite) = (sandbox.shell().await?, self.shared.instance.suite());
        if let Some(suite) = suite {
            shell.furnish(suite, &mut self.folder).await?;
        }
        Ok(Bench { shell, files: &self.shared.instance.files, folder: &mut self.folder, suite })
    }
}
