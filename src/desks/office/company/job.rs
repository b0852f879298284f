//! Makes an instance of a family's job.

use super::action::{Action, Call, Plan, write_calls};
use super::clerk::Clerk;
use super::firm::Firm;
use super::grader::{ByChanges, Latitude};
use super::handbook;
use super::state::Company;
use crate::desks::Draw;
use crate::desks::drawn::{Rulebook, Terms};
use crate::task::{Decoy, Files, Instance, Solution};

const FIRST_LEVEL_WITH_OUTAGE: u8 = 7;
/// Without it, an agent that sends its last calls together would lose to something that it could not foresee.
const OUTAGE_WARNING: &str =
    " The system is unreliable today, so read the reply to each change before you end.";

pub struct Job<'a, P: 'static> {
    /// What is to be done. It names no tool, and no rule.
    pub goal: &'a str,
    /// The template that the handbook's numbered rules follow.
    pub opening: &'a str,
    pub firm: Firm,
    pub rulebook: Rulebook<P>,
    pub terms: Terms,
    pub actions: &'static [&'static Action],
    /// A call that the system takes after the reference's, and that the job does not ask for.
    pub stray: Call,
    /// The work of one who takes a near-duplicate for the record that is meant. A level with distractors has one.
    pub mix_up: Option<Plan>,
    /// Where several outcomes are right: what they have in common, and one that is not the reference's.
    pub latitude: Option<(Latitude, Plan)>,
}

impl<P: Default + PartialEq> Job<'_, P> {
    /// `plan` is the work of one who follows a policy. `work` finds the right one through the tools, once it has read
    /// the rules. `None` asks for another draw.
    pub fn into_instance(
        self,
        draw: &mut Draw,
        plan: impl Fn(&P) -> Plan + Send + Sync + 'static,
        work: impl FnOnce(&mut Clerk, &P),
    ) -> Option<Instance> {
        let Self { goal, opening, mut firm, rulebook, terms, actions, stray, mix_up, latitude } = self;
        let policy = rulebook.policy();
        let items = Vec::from_iter(plan(&policy).into_iter().filter(|calls| !calls.is_empty()));
        let right = items.concat();
        let last_item = items.last()?;

        let handbook = handbook::write(opening, &rulebook, &terms, &mut firm, draw);
        let opening = format!("You work at {}. Today is {}.", firm.name, firm.today.strftime("%A %Y-%m-%d"));
        let books = firm.into_books(&mut draw.stream);
        let mut instruction = format!(
            "{opening} {goal} Follow the handbook, and change nothing else. The company's tables are {}.",
            Vec::from_iter(books.tables().map(|table| table.name)).join(", ")
        );
        let outage = (draw.level >= FIRST_LEVEL_WITH_OUTAGE).then(|| draw.stream.range(0..=right.len() - 1));
        if outage.is_some() {
            instruction += OUTAGE_WARNING;
        }
        let company = Company { books, handbook: handbook.text.into(), until_outage: outage };

        let mut clerk = Clerk::new(company.clone());
        clerk.read_rules(!handbook.unamended.is_empty());
        work(&mut clerk, &policy);
        // With its submission, the worked solution leaves half as many calls again.
        if 3 * (clerk.calls.len() + 1) > 2 * draw.knobs.budget_calls as usize {
            return None;
        }

        let (latitude, alternative) = latitude.unzip();
        let grader = ByChanges::new(company.clone(), actions, &right, latitude)?;
        let alternative = alternative.map(|plan| plan.concat());
        if alternative.as_ref().is_some_and(|calls| grader.outcome_of(calls) == grader.outcome_of(&right)) {
            return None;
        }

        let with_twice = |place: usize| [&right[..=place], &right[place..]].concat();
        let mut wrong = vec![
            ("did the job and one stray thing", [&right[..], &[stray]].concat()),
            ("stopped one item early", right[..right.len() - last_item.len()].to_vec()),
            ("did an action twice", (0..right.len()).map(with_twice).find(|calls| !grader.accepts(calls))?),
        ];
        wrong.extend(mix_up.map(|plan| ("acted on the near-duplicate", plan.concat())));
        for stale in &handbook.unamended {
            wrong.push(("followed the handbook and not its amendment", plan(stale).concat()));
        }
        if let Some(place) = outage {
            wrong.push((
                "did not send a call again that timed out",
                [&right[..place], &right[place + 1..]].concat(),
            ));
        }
        let decoys =
            wrong.into_iter().map(|(method, calls)| Decoy::playing(method, solution(&calls))).collect();

        let instance = Instance {
            state: Some(Box::new(company)),
            alternatives: Vec::from_iter(alternative.as_deref().map(solution)),
            ..Instance::new(instruction, Files::new(), grader, solution(&right), decoys)
        };
        let instance = instance.with_rules(rulebook, move |policy| solution(&plan(policy).concat()));
        Some(instance.worked_by(Solution::calls(clerk.calls)))
    }
}

fn solution(calls: &[Call]) -> Solution {
    Solution::answer(write_calls(calls))
}
