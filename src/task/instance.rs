//! One generated problem.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::json::read_object;
use super::{
    AnswerType, CodeRunner, Contents, Grader, Node, Numbers, OutputFile, RunnerError, Suite, Tree, Verdict,
    source_text,
};

/// By how many tolerances a decoy must miss, as a wrong method may round a little differently from it.
const ANSWER_MARGIN: f64 = 2.0;
const OUTPUT_MARGIN: f64 = 3.0;
/// Where an answer goes when the agent has a shell and the task names no file.
const ANSWER_FILE: &str = "answer.txt";

/// Text files by relative path.
pub type Files = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Instance {
    /// The question and the answer's format. It names no tool, as those differ by interface.
    pub instruction: String,
    pub files: Files,
    pub grader: Grader,
    /// A submission that scores 1.
    pub reference: String,
    pub decoys: Vec<Decoy>,
}

/// What a named wrong method would submit.
#[derive(Clone, Debug)]
pub struct Decoy {
    /// Completes "The agent ...", and reads the same in every instance, so that it can be counted.
    pub method: &'static str,
    pub answer: String,
}

impl Decoy {
    pub fn new(method: &'static str, answer: impl ToString) -> Self {
        Self { method, answer: answer.to_string() }
    }
}

impl Instance {
    /// A question with one right answer.
    pub fn question(
        instruction: String,
        files: Files,
        answer_type: AnswerType,
        answer: impl ToString,
        decoys: Vec<Decoy>,
    ) -> Self {
        let reference = answer.to_string();
        let grader = Grader::Answer { answer_type, expected: reference.clone() };
        Self { instruction, files, grader, reference, decoys }
    }

    /// A question whose answer is a JSON object. The reference and the decoys are its text.
    pub fn json(
        instruction: String,
        files: Files,
        numbers: Numbers,
        answer: &Value,
        decoys: Vec<Decoy>,
    ) -> Self {
        let grader = Grader::Json { numbers, expected: answer.to_string() };
        Self { instruction, files, grader, reference: answer.to_string(), decoys }
    }

    /// A job whose result goes in `file`. The reference and the decoys are that file's text.
    pub fn job(
        instruction: String,
        files: Files,
        file: OutputFile,
        text: String,
        decoys: Vec<Decoy>,
    ) -> Self {
        let grader = Grader::Output { file, expected: text.clone() };
        Self { instruction, files, grader, reference: text, decoys }
    }

