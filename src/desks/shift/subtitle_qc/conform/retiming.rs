//! Applies a policy to a programme's cues.

use super::programme::{Line, Programme, Style};
use super::rules::{
    Chaining, Counting, Ellipsis, Frames, Gap, Inserts, Italics, Lead, Longest, Merging, Policy, Repeats,
    Shortest, Slip, Snapping, Sounds, Speed,
};

const TAG_CHARACTERS: i64 = "<i></i>".len() as i64;

/// A cue as the rules so far have left it. Times are in ms.
#[derive(Clone, Copy)]
pub struct Timed {
    pub start: i64,
    pub end: i64,
    pub speaker: usize,
    pub reading_time: i64,
    characters: i64,
    is_sound: bool,
    is_merged: bool,
}

impl Timed {
    pub fn duration(&self) -> i64 {
        self.end - self.start
    }
}

pub fn retimed(programme: &Programme, policy: &Policy) -> Vec<Timed> {
    let style = &programme.style;
    let mut cues = without_repeats(programme, policy);
    match policy.sounds {
        Sounds::Kept | Sounds::Unread => {}
        Sounds::Deleted => cues.retain(|cue| !cue.is_sound),
        Sounds::ShortDeleted => cues.retain(|cue| !cue.is_sound || cue.duration() >= style.sound_ms),
    }
    merge(&mut cues, style, policy);
    cues.retain_mut(|cue| fit_duration(cue, style, policy));
    snap(&mut cues, programme, policy);
    for place in 1..cues.len() {
        cues[place - 1].end = end_before(&cues[place - 1], &cues[place], style, policy);
    }
    if policy.frames != Frames::None {
        let lift = if policy.frames == Frames::Outward { style.frame_ms - 1 } else { 0 };
        for cue in &mut cues {
            cue.start -= cue.start % style.frame_ms;
            cue.end = (cue.end + lift) / style.frame_ms * style.frame_ms;
        }
    }
    cues
}

/// The cues at the new frame rate and after the inserts, with their repeats dealt with.
fn without_repeats(programme: &Programme, policy: &Policy) -> Vec<Timed> {
    let converted = |ms: i64| policy.conversion.map_or(ms, |(times, over)| ms * times / over);
    let (mut cues, mut earlier_ms) = (Vec::<Timed>::with_capacity(programme.lines.len()), 0);
    for line in &programme.lines {
        let inserted_ms = if policy.inserts == Inserts::None { 0 } else { line.inserted_ms };
        let (start_shift, end_shift) = match policy.inserts {
            Inserts::None | Inserts::After => (0, 0),
            Inserts::Before => (inserted_ms, inserted_ms),
            Inserts::Within => (0, inserted_ms),
        };
        let cue = Timed {
            start: converted(line.cue.start_ms) + earlier_ms + start_shift,
            end: converted(line.cue.end_ms) + earlier_ms + end_shift,
            speaker: line.speaker,
            reading_time: 0,
            characters: character_count(line, policy),
            is_sound: line.is_sound,
            is_merged: false,
        };
        earlier_ms += inserted_ms;
        match (cues.last_mut().filter(|_| line.repeats_last), policy.repeats) {
            (None, _) | (_, Repeats::Kept) => cues.push(cue),
            (Some(_), Repeats::LaterDeleted) => {}
            (Some(last), Repeats::EarlierDeleted) => *last = cue,
            (Some(last), Repeats::Joined) => last.end = cue.end,
        }
    }
    cues
}

fn character_count(line: &Line, policy: &Policy) -> i64 {
    if line.is_sound && policy.sounds == Sounds::Unread {
        return 0;
    }
    let characters = if policy.makes(Slip::FirstLine) { &line.first_line } else { &line.characters };
    let mut count = characters.visible;
    count += match policy.counting {
        Counting::Visible => 0,
        Counting::WithSpaces => characters.spaces,
        Counting::WithBreaks => characters.spaces + characters.line_breaks,
    };
    count += match policy.italics {
        Italics::TagsCounted if characters.italic > 0 => TAG_CHARACTERS,
        Italics::TagsCounted | Italics::TagsSkipped => 0,
        Italics::Doubled => characters.italic,
        Italics::Skipped => -characters.italic,
    };
    if policy.makes(Slip::CountedLabel) {
        count += line.cue.speaker.len() as i64 + 1;
    }
    if policy.makes(Slip::LettersOnly) {
        return count - characters.punctuation;
    }
    match policy.ellipsis {
        Ellipsis::Three => count,
        Ellipsis::One => count - 2 * characters.ellipses,
        Ellipsis::Nothing => count - 3 * characters.ellipses,
    }
}

