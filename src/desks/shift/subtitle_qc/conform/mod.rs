//! The levels whose rules are drawn: a programme's cues, retimed by a broadcaster's own style guide.

mod programme;
mod retiming;
mod rules;

use serde_json::{Value, json};

use super::cue::subtitles;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::graders::Numbers;
use crate::task::{Files, Instance, Stream};
use programme::{CAST_SIZE, Line, Programme, Style};
use retiming::{Timed, retimed};
use rules::{Inserts, Policy, RULES, Snapping};

const HANDBOOK: Handbook = Handbook {
    names: &["style_guide.txt", "timing_rules.txt", "delivery_spec.txt"],
    opening: "\
In ${subtitles}, each cue's text begins with its speaker's name, a colon and a space. The rest is its \
dialogue, on one line or two. Times are whole milliseconds (ms), and a cue's duration is its end minus its \
start.

Apply the rules once each and in order, each to all the cues as the earlier rules left them. A later rule \
may move a start or end that an earlier one set. The rules about counting characters change no cue: taken \
together, they define its character count. Deleting a cue moves no other. Cues keep their order, and may \
overlap along the way. Use exact arithmetic.",
    site_kind: "channel",
    sites: &["Arts", "Classic", "Family", "Nature", "News", "World"],
};

#[derive(Clone, Copy)]
enum Question {
    Totals,
    BySpeaker,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let question = draw.steady_stream("question").pick(&[Question::Totals, Question::BySpeaker]);
    let programme = Programme::draw(&mut draw.stream, draw.knobs.rows, &policy);

    let mut terms = Terms::default();
    let mut files = write_files(&programme, &policy, &mut draw.stream, &mut terms);
    name_constants(&programme.style, &mut terms);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    let instruction = question.instruction(&mut terms);

    let answer = question.answer(&programme, &policy);
    let instance = Instance::json(instruction, files, Numbers::Decimals, &answer, Vec::new());
    let solve = move |policy: &Policy| question.answer(&programme, policy).to_string();
    Some(instance.with_rules(rulebook, solve).worked_by_script(include_str!("conform.py.in"), &terms))
}

impl Question {
    /// Also sets the worked solution's `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        const TOTALS: &str = r#"answer = {
    "cues": len(cues),
    "total_ms": sum(cue.duration for cue in cues),
    "too_fast": sum(cue.duration < reading_time(cue) for cue in cues),
}"#;
        const BY_SPEAKER: &str = "answer = {}
for cue in cues:
    answer[cue.speaker] = answer.get(cue.speaker, 0) + cue.duration";
        let (asked, code) = match self {
            Self::Totals => (
                "how many cues are there, what is the sum of their durations, and how many have a duration \
                 that is less than their reading time? Answer with a JSON object like {\"cues\": 12, \
                 \"total_ms\": 34567, \"too_fast\": 8}.",
                TOTALS,
            ),
            Self::BySpeaker => (
                "what is the sum of the durations of each speaker's cues, in ms? Answer with a JSON object \
                 that spells the names as the cues do, like {\"ANNA\": 12345, \"BEN\": 6789}.",
                BY_SPEAKER,
            ),
        };
        terms.set_passage("question", code);
        terms.fill(&format!("Retime ${{subtitles}} as ${{handbook}} says. After the last rule, {asked}"))
    }

    fn answer(self, programme: &Programme, policy: &Policy) -> Value {
        let cues = retimed(programme, policy);
        match self {
            Self::Totals => json!({
                "cues": cues.len(),
                "too_fast": cues.iter().filter(|cue| cue.duration() < cue.reading_time).count(),
                "total_ms": cues.iter().map(Timed::duration).sum::<i64>(),
            }),
            Self::BySpeaker => {
                let mut totals = [0; CAST_SIZE];
                for cue in &cues {
                    totals[cue.speaker] += cue.duration();
                }
                let mut totals =
                    Vec::from_iter(programme.cast.iter().map(|name| name.to_uppercase()).zip(totals));
                totals.sort();
                Value::from_iter(totals)
            }
        }
    }
}