    /// The file that is graded where the agent has a shell.
    pub fn answer_file(&self) -> &'static str {
        match &self.grader {
            Grader::Output { file, .. } => file.path,
            Grader::Program(grader) => grader.file_name().unwrap_or(ANSWER_FILE),
            _ => ANSWER_FILE,
        }
    }

    /// Whether the reference and the decoys are shell commands, and not answers.
    pub fn is_solved_by_commands(&self) -> bool {
        matches!(self.grader, Grader::Work(_) | Grader::Suite(_))
    }

    pub fn suite(&self) -> Option<&Arc<Suite>> {
        if let Grader::Suite(suite) = &self.grader { Some(suite) } else { None }
    }

    /// All that the agent starts with.
    pub fn tree(&self) -> Tree {
        match &self.grader {
            Grader::Suite(suite) => suite.workspace.clone(),
            _ => self
                .files
                .iter()
                .map(|(name, text)| (name.clone(), Node::File(text.clone().into())))
                .collect(),
        }
    }

    /// What an agent would submit to give `answer`, which is the text of the answer's file.
    pub fn as_submitted(&self, answer: &str) -> Value {
        match &self.grader {
            Grader::Json { .. } => read_object(&answer.into()).unwrap_or_else(|_| answer.into()),
            Grader::Program(grader) => {
                grader.file_name().map_or_else(|| answer.into(), |name| json!({name: answer}))
            }
            _ => answer.into(),
        }
    }

    /// The file to read first: where a task has rules, they are in the shortest.
    pub fn shortest_file(&self) -> Option<&str> {
        self.files.iter().min_by_key(|(_, text)| text.lines().count()).map(|(name, _)| name.as_str())
    }

    pub async fn grade(&self, answer: &Value, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        match &self.grader {
            Grader::Answer { answer_type, expected } => Ok(self.judge(*answer_type, expected, answer)),
            Grader::Json { numbers, expected } => {
                let expected =
                    expected.parse().map_err(|_| RunnerError::Fault("the key is not JSON".into()))?;
                Ok(self.judge_json(*numbers, &expected, answer))
            }
            Grader::Output { file, expected } => {
                let expected = file.read(expected).map_err(RunnerError::Fault)?;
                Ok(self.judge_output(file, &expected, answer.as_str().unwrap_or_default()))
            }
            Grader::Program(grader) => match submitted_source(answer, grader.file_name()) {
                Ok(source) => grader.grade(&source, runner).await,
                Err(reason) => Ok(Verdict::wrong(reason)),
            },
            Grader::World(world) => Ok(world.standing().verdict),
            Grader::Work(_) | Grader::Suite(_) => Ok(Verdict::wrong("this task takes no answer")),
        }
    }

    fn judge(&self, answer_type: AnswerType, expected: &str, answer: &Value) -> Verdict {
        let reading = match answer_type.read(answer) {
            Ok(reading) => reading,
            Err(unreadable) => return Verdict::wrong(unreadable.to_string()),
        };
        if answer_type.matches(&reading, expected) {
            return Verdict::solved("matches the expected answer");
        }
        self.wrong("differs from the expected answer", |decoy| answer_type.matches(&reading, decoy))
    }

    fn judge_json(&self, numbers: Numbers, expected: &Value, answer: &Value) -> Verdict {
        let given = match read_object(answer) {
            Ok(given) => given,
            Err(reason) => return Verdict::wrong(reason),
        };
        let Some(difference) = numbers.difference(&given, expected) else {
            return Verdict::solved("matches the expected answer");
        };
        let text = given.to_string();
        self.wrong(difference, |decoy| numbers.accepts(&text, decoy))
    }

    /// Names the first decoy that `is_given`.
    fn wrong(&self, reason: impl Into<String>, is_given: impl Fn(&str) -> bool) -> Verdict {
        let decoy = self.decoys.iter().find(|decoy| is_given(&decoy.answer));
        Verdict { decoy: decoy.map(|decoy| decoy.method), ..Verdict::wrong(reason) }
    }

    fn judge_output(&self, file: &OutputFile, expected: &Contents, text: &str) -> Verdict {
        let given = match file.read(text) {
            Ok(given) => given,
            Err(reason) => return Verdict::wrong(reason),
        };
        let Some(difference) = file.difference(&given, expected, 1.0) else {
            return Verdict::solved("matches the expected result");
        };
        self.wrong(difference, |decoy| {
            file.read(decoy).is_ok_and(|decoy| file.difference(&given, &decoy, 1.0).is_none())
        })
    }

    /// Decoys that are programs or procedures pass here: only the audit can run them.
    pub(super) fn decoys_clearly_fail(&self) -> bool {
        let mut answers = self.decoys.iter().map(|decoy| decoy.answer.as_str());
        match &self.grader {
            Grader::Answer { answer_type, expected } => {
                let lenient = answer_type.with_tolerance_times(ANSWER_MARGIN);
                !answers.any(|answer| lenient.accepts(answer, expected))
            }
            Grader::Output { file, expected } => file.read(expected).is_ok_and(|expected| {
                let mut readable = answers.filter_map(|answer| file.read(answer).ok());
                readable.all(|decoy| file.difference(&decoy, &expected, OUTPUT_MARGIN).is_some())
            }),
            Grader::Json { numbers, expected } => !answers.any(|answer| numbers.accepts(answer, expected)),
            Grader::Program(_) | Grader::World(_) | Grader::Work(_) | Grader::Suite(_) => true,
        }
    }
}

fn submitted_source(answer: &Value, file_name: Option<&str>) -> Result<String, &'static str> {
    let source = match file_name {
        None => source_text(answer),
        Some(name) => {
            let files = read_object(answer)?;
            let is_alone = files.as_object().is_some_and(|files| files.len() == 1);
            source_text(
                files
                    .get(name)
                    .filter(|_| is_alone)
                    .ok_or("the answer has other keys than the file's name")?,
            )
        }
    };
    source.ok_or("the answer is not source text")
}
