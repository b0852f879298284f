use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::one_list::{answer, draw_project, question};
use super::planting::EXTRA_EDITS;
use super::policy::{Chaining, Collisions, Overrun, Policy, Reason, Rounding, Tail};
use super::project::{Asset, Contract, Delivery, Edit, Fraction, Placement, Project};
use super::review::{Verdict, review};
use super::*;
use crate::graders::{Numbers, Reader};
use crate::task::Stream;

const ASSETS: [&str; 5] = ["good", "film", "video", "flawed", "absent"];
const EDIT_COUNT: usize = 14;

/// Each edit is its asset, in, out, start and speed. They are named e1, e2 and so on.
fn project(edits: &[(&str, i64, i64, i64, &str)]) -> Project {
    let id_of = |name: &str| ASSETS.iter().position(|&known| known == name).unwrap() as u8;
    let asset = |name: &str, fps: &str, height, licensed| Asset {
        id: id_of(name),
        frames: 600,
        fps: fps.parse().unwrap(),
        width: 1280,
        height,
        licensed,
        contract: Contract::default(),
    };
    let edit = |(id, &(asset, mark_in, mark_out, start, speed)): (u8, &(&str, _, _, _, &str))| Edit {
        id,
        asset: id_of(asset),
        mark_in,
        mark_out,
        start,
        speed: speed.parse().unwrap(),
        track: 1,
        placement: Placement::Fixed,
        is_dissolve: false,
        is_waived: false,
    };
    Project {
        assets: vec![
            asset("good", "24", 720, true),
            asset("film", "24000/1001", 720, true),
            asset("video", "30", 720, true),
            asset("flawed", "24", 719, false),
        ],
        relinks: Vec::new(),
        edits: (1..).zip(edits).map(edit).collect(),
        delivery: Delivery {
            fps: 24.into(),
            min_width: 1280,
            min_height: 720,
            min_frames: 10,
            total_frames: 600,
            source_slack: 5,
            tail_slack: 5,
            ..Delivery::default()
        },
    }
}

fn right_answer(project: &Project) -> Value {
    answer(project, &Policy::default())
}

/// Each with whether it is retimed.
fn drawn_projects() -> Vec<(Project, bool)> {
    let mut projects = Vec::new();
    for (seed, is_retimed) in (0..30).zip([false, true].into_iter().cycle()) {
        let mut stream = Stream::new("media", seed, "instance");
        let project = (0..50).find_map(|_| draw_project(&mut stream, EDIT_COUNT, is_retimed));
        projects.push((project.unwrap(), is_retimed));
    }
    projects
}

#[test]
fn reasons_add_up_unless_one_hides_another() {
    let project = project(&[
        ("good", 590, 600, 591, "1"),
        ("good", 590, 600, 590, "1"),
        ("good", 590, 600, 599, "2"),
        ("flawed", 595, 601, 599, "1"),
        ("absent", 5, 5, 700, "1"),
        ("good", -1, 20, 0, "1"),
        ("good", 5, 5, 0, "1"),
    ]);
    let answer = right_answer(&project);
    assert_eq!(answer["accepted"], json!(["e2"]));
    let rejected = json!({
        "e1": ["past_end"],
        "e3": ["duplicate", "past_end", "too_short"],
        "e4": ["bad_range", "low_resolution", "unlicensed"],
        "e5": ["missing_asset"],
        "e6": ["bad_range"],
        "e7": ["bad_range"],
    });
    assert_eq!(answer["rejected"], rejected);
}

#[test]
fn a_duration_is_rounded_once_with_ties_to_even() {
    let project = project(&[
        ("good", 0, 25, 0, "2"),
        ("good", 0, 19, 0, "2"),
        ("film", 0, 500, 0, "1"),
        ("video", 0, 17, 0, "1/2"),
    ]);
    let durations =
        |rounding| answer(&project, &Policy { rounding, ..Policy::default() })["durations"].clone();
    assert_eq!(durations(Rounding::HalfEven), json!({"e1": 12, "e2": 10, "e3": 500, "e4": 27}));
    assert_eq!(durations(Rounding::HalfUp), json!({"e1": 13, "e2": 10, "e3": 501, "e4": 27}));
}

