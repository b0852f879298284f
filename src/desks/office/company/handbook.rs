//! Writes an instance's rules as the company keeps them: a handbook, and mail that amends it.

use jiff::ToSpan;

use super::firm::{Firm, Mail};
use crate::desks::Draw;
use crate::desks::drawn::{Rulebook, Terms};
use crate::desks::office::names;
use crate::task::Stream;

/// The subject of every mail about a rule has it, whether or not the mail counts.
pub const SUBJECT_WORD: &str = "Handbook";
const SUBJECTS: [&str; 3] = ["change", "update", "amendment"];
/// Of a mail's age in days. An earlier mail also comes into force before a recent one does.
const RECENT: std::ops::RangeInclusive<i32> = 12..=40;
const EARLIER: std::ops::RangeInclusive<i32> = 51..=80;

pub struct Handbook<P> {
    pub text: String,
    /// For each amended rule, the policy of whoever missed its amendment.
    pub unamended: Vec<P>,
}

/// Why a mail does not count.
#[derive(Clone, Copy)]
enum Flaw {
    Sender,
    NotYetInForce,
    Superseded,
}

/// The level's `hops` is how many rules a mail amends, and with any, its `distractors` is how many further mails do
/// not count. Whatever does not count states another variant, which is a decoy.
pub fn write<P: Default + PartialEq>(
    opening: &str,
    rulebook: &Rulebook<P>,
    terms: &Terms,
    firm: &mut Firm,
    draw: &mut Draw,
) -> Handbook<P> {
    let (stream, knobs) = (&mut draw.stream, draw.knobs);
    let (mut rules, mut others) = (rulebook.wordings(terms), rulebook.other_variants());
    let mut open = Vec::from_iter((0..rules.len()).filter(|&place| !others[place].is_empty()));
    stream.shuffle(&mut open);
    let amended = &open[..knobs.hops];
    let (owner, today) = (firm.bystanders[0].name.clone(), firm.today);
    let mut send =
        |from: &str, age: i32, is_in_force: bool, place: usize, wording: &str, stream: &mut Stream| {
            let sent = today - age.days();
            let from_day = if is_in_force {
                sent + stream.range(0..=10).days()
            } else {
                today + stream.range(1..=20).days()
            };
            firm.mail.push(Mail {
                sent,
                from: from.into(),
                subject: format!("{SUBJECT_WORD} {}", stream.pick(&SUBJECTS)),
                text: format!("From {from_day}, rule {} reads: {wording}", place + 1),
            });
        };

    let mut namesake = None;
    let void_mails = if amended.is_empty() { 0 } else { knobs.distractors };
    for number in 0..void_mails {
        // The first is about a rule that no other mail restores, so that heeding every mail always loses.
        let (flaw, places) = match stream.pick(&[Flaw::Sender, Flaw::NotYetInForce, Flaw::Superseded]) {
            _ if number == 0 => (stream.pick(&[Flaw::Sender, Flaw::NotYetInForce]), &open[amended.len()..]),
            Flaw::Superseded => (Flaw::Superseded, amended),
            flaw => (flaw, &open[..]),
        };
        let place = stream.pick(places);
        let wording =
            terms.fill(stream.pick(&Vec::from_iter(others[place].iter().map(|&(wording, _)| wording))));
        let (from, ages) = match flaw {
            Flaw::Sender => (&*namesake.get_or_insert_with(|| names::namesake(stream, &owner)), RECENT),
            Flaw::NotYetInForce => (&owner, RECENT),
            Flaw::Superseded => (&owner, EARLIER),
        };
        send(from, stream.range(ages), !matches!(flaw, Flaw::NotYetInForce), place, &wording, stream);
    }
    let mut unamended = Vec::new();
    for &place in amended {
        send(&owner, stream.range(RECENT), true, place, &rules[place], stream);
        let stale = stream.range(0..=others[place].len() - 1);
        let (wording, policy) = others[place].swap_remove(stale);
        rules[place] = terms.fill(wording);
        unamended.push(policy);
    }
    if let Some(name) = namesake {
        firm.bystanders[1].name = name;
    }

    let mut text = terms.fill(opening);
    for (number, rule) in (1..).zip(rules) {
        text += &format!("\n{number}. {rule}");
    }
    if !amended.is_empty() {
        text += &format!(
            "\nA mail from {owner}, and from nobody else, may replace a rule. For each rule, of such mails that are \
             in force today, the one sent last holds, for all of today's work."
        );
    }
    Handbook { text, unamended }
}
