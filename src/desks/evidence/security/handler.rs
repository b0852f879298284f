//! A correct application as a list of steps, so that no check can lack the decoy that leaves it out.

use crate::desks::drawn::Terms;
use crate::task::Decoy;

#[derive(PartialEq)]
pub struct Step {
    code: &'static str,
    /// For a check, the wrong method of leaving it out.
    omission: Option<&'static str>,
}

impl Step {
    pub const fn plain(code: &'static str) -> Self {
        Self { code, omission: None }
    }

    pub const fn check(code: &'static str, omission: &'static str) -> Self {
        Self { code, omission: Some(omission) }
    }
}

/// A wrong repair: the correct one with other code in place of one step.
pub struct Mistake {
    pub method: &'static str,
    pub step: Step,
    pub code: &'static str,
}

/// Its head and its steps are templates.
pub struct Handler {
    /// The file up to the body of its view function.
    pub head: &'static str,
    pub steps: Vec<Step>,
    pub terms: Terms,
}

impl Handler {
    pub fn reference(&self) -> String {
        self.with_body(self.steps.iter().map(|step| step.code))
    }

    pub fn decoys(&self, mistakes: &[Mistake]) -> Vec<Decoy> {
        let omissions =
            self.steps.iter().filter_map(|step| Some(Decoy::new(step.omission?, self.replacing(step, ""))));
        let mistakes = mistakes
            .iter()
            .map(|Mistake { method, step, code }| Decoy::new(method, self.replacing(step, code)));
        omissions.chain(mistakes).collect()
    }

    fn with_body<'a>(&self, blocks: impl IntoIterator<Item = &'a str>) -> String {
        self.terms.fill(&view(self.head, blocks))
    }

    fn replacing(&self, replaced: &Step, code: &str) -> String {
        self.with_body(self.steps.iter().map(|step| if step == replaced { code } else { step.code }))
    }
}

/// Indents `blocks` under the `def` that ends `head`.
pub fn view<'a>(head: &str, blocks: impl IntoIterator<Item = &'a str>) -> String {
    blocks.into_iter().flat_map(str::lines).fold(head.to_owned(), |file, line| file + "    " + line + "\n")
}
