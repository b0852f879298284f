//! A family's table of rules, and the ones that an instance draws from it.

use super::Terms;
use crate::desks::Draw;
use crate::task::{Choice, Decoy, DrawnRules, Instance, Solution, Split};

const MAX_TRIES: usize = 1000;
/// A line of a variant's code that starts its next part.
const NEXT_PART: &str = "\n---\n";

/// A wrong method's name, and what it does to the right policy.
pub type Misreading<P> = (&'static str, fn(&mut P));

/// One rule of a family. `P` is the family's policy: plain data that says how the answer is computed, and
/// whose default leaves out every rule.
pub struct Rule<P: 'static> {
    /// The worked solution has `${name}` where the drawn variant's code goes.
    pub name: &'static str,
    /// The wrong method of ignoring the rule. `None` if no answer can do without it, so that it is always drawn.
    pub left_out: Option<&'static str>,
    pub from_level: u8,
    pub variants: &'static [Variant<P>],
    /// Plausible wrong readings that no instance states. One that leaves the policy as it is does not count.
    pub misreadings: &'static [Misreading<P>],
}

pub struct Variant<P> {
    /// Completes "The agent ...". It names the decoy where another variant was drawn.
    pub method: &'static str,
    /// Whether only test seeds draw it.
    pub is_held_out: bool,
    /// What the agent reads, as a template.
    pub wording: &'static str,
    pub effect: fn(&mut P),
    /// Its part of the worked solution, as a template. What follows a line `---` goes to `${name.2}`, and so on.
    pub code: &'static str,
}

/// The rules of one instance, in the order of their table.
pub struct Rulebook<P: 'static> {
    table: &'static [Rule<P>],
    choices: Vec<Choice>,
    split: Split,
}

impl<P> Rule<P> {
    /// The places of the variants that `split` may state.
    pub(super) fn variants_in(&self, split: Split) -> Vec<usize> {
        let is_stated = |&place: &usize| split == Split::Test || !self.variants[place].is_held_out;
        (0..self.variants.len()).filter(is_stated).collect()
    }
}

impl<P: Default + PartialEq> Rulebook<P> {
    /// As many rules as the level's knob says. A test seed gets at least one variant that is held out.
    pub fn draw(draw: &Draw, table: &'static [Rule<P>]) -> Option<Self> {
        Self::draw_such_that(draw, table, |_| true)
    }

    /// As `draw`, for a family in which some rules need or exclude others.
    pub fn draw_such_that(
        draw: &Draw,
        table: &'static [Rule<P>],
        is_coherent: impl Fn(&P) -> bool,
    ) -> Option<Self> {
        let (mut stream, split) = (draw.steady_stream("rules"), draw.split());
        let is_open = |&place: &usize| {
            table[place].from_level <= draw.level && !table[place].variants_in(split).is_empty()
        };
        let (essential, optional): (Vec<_>, Vec<_>) =
            (0..table.len()).filter(is_open).partition(|&place| table[place].left_out.is_none());
        let wanted = draw.knobs.rules.checked_sub(essential.len()).filter(|&count| count <= optional.len());
        let wanted = wanted.expect("the table has as many rules as the level draws");
        for _ in 0..MAX_TRIES {
            let mut rules = [essential.clone(), stream.sample(&optional, wanted)].concat();
            rules.sort_unstable();
            let choose = |rule: usize| Choice { rule, variant: stream.pick(&table[rule].variants_in(split)) };
            let rulebook = Self { table, choices: rules.into_iter().map(choose).collect(), split };
            let suits_split = split == Split::Train || rulebook.drawn().any(|(_, drawn)| drawn.is_held_out);
            if suits_split && is_coherent(&rulebook.policy()) {
                return Some(rulebook);
            }
        }
        None
    }

    pub fn policy(&self) -> P {
        self.policy_of(&self.choices)
    }

    fn policy_of(&self, choices: &[Choice]) -> P {
        let mut policy = P::default();
        for choice in choices {
            (self.table[choice.rule].variants[choice.variant].effect)(&mut policy);
        }
        policy
    }

    /// Each policy that departs from the right one in one rule, with its wrong method.
    pub fn wrong_policies(&self) -> Vec<(&'static str, P)> {
        let mut wrong = Vec::new();
        for (place, (rule, _)) in self.drawn().enumerate() {
            if let Some(method) = rule.left_out {
                wrong.push((method, self.policy_of(&with_variant(&self.choices, place, None))));
            }
            for (variant, Variant { method, .. }) in rule.variants.iter().enumerate() {
                wrong.push((method, self.policy_of(&with_variant(&self.choices, place, Some(variant)))));
            }
            for &(method, effect) in rule.misreadings {
                let mut policy = self.policy();
                effect(&mut policy);
                wrong.push((method, policy));
            }
        }
        let right = self.policy();
        wrong.retain(|(_, policy)| *policy != right);
        wrong
    }