#[test]
fn touching_clips_leave_no_gap_and_touching_overlaps_join() {
    let spans = [(5, 30), (30, 60), (20, 40), (35, 45), (60, 70), (80, 90)];
    let project = project(&spans.map(|(start, end)| ("good", start, end, start, "1")));
    let answer = right_answer(&project);
    assert_eq!(answer["gaps"], json!([[0, 5], [70, 80], [90, 600]]));
    assert_eq!(answer["overlaps"], json!([[20, 45]]));
    assert_eq!(answer["covered_frames"], 75);
}

#[test]
fn a_check_sees_the_values_that_the_rules_before_it_left() {
    let mut project = project(&[
        ("good", 580, 605, 578, "1"),
        ("good", 575, 600, 0, "1"),
        ("good", 580, 606, 0, "1"),
        ("video", 0, 20, 0, "1"),
    ]);
    project.edits[3].placement = Placement::Chained;
    let policy = Policy {
        overrun: Overrun::Slipped,
        tail: Tail::Trimmed,
        chaining: Chaining::PreviousBegin,
        collisions: Collisions::AnyFrame,
        ..Policy::default()
    };
    let answer = answer(&project, &policy);
    assert_eq!(answer["durations"], json!({"e1": 22}));
    assert_eq!(answer["rejected"], json!({"e2": ["duplicate"], "e3": ["bad_range"], "e4": ["collision"]}));
}

#[test]
fn every_case_is_planted() {
    for (project, is_retimed) in drawn_projects() {
        let (policy, answer) = (Policy::default(), right_answer(&project));
        let (accepted, rejected): (Vec<Verdict>, Vec<Verdict>) =
            review(&project, &policy).into_iter().partition(|verdict| verdict.reasons.is_empty());
        let places = Vec::from_iter(accepted.iter().filter_map(Verdict::accepted));
        let asset = |verdict: &Verdict| project.asset(verdict.asset).unwrap();
        assert!(rejected.iter().any(|verdict| verdict.reasons.names().len() >= 2));
        assert!(answer["gaps"] != json!([]) && answer["overlaps"] != json!([]));
        assert!(places.iter().any(|one| places.iter().any(|other| one.to == other.from)));
        assert!(accepted.iter().any(|verdict| verdict.source.to == asset(verdict).frames));
        assert!(rejected.iter().any(|repeat| {
            repeat.reasons.has(Reason::Duplicate)
                && accepted.iter().any(|original| {
                    (original.asset, original.source) == (repeat.asset, repeat.source)
                        && original.edit.id > repeat.edit.id
                })
        }));
        let has_tie = accepted.iter().zip(&places).any(|(verdict, place)| {
            let scale = policy.scale(asset(verdict).fps, verdict.edit.speed, &project.delivery).reduced();
            scale * verdict.source.length() - place.length() == Fraction::new(1, 2)
        });
        assert_eq!(has_tie, is_retimed);
        let reasons = BTreeSet::from_iter(rejected.iter().flat_map(|verdict| verdict.reasons.names()));
        assert_eq!(reasons.len(), 7);
    }
}

#[test]
fn an_instance_is_small_and_defeats_its_decoys() {
    for (project, is_retimed) in drawn_projects() {
        assert!((4..=6).contains(&project.assets.len()));
        assert!((EDIT_COUNT..=EDIT_COUNT + EXTRA_EDITS).contains(&project.edits.len()));
        assert!(project.edits.iter().all(|edit| edit.start >= 0));
        assert!(is_retimed || project.assets.iter().all(|asset| asset.fps == project.delivery.fps));
        let Instance { instruction, files, reference, decoys, .. } = question(&project, is_retimed);
        let mut texts = files.values().map(|file| file.text().unwrap()).chain([instruction.as_str()]);
        assert!(texts.all(|text| text.len() < 6000));
        assert_eq!(files["edits.json"].contains("speed"), is_retimed);
        for decoy in decoys {
            assert!(!Numbers::Integers.accepts(decoy.solution.text(), reference.text()), "{}", decoy.method);
        }
    }
}

#[test]
fn no_place_in_the_list_tells_the_verdict() {
    let reviews =
        Vec::from_iter(drawn_projects().iter().map(|(project, _)| review(project, &Policy::default())));
    for place in 0..EDIT_COUNT {
        let kinds = BTreeSet::from_iter(reviews.iter().map(|verdicts| verdicts[place].reasons.names()));
        assert!(kinds.len() > 3 && kinds.contains(&Vec::new()), "place {place}: {kinds:?}");
    }
}
