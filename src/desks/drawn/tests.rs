use std::collections::BTreeSet;

use regex::Regex;

use super::*;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, TEST_SEEDS};
use crate::tools::sets;

const FAMILY: BuiltIn = BuiltIn {
    name: "test",
    domain: Domain::Math,
    summary: "",
    levels: &[LevelSpec { rules: 3, hops: 2, distractors: 3, ..LevelSpec::plain(1, 1) }],
    default_levels: 1,
    tools: |_| sets::scripts(),
    draw: |_| None,
};

/// The wordings of the rules that apply, in order.
type Policy = Vec<&'static str>;

macro_rules! rule {
    ($name:literal, $left_out:expr, $($wording:literal $is_held_out:literal),+) => {
        Rule {
            name: $name,
            left_out: $left_out,
            from_level: 1,
            variants: &[$(Variant {
                method: $wording,
                is_held_out: $is_held_out,
                wording: $wording,
                effect: |policy| policy.push($wording),
                code: concat!($wording, "\n---\nlater ", $wording),
            }),+],
            misreadings: &[("changed nothing", |_| ())],
        }
    };
}

const RULES: &[Rule<Policy>] = &[
    rule!("a", None, "a1" false, "a2" false, "a-secret" true),
    rule!("b", Some("no b"), "b1" false, "b2" false),
    rule!("c", Some("no c"), "c1" false, "c2" false, "c3" false),
    rule!("d", Some("no d"), "d1" false, "d2" false),
    rule!("e", Some("no e"), "e-secret" true),
];

fn drawn(seed: u64) -> (Rulebook<Policy>, Files) {
    let mut draw = Draw::new(&FAMILY, "test", 1, seed);
    let (rulebook, mut files) = (Rulebook::draw(&draw, RULES).unwrap(), Files::new());
    let handbook = Handbook {
        names: &["rules.txt"],
        opening: "Rules.",
        site_kind: "site",
        sites: &["North", "South", "East"],
    };
    handbook.write(&rulebook, &mut draw, &mut Terms::default(), &mut files);
    (rulebook, files)
}

/// The rules in force, for one who reads the two files as they say, and takes the notices in `order`.
fn read(files: &Files, order: fn(&mut [&str])) -> Vec<String> {
    let procedure = &files["rules.txt"];
    let find =
        |pattern: &str| Regex::new(pattern).unwrap().captures(procedure).map(|found| found[1].to_owned());
    let numbered = Regex::new(r"(?m)^\d+\. (.*)$").unwrap();
    let mut rules = Vec::from_iter(numbered.captures_iter(procedure).map(|found| found[1].to_owned()));
    let wanted_marks =
        [find(r"Our site is (\w+)").map(|site| format!("for {site}")), find(r#"marked "(.*)""#)];
    let mut notices = Vec::from_iter(files[&find(r"notice in (\S+)").unwrap()].lines());
    order(&mut notices);
    let mut amended = BTreeSet::new();
    let parts = Regex::new(r"\[(.*)\] Rule (\d+): (.*)").unwrap();
    for notice in notices {
        let (_, [marks, number, wording]) = parts.captures(notice).unwrap().extract();
        if wanted_marks.iter().flatten().all(|wanted| marks.split(", ").any(|mark| mark == wanted)) {
            assert!(amended.insert(number) || procedure.contains("the latest by date"));
            rules[number.parse::<usize>().unwrap() - 1] = wording.into();
        }
    }
    rules
}

#[test]
fn the_procedure_and_the_notices_that_count_state_the_drawn_rules() {
    for seed in (0..40).chain(TEST_SEEDS.take(40)) {
        let (rulebook, files) = drawn(seed);
        assert_eq!(read(&files, |notices| notices.sort_unstable()), rulebook.policy(), "{files:?}");
    }
}

#[test]
fn the_order_of_the_file_never_stands_in_for_the_dates() {
    let dated = (0..100).map(drawn).filter(|(_, files)| files["rules.txt"].contains("the latest by date"));
    let dated = Vec::from_iter(dated);
    assert!(dated.len() > 30);
    for (rulebook, files) in dated {
        assert_ne!(read(&files, |_| ()), rulebook.policy(), "{files:?}");
        assert_ne!(read(&files, |notices| notices.reverse()), rulebook.policy(), "{files:?}");
    }
}

#[test]
fn only_a_test_seed_shows_what_is_held_out_and_it_always_draws_some() {
    for seed in 0..100 {
        assert!(drawn(seed).1.texts().all(|(_, text)| !text.contains("secret")));
        assert!(drawn(TEST_SEEDS.start + seed).0.policy().concat().contains("secret"));
    }
}

#[test]
fn each_other_variant_and_each_omission_is_a_wrong_policy() {
    let rulebook = (0..).map(|seed| drawn(seed).0).find(|book| book.policy() == ["a1", "b2", "d1"]).unwrap();
    let wrong = Vec::from_iter(
        rulebook.wrong_policies().into_iter().map(|(name, rules)| format!("{name}: {}", rules.join(" "))),
    );
    assert_eq!(
        wrong,
        [
            "a2: a2 b2 d1",
            "a-secret: a-secret b2 d1",
            "no b: a1 d1",
            "b1: a1 b1 d1",
            "no d: a1 b2",
            "d2: a1 b2 d2"
        ]
    );
    let mut terms = Terms::default();
    rulebook.add_code(&mut terms);
    assert_eq!(terms.fill("${a}\n${c}\n${c.2}\n${b.2}\n"), "a1\nlater b2\n");
}