    /// For each drawn rule, the other variants that this split may state: the wording of each, and the policy of
    /// whoever follows it.
    pub fn other_variants(&self) -> Vec<Vec<(&'static str, P)>> {
        let others = |(place, choice): (usize, &Choice)| {
            let stated = |variant: usize| {
                let policy = self.policy_of(&with_variant(&self.choices, place, Some(variant)));
                (self.table[choice.rule].variants[variant].wording, policy)
            };
            self.other_places(*choice).map(stated).collect()
        };
        self.choices.iter().enumerate().map(others).collect()
    }
}

impl<P> Rulebook<P> {
    /// What the agent reads of each rule.
    pub fn wordings(&self, terms: &Terms) -> Vec<String> {
        self.drawn().map(|(_, variant)| terms.fill(variant.wording)).collect()
    }

    /// Gives `terms` each rule's part of the worked solution, which is empty if the rule was not drawn.
    pub fn add_code(&self, terms: &mut Terms) {
        for (place, rule) in self.table.iter().enumerate() {
            let drawn = self.choices.iter().find(|choice| choice.rule == place);
            let mut parts = drawn.map_or("", |choice| rule.variants[choice.variant].code).split(NEXT_PART);
            terms.set_passage(rule.name, parts.next().unwrap_or_default());
            let part_counts = rule.variants.iter().map(|variant| variant.code.split(NEXT_PART).count());
            for number in 2..=part_counts.max().unwrap_or(1) {
                terms.set_passage(format!("{}.{number}", rule.name), parts.next().unwrap_or_default());
            }
        }
    }

    fn drawn(&self) -> impl Iterator<Item = (&'static Rule<P>, &'static Variant<P>)> {
        let table = self.table;
        self.choices
            .iter()
            .map(move |choice| (&table[choice.rule], &table[choice.rule].variants[choice.variant]))
    }

    /// For each drawn rule, the wordings of the other variants that this split may state.
    pub(super) fn other_wordings(&self) -> Vec<Vec<&'static str>> {
        let others = |&choice: &Choice| {
            self.other_places(choice).map(|place| self.table[choice.rule].variants[place].wording).collect()
        };
        self.choices.iter().map(others).collect()
    }

    fn other_places(&self, Choice { rule, variant }: Choice) -> impl Iterator<Item = usize> {
        self.table[rule].variants_in(self.split).into_iter().filter(move |&place| place != variant)
    }
}

/// `choices` with the one at `place` changed to `variant`, or left out.
fn with_variant(choices: &[Choice], place: usize, variant: Option<usize>) -> Vec<Choice> {
    let mut choices = choices.to_vec();
    match variant {
        Some(variant) => choices[place].variant = variant,
        None => drop(choices.remove(place)),
    }
    choices
}

impl Instance {
    /// Adds a decoy for each wrong policy, and keeps `solve` so that the audit can try other instances' rules.
    pub fn with_rules<P: Default + PartialEq, S: Into<Solution>>(
        mut self,
        rulebook: Rulebook<P>,
        solve: impl Fn(&P) -> S + Send + Sync + 'static,
    ) -> Self {
        for (method, policy) in rulebook.wrong_policies() {
            self.decoys.push(Decoy::playing(method, solve(&policy).into()));
        }
        self.rules = Some(Box::new(Solver { rulebook, solve: Box::new(move |policy| solve(policy).into()) }));
        self
    }
}

struct Solver<P: 'static> {
    rulebook: Rulebook<P>,
    solve: Box<dyn Fn(&P) -> Solution + Send + Sync>,
}

impl<P: Default + PartialEq> DrawnRules for Solver<P> {
    fn choices(&self) -> &[Choice] {
        &self.rulebook.choices
    }

    fn solve_by(&self, choices: &[Choice]) -> Solution {
        (self.solve)(&self.rulebook.policy_of(choices))
    }

    fn as_trained(&self) -> Vec<Vec<Choice>> {
        let mut readings = vec![self.rulebook.choices.clone()];
        let drawn = Vec::from_iter(self.rulebook.drawn().enumerate());
        // From the last, so that leaving one out moves no place that is still to come.
        for (place, (rule, _)) in drawn.into_iter().rev().filter(|(_, (_, variant))| variant.is_held_out) {
            let mut known = Vec::from_iter(rule.variants_in(Split::Train).into_iter().map(Some));
            if rule.left_out.is_some() {
                known.push(None);
            }
            let mut next = Vec::new();
            for choices in &readings {
                next.extend(known.iter().map(|&variant| with_variant(choices, place, variant)));
            }
            readings = next;
        }
        readings
    }
}
