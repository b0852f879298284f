//! Writes an instance's rules as a workplace keeps them: a numbered procedure, and notices that amend it.

use std::collections::BTreeSet;

use super::{Rulebook, Terms};
use crate::desks::Draw;
use crate::task::{Files, Stream};

/// How a notice is marked when it counts, and when it does not.
type Statuses = (&'static str, &'static [&'static str]);

const STATUSES: [Statuses; 3] = [
    ("approved", &["draft", "rejected"]),
    ("in force", &["proposed", "withdrawn"]),
    ("signed", &["unsigned", "cancelled"]),
];
const RESTORING_CHANCE: f64 = 0.3;
const NOTICE_FILES: [&str; 4] = ["notices.txt", "amendments.txt", "bulletins.txt", "change_log.txt"];

/// Sets `${handbook}` to the procedure's file name. The level's `hops` is how many rules a notice amends, and
/// its `distractors` the fewest further notices that do not count. Whatever does not count states another variant,
/// which is a decoy, so missing or misreading a notice loses.
pub struct Handbook<'a> {
    /// The procedure's possible file names, each ending in `.txt`.
    pub names: &'a [&'a str],
    /// The template that the numbered rules follow.
    pub opening: &'a str,
    /// What a notice is addressed to, such as `plant`.
    pub site_kind: &'a str,
    /// At least two. The instance draws its own from them.
    pub sites: &'a [&'a str],
}

/// Why a notice does not count.
#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    Status,
    Site,
    Superseded,
}

struct Notice {
    /// The rule's place among the drawn ones.
    place: usize,
    wording: String,
    flaw: Option<Flaw>,
}

impl Handbook<'_> {
    /// Every term that a wording of any variant of the drawn rules uses must be set by now.
    pub fn write<P>(&self, rulebook: &Rulebook<P>, draw: &mut Draw, terms: &mut Terms, files: &mut Files) {
        let (stream, knobs) = (&mut draw.stream, draw.knobs);
        terms.draw(stream, "handbook", self.names);
        let mut rules = rulebook.wordings(terms);
        let others = rulebook.other_wordings();
        let other = |place: usize, stream: &mut Stream| terms.fill(stream.pick(&others[place]));
        let mut open = Vec::from_iter((0..rules.len()).filter(|&place| !others[place].is_empty()));
        stream.shuffle(&mut open);

        let amended = open.len().min(knobs.hops);
        let mut notices = Vec::new();
        for (number, &place) in open[..amended].iter().enumerate() {
            notices.push(Notice { place, wording: rules[place].clone(), flaw: None });
            // Some notices restore a rule, or one that repeats the procedure could be discarded unread.
            if number > 0 && stream.chance(RESTORING_CHANCE) {
                notices.push(Notice { place, wording: other(place, stream), flaw: Some(Flaw::Superseded) });
            } else {
                rules[place] = other(place, stream);
            }
        }
        let distractors = if amended > 0 { knobs.distractors } else { 0 };
        for _ in 0..distractors {
            let flaw = stream.pick(&[Flaw::Status, Flaw::Site, Flaw::Superseded]);
            let place = stream.pick(if flaw == Flaw::Superseded { &open[..amended] } else { &open });
            notices.push(Notice { place, wording: other(place, stream), flaw: Some(flaw) });
        }
        // With one alone, either the first notice in the file or the last would be the latest.
        if notices.iter().filter(|notice| notice.flaw == Some(Flaw::Superseded)).count() == 1 {
            let place = stream.pick(&open[..amended]);
            notices.push(Notice { place, wording: other(place, stream), flaw: Some(Flaw::Superseded) });
        }

        let mut text = format!("{}\n\n", terms.fill(self.opening).trim_end());
        for (number, rule) in (1..).zip(rules) {
            text += &format!("{number}. {rule}\n");
        }
        if amended > 0 {
            let name = stream.pick(&NOTICE_FILES);
            let sites = stream.sample(self.sites, self.sites.len());
            let statuses = stream.pick(&STATUSES);
            text += &format!("\n{}\n", self.which_notices_count(&notices, name, sites[0], statuses.0));
            files.insert(name.into(), notices_text(notices, &sites, statuses, stream));
        }
        files.insert(terms.get("handbook").into(), text);
    }

    fn which_notices_count(&self, notices: &[Notice], file_name: &str, site: &str, status: &str) -> String {
        let mut text = format!("A notice in {file_name} replaces the rule that it names.");
        if has_flaw(notices, Flaw::Site) {
            text += &format!(" Our {} is {site}; ignore the notices for any other.", self.site_kind);
        }
        if has_flaw(notices, Flaw::Status) {
            text += &format!(" Ignore a notice that is not marked \"{status}\".");
        }
        if has_flaw(notices, Flaw::Superseded) {
            text += " Where several replace one rule, the latest by date holds.";
        }
        text
    }
}

fn has_flaw(notices: &[Notice], flaw: Flaw) -> bool {
    notices.iter().any(|notice| notice.flaw == Some(flaw))
}

/// The first of `sites` is the instance's.
fn notices_text(
    mut notices: Vec<Notice>,
    sites: &[&str],
    (valid, void): Statuses,
    stream: &mut Stream,
) -> String {
    let (has_statuses, has_sites) = (has_flaw(&notices, Flaw::Status), has_flaw(&notices, Flaw::Site));
    // A superseded notice comes before the one that holds, and the other flawed ones after it, where they tempt.
    notices.sort_by_key(|notice| match notice.flaw {
        Some(Flaw::Superseded) => 0,
        None => 1,
        Some(Flaw::Status | Flaw::Site) => 2,
    });
    let mut days = stream.sample(&Vec::from_iter(0..12 * 28), notices.len());
    let year = stream.range(2009..=2014);
    // Only notices of one rule are put in that order, so that a date alone tells nothing.
    for later in 0..notices.len() {
        for earlier in 0..later {
            if notices[earlier].place == notices[later].place && days[earlier] > days[later] {
                days.swap(earlier, later);
            }
        }
    }
    let mut dated = Vec::from_iter(notices.iter().zip(days));
    loop {
        stream.shuffle(&mut dated);
        let in_file = dated.iter().map(|&(notice, _)| notice);
        if !has_flaw(&notices, Flaw::Superseded) || (misleads(in_file.clone()) && misleads(in_file.rev())) {
            break;
        }
    }
    let mut lines = Vec::new();
    for (&Notice { place, ref wording, flaw }, day) in dated {
        let mut marks = vec![format!("{year}-{:02}-{:02}", day / 28 + 1, day % 28 + 1)];
        if has_sites {
            let site = if flaw == Some(Flaw::Site) { stream.pick(&sites[1..]) } else { sites[0] };
            marks.push(format!("for {site}"));
        }
        if has_statuses {
            marks.push(if flaw == Some(Flaw::Status) { stream.pick(void) } else { valid }.into());
        }
        lines.push(format!("[{}] Rule {}: {wording}\n", marks.join(", "), place + 1));
    }
    lines.concat()
}

/// Whether a reader who takes each rule's first valid notice in this order takes a superseded one.
fn misleads<'a>(notices: impl Iterator<Item = &'a Notice>) -> bool {
    let mut seen = BTreeSet::new();
    let mut valid = notices.filter(|notice| matches!(notice.flaw, None | Some(Flaw::Superseded)));
    valid.any(|notice| seen.insert(notice.place) && notice.flaw.is_some())
}