fn write_files(programme: &Programme, policy: &Policy, stream: &mut Stream, terms: &mut Terms) -> Files {
    let cues = programme.lines.iter().map(|line| &line.cue);
    let stem = stream.pick(&["episode", "programme", "feature", "dialogue"]);
    let (name, text) = if stream.chance(0.5) {
        (format!("{stem}.srt"), subtitles(cues, ','))
    } else {
        (format!("{stem}.vtt"), format!("WEBVTT\n\n{}", subtitles(cues, '.')))
    };
    terms.set("subtitles", &name);
    let mut files = Files::from([(name, text)]);

    let style = &programme.style;
    Sheet::new("cast", &["cast", "speakers", "characters"])
        .column("speaker", &["speaker", "name", "role"], |&speaker: &usize| {
            programme.cast[speaker].to_uppercase()
        })
        .column("cps", &["max_cps", "reading_speed", "chars_per_s"], |&speaker| {
            style.limits_by_speaker[speaker]
        })
        .write(&Vec::from_iter(0..CAST_SIZE), stream, terms, &mut files);
    if policy.inserts != Inserts::None {
        let mut inserts = Vec::from_iter(programme.lines.iter().filter(|line| line.inserted_ms > 0));
        stream.shuffle(&mut inserts);
        Sheet::new("inserts_file", &["inserts", "recut", "picture_changes"])
            .column("insert_cue", &["at_cue", "cue_no", "anchor"], |line: &&Line| line.cue.number)
            .column("inserted", &["length_ms", "added_ms", "extent_ms"], |line| line.inserted_ms)
            .write(&inserts, stream, terms, &mut files);
    }
    if policy.snapping != Snapping::None {
        let cuts = Vec::from_iter((1..).zip(programme.cuts_ms.iter().copied()));
        Sheet::new("cuts", &["shots", "cuts", "shot_changes"])
            .column("shot", &["shot", "shot_id"], |&(shot, _): &(u32, i64)| format!("S{shot}"))
            .column("cut", &["frame", "first_frame", "frame_no"], |&(_, ms)| ms / style.frame_ms)
            .write(&cuts, stream, terms, &mut files);
    }
    files
}

fn name_constants(style: &Style, terms: &mut Terms) {
    terms.set("limit", style.limit);
    terms.set("sound_ms", style.sound_ms);
    terms.set("merge_ms", style.merge_ms);
    terms.set("merged_ms", style.merged_ms);
    terms.set("longest_ms", style.longest_ms);
    terms.set("lead_ms", style.lead_ms);
    terms.set("reaction_ms", style.reaction_ms);
    terms.set("shortest_ms", style.shortest_ms);
    terms.set("padding_ms", style.padding_ms);
    terms.set("snap_ms", style.snap_ms);
    terms.set("chain_ms", style.chain_ms);
    terms.set("gap_ms", style.gap_ms);
    terms.set("frame_ms", style.frame_ms);
}

#[cfg(test)]
mod tests {
    use super::super::FAMILY;
    use super::*;

    /// The style guide does not say what becomes of a cue that the rules squeeze to nothing.
    #[test]
    fn every_retimed_cue_lasts_and_keeps_its_place() {
        for seed in (0..20).flat_map(|seed| [seed, seed + crate::task::TEST_SEEDS.start]) {
            let mut draw = Draw::new(&FAMILY, "subtitle-qc-L10", 10, seed);
            let policy = Rulebook::draw(&draw, RULES).unwrap().policy();
            let cues = retimed(&Programme::draw(&mut draw.stream, draw.knobs.rows, &policy), &policy);
            assert!(cues.iter().all(|cue| cue.duration() > 0), "{seed}");
            assert!(cues.is_sorted_by_key(|cue| cue.start), "{seed}");
        }
    }
}
