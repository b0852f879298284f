use std::collections::BTreeSet;

use serde_json::json;

use super::project::{Asset, Cut, Delivery, Edit, Fraction};
use super::review::Reason;
use super::*;
use crate::graders::Reader;
use crate::task::Stream;

/// Each edit is its asset, in, out, start and speed. They are named e1, e2 and so on.
fn project(edits: &[(&str, i64, i64, i64, &str)]) -> Project {
    let asset = |id: &str, fps: &str, height, licensed| Asset {
        id: id.into(),
        frames: 600,
        fps: fps.parse().unwrap(),
        width: 1280,
        height,
        licensed,
    };
    let edit = |(number, &(asset, from, to, start, speed)): (u8, &(&str, _, _, _, &str))| Edit {
        id: format!("e{number}"),
        cut: Cut { asset: asset.into(), from, to },
        start,
        speed: speed.parse().unwrap(),
    };
    Project {
        assets: vec![
            asset("good", "24", 720, true),
            asset("film", "24000/1001", 720, true),
            asset("video", "30", 720, true),
            asset("flawed", "24", 719, false),
        ],
        edits: (1..).zip(edits).map(edit).collect(),
        delivery: Delivery {
            fps: 24.into(),
            min_width: 1280,
            min_height: 720,
            min_frames: 10,
            total_frames: 600,
        },
        is_retimed: true,
    }
}

fn drawn_projects(is_retimed: bool) -> impl Iterator<Item = Project> {
    (0..60).map(move |seed| {
        planting::draw_project(&mut Stream::new("media", seed, "instance"), is_retimed).unwrap()
    })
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
    let answer = Review::new(&project, Method::Right).to_json();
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
    let durations = |method| Review::new(&project, method).to_json()["durations"].clone();
    assert_eq!(durations(Method::Right), json!({"e1": 12, "e2": 10, "e3": 500, "e4": 27}));
    assert_eq!(durations(Method::HalfUp), json!({"e1": 13, "e2": 10, "e3": 501, "e4": 27}));
}

#[test]
fn touching_clips_leave_no_gap_and_touching_overlaps_join() {
    let spans = [(5, 30), (30, 60), (20, 40), (35, 45), (60, 70), (80, 90)];
    let project = project(&spans.map(|(start, end)| ("good", start, end, start, "1")));
    let answer = Review::new(&project, Method::Right).to_json();
    assert_eq!(answer["gaps"], json!([[0, 5], [70, 80], [90, 600]]));
    assert_eq!(answer["overlaps"], json!([[20, 45]]));
    assert_eq!(answer["covered_frames"], 75);
}

#[test]
fn every_case_is_planted() {
    for project in drawn_projects(false).chain(drawn_projects(true)) {
        let review = Review::new(&project, Method::Right);
        let (answer, Review { accepted, rejected, .. }) = (review.to_json(), &review);
        let asset = |edit: &Edit| project.asset(&edit.cut.asset).unwrap();
        assert!(rejected.iter().any(|(_, reasons)| reasons.len() >= 2));
        assert!(answer["gaps"] != json!([]) && answer["overlaps"] != json!([]));
        assert!(accepted.iter().any(|(_, one)| accepted.iter().any(|(_, other)| one.end == other.start)));
        assert!(accepted.iter().any(|(edit, _)| edit.cut.to == asset(edit).frames));
        assert!(rejected.iter().any(|(repeat, reasons)| {
            reasons.contains(&Reason::Duplicate)
                && accepted.iter().any(|(original, _)| original.cut == repeat.cut && original.id > repeat.id)
        }));
        let has_tie = accepted.iter().any(|(edit, span)| {
            let exact = project.delivery.scale(asset(edit).fps, edit.speed) * (edit.cut.to - edit.cut.from);
            exact - (span.end - span.start) == Fraction::new(1, 2)
        });
        assert_eq!(has_tie, project.is_retimed);
    }
}

#[test]
fn an_instance_is_small_and_defeats_its_decoys() {
    for project in drawn_projects(false).chain(drawn_projects(true)) {
        assert!((4..=6).contains(&project.assets.len()) && (7..=10).contains(&project.edits.len()));
        assert!(project.edits.iter().all(|edit| edit.start >= 0));
        assert!(project.is_retimed || project.assets.iter().all(|asset| asset.fps == project.delivery.fps));
        let Instance { instruction, files, reference, decoys, .. } = question(&project);
        assert!(
            files
                .values()
                .map(|file| file.text().unwrap())
                .chain([instruction.as_str()])
                .all(|text| text.len() < 6000)
        );
        assert_eq!(files["edits.json"].contains("speed"), project.is_retimed);
        assert!(
            decoys.iter().all(|decoy| !Numbers::Integers.accepts(decoy.solution.text(), reference.text()))
        );
    }
}

#[test]
fn every_reason_comes_up_at_each_level() {
    for is_retimed in [false, true] {
        let mut seen = BTreeSet::new();
        for project in drawn_projects(is_retimed) {
            let rejected = Review::new(&project, Method::Right).rejected;
            seen.extend(rejected.into_iter().flat_map(|(_, reasons)| reasons).map(|reason| reason as u8));
        }
        assert_eq!(seen.len(), 7);
    }
}
