//! Holds a submitted billing module to the twin's results on hidden calls.

use async_trait::async_trait;
use serde_json::Value;

use super::super::case::{Case, Example};
use super::super::grader::{judge, run_harness, wrong_outcomes};
use super::calls::{Call, FUNCTIONS};
use super::rules::Policy;
use super::shop::Shop;
use crate::graders::{CodeRunner, ProgramGrader};
use crate::sandbox::RunnerError;
use crate::task::{Stream, Verdict};

/// For each function.
const HIDDEN_CALLS: usize = 100;

pub struct BillingGrader {
    pub shop: Shop,
    pub policy: Policy,
    /// That of the given module.
    pub broken: Policy,
    /// In the order of `FUNCTIONS`.
    pub names: [&'static str; FUNCTIONS.len()],
    /// The calls are drawn again at grading, which keeps an open instance small.
    pub hidden: Stream,
}

impl BillingGrader {
    fn hidden_calls(&self) -> Vec<Call> {
        Call::draw_each(&mut self.hidden.clone(), &self.shop, HIDDEN_CALLS)
    }

    /// Whether each of `wrong` fails a hidden call that is none of `examples`.
    pub fn exposes(&self, wrong: &[Policy], examples: &[Example]) -> bool {
        let (calls, shop) = (self.hidden_calls(), &self.shop);
        let results = Vec::from_iter(calls.iter().map(|call| call.result(shop, &self.policy)));
        let is_shown = |call: &Call| {
            let name = self.names[call.function as usize];
            examples.iter().any(|(shown, case)| *shown == name && case.arguments == call.arguments(shop))
        };
        let is_exposed = |policy: &Policy| {
            calls
                .iter()
                .zip(&results)
                .any(|(call, right)| call.result(shop, policy) != *right && !is_shown(call))
        };
        wrong.iter().all(is_exposed)
    }
}

#[async_trait]
impl ProgramGrader for BillingGrader {
    async fn grade(&self, source: &str, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        let calls = self.hidden_calls();
        let calls_of = |place: usize| calls.iter().filter(move |call| call.function == FUNCTIONS[place]);
        let arguments =
            |place: usize| Value::from_iter(calls_of(place).map(|call| call.arguments(&self.shop)));
        let inputs = self.names.iter().enumerate().map(|(place, &name)| (name, arguments(place))).collect();
        let ended = run_harness(source, &inputs, runner).await?;
        let case = |call: &Call| Case {
            arguments: call.arguments(&self.shop),
            outcome: call.outcome(&self.shop, &self.policy),
        };
        let cases_of = |place| calls_of(place).map(case).collect();
        Ok(judge(ended, self.names, cases_of, |place, outcomes| {
            let follows = |policy: &Policy| {
                Vec::from_iter(calls_of(place).map(|call| call.outcome(&self.shop, policy))) == outcomes
            };
            if follows(&self.policy) {
                return None;
            }
            Some(wrong_outcomes(outcomes, follows(&self.broken).then_some("left a bug in")))
        }))
    }
}
