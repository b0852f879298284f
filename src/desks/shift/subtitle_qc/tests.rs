//! Hand-worked cases, and properties of the text that the agent sees.

use std::collections::BTreeSet;

use super::cue::{Cue, srt};
use super::reading_speed::{counted_characters, too_fast, visible_characters};
use super::retiming::{Edit, edited_end_ms, make_room};
use super::speaking_time::total_seconds;
use crate::desks::Catalog;
use crate::task::Instance;

const SEEDS: u64 = 30;

fn instances(task_id: &str) -> Vec<std::sync::Arc<Instance>> {
    let task = Catalog::built_in().get(task_id).unwrap().clone();
    (0..SEEDS).map(|seed| task.generate(seed).unwrap()).collect()
}

/// Cues with the given times. Each has ten characters that count.
fn cues(times: &[(i64, i64)]) -> Vec<Cue> {
    let cue = |(number, &(start_ms, end_ms))| Cue {
        number,
        start_ms,
        end_ms,
        speaker: "Mira",
        dialogue: "No, it's\nme.".into(),
    };
    (1..).zip(times).map(cue).collect()
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    text.split_once(before).unwrap().1.split_once(after).unwrap().0
}

fn read_ms(timestamp: &str) -> i64 {
    let parts: Vec<i64> = timestamp.split([':', ',']).map(|part| part.parse().unwrap()).collect();
    ((parts[0] * 60 + parts[1]) * 60 + parts[2]) * 1000 + parts[3]
}

#[test]
fn cues_are_written_as_subrip() {
    assert_eq!(
        srt(&cues(&[(5, 59_999), (60_000, 3_723_040)])),
        "1\n00:00:00,005 --> 00:00:59,999\nMIRA: No, it's\nme.\n\n\
         2\n00:01:00,000 --> 01:02:03,040\nMIRA: No, it's\nme.\n"
    );
}

#[test]
fn durations_add_up_to_the_millisecond() {
    assert_eq!(total_seconds(cues(&[(900, 2100), (3000, 3805)]).iter(), Cue::duration_ms), "2.005");
}

#[test]
fn an_edit_moves_only_the_cues_after_the_one_it_names() {
    let cues = cues(&[(0, 1000), (1500, 2200), (3000, 4000), (5000, 6000)]);
    let edits = [Edit::Shift { after: 3, ms: 250 }, Edit::RippleDelete { cue: 2 }];
    let ends = [1, 3, 4].map(|number| edited_end_ms(&cues, &edits, number, |edit| edit.movement_ms(&cues)));
    assert_eq!(ends, [1000, 3300, 5550]);
}

#[test]
fn a_backward_shift_gets_room() {
    let mut cues = cues(&[(0, 1000), (1100, 2000)]);
    make_room(&mut cues, &[Edit::Shift { after: 1, ms: -500 }, Edit::Shift { after: 1, ms: 300 }]);
    assert_eq!([cues[0].end_ms, cues[1].start_ms, cues[1].end_ms], [1000, 1600, 2500]);
}

#[test]
fn only_a_speed_above_the_limit_is_too_fast() {
    assert_eq!(too_fast(&cues(&[(0, 501), (1000, 1500), (2000, 2499)]), 20, counted_characters), [3]);
}

#[test]
fn the_speaker_in_question_speaks() {
    for instance in instances("subtitle-qc-L1") {
        let label = between(&instance.instruction, "spoken by ", "?");
        assert!(instance.files["episode.srt"].contains(&format!("\n{label}: ")));
    }
}

#[test]
fn the_retimed_cue_varies_and_survives_with_both_kinds_of_edit_before_it() {
    let mut targets = BTreeSet::new();
    for instance in instances("subtitle-qc-L2") {
        let target: usize = between(&instance.instruction, "numbered ", " ").parse().unwrap();
        let notes = &instance.files["notes.txt"];
        assert!(!notes.contains(&format!("delete cue {target}.")));
        assert!((1..target).any(|number| notes.contains(&format!("delete cue {number}."))));
        assert!((1..target).any(|number| notes.contains(&format!("after cue {number} "))));
        targets.insert(target);
    }
    assert!(targets.len() > SEEDS as usize / 2);
}

#[test]
fn limits_vary_and_a_cue_is_either_exactly_on_one_or_a_percent_away() {
    let mut limits = BTreeSet::new();
    for instance in instances("subtitle-qc-L3") {
        let limit: i64 = between(&instance.files["style.txt"], "exceed ", " ").parse().unwrap();
        let mut on_limit = 0;
        for block in instance.files["episode.srt"].split("\n\n") {
            let duration_ms = read_ms(between(block, "--> ", "\n")) - read_ms(between(block, "\n", " "));
            let characters = visible_characters(block.split_once(": ").unwrap().1) as i64;
            let allowed = limit * duration_ms;
            if characters * 1000 == allowed {
                assert_eq!(characters as f64 / (duration_ms as f64 / 1000.0), limit as f64, "{block}");
                // Both times are then exact as floats of seconds.
                assert_eq!([read_ms(between(block, "\n", " ")) % 125, duration_ms % 125], [0, 0], "{block}");
                on_limit += 1;
            } else {
                assert!((characters * 1000 - allowed).abs() > allowed / 100, "{block}");
            }
        }
        assert!(on_limit > 0);
        limits.insert(limit);
    }
    assert!(limits.len() > 4);
}