fn merge(cues: &mut Vec<Timed>, style: &Style, policy: &Policy) {
    cues.dedup_by(|cue, last| {
        let is_allowed = match policy.merging {
            Merging::None => false,
            Merging::Runs => true,
            Merging::Pairs => !last.is_merged,
            Merging::WhileShort => cue.end - last.start <= style.merged_ms,
        };
        let has_one_speaker = cue.speaker == last.speaker || policy.makes(Slip::AnySpeaker);
        let merges = is_allowed && has_one_speaker && cue.start - last.end < style.merge_ms;
        if merges {
            *last = Timed {
                end: cue.end,
                characters: last.characters + cue.characters,
                is_merged: true,
                ..*last
            };
        }
        merges
    });
}

/// Applies the rules that look at one cue alone, and says whether the cue stays.
fn fit_duration(cue: &mut Timed, style: &Style, policy: &Policy) -> bool {
    if cue.duration() > style.longest_ms {
        match policy.longest {
            Longest::Kept => {}
            Longest::EndCut => cue.end = cue.start + style.longest_ms,
            Longest::StartCut => cue.start = cue.end - style.longest_ms,
            Longest::Deleted => return false,
        }
    }
    match policy.lead {
        Lead::None => {}
        Lead::Out => cue.end += style.lead_ms,
        Lead::Both => (cue.start, cue.end) = (cue.start - style.lead_ms, cue.end + style.lead_ms),
        Lead::Tenth => cue.end += cue.duration() / 10,
    }

    let limit =
        if policy.speed == Speed::BySpeaker { style.limits_by_speaker[cue.speaker] } else { style.limit };
    let lift = if policy.makes(Slip::CutReadingTime) { 0 } else { limit - 1 };
    cue.reading_time = (1000 * cue.characters + lift) / limit;
    if policy.speed == Speed::WithReaction {
        cue.reading_time += style.reaction_ms;
    }
    let is_too_fast = cue.duration() < cue.reading_time && !policy.makes(Slip::NoReadingTime);
    if is_too_fast || policy.makes(Slip::ExactlyReadingTime) {
        cue.end = cue.start + cue.reading_time;
    }

    if cue.duration() < style.shortest_ms {
        match policy.shortest {
            Shortest::Kept => {}
            Shortest::Extended => cue.end = cue.start + style.shortest_ms,
            Shortest::Padded => cue.end += style.padding_ms,
            Shortest::Deleted => return false,
        }
    }
    true
}

fn snap(cues: &mut [Timed], programme: &Programme, policy: &Policy) {
    if policy.snapping == Snapping::None {
        return;
    }
    let (mut cuts, reach) = (&programme.cuts_ms[..], programme.style.snap_ms);
    let reach_back = if policy.makes(Slip::LaterCutsOnly) { 0 } else { reach };
    let snapped = |cuts: &[i64], time: i64| {
        let next = cuts.iter().copied().find(|&cut| cut >= time - reach_back);
        next.filter(|&cut| cut <= time + reach).unwrap_or(time)
    };
    for cue in cues {
        // Starts rise, so no later cue can reach a cut that is passed.
        while cuts.first().is_some_and(|&cut| cut < cue.start - reach) {
            cuts = &cuts[1..];
        }
        if policy.snapping != Snapping::Ends {
            cue.start = snapped(cuts, cue.start);
        }
        if policy.snapping != Snapping::Starts {
            cue.end = snapped(cuts, cue.end);
        }
    }
}

/// The end of `cue` after the rules that look at the cue that follows it.
fn end_before(cue: &Timed, following: &Timed, style: &Style, policy: &Policy) -> i64 {
    let is_turn = cue.speaker != following.speaker;
    let may_chain = match policy.chaining {
        Chaining::None => false,
        Chaining::All => true,
        Chaining::SameSpeaker => !is_turn,
        Chaining::OtherSpeaker => is_turn,
    };
    let is_chained = may_chain && (1..style.chain_ms).contains(&(following.start - cue.end));
    let end = if is_chained { following.start } else { cue.end };
    let gap = match policy.gap {
        _ if policy.makes(Slip::NoGap) => return end,
        _ if policy.makes(Slip::ZeroGap) => 0,
        Gap::OverlapsOnly if end <= following.start => 0,
        Gap::DoubledAtTurns if is_turn => 2 * style.gap_ms,
        _ => style.gap_ms,
    };
    end.min(following.start - gap)
}
