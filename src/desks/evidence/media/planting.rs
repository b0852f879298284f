//! Draws a project that holds every case on which a careless review goes wrong.

use std::ops::RangeInclusive;

use super::project::{Asset, Cut, Delivery, Edit, Fraction, Project};
use super::review::Reason::{self, BadRange, LowResolution, MissingAsset, PastEnd, TooShort, Unlicensed};
use super::review::round_half_even;
use crate::task::Stream;

const RATES: [Fraction; 5] = [
    Fraction::new_raw(24, 1),
    Fraction::new_raw(25, 1),
    Fraction::new_raw(30, 1),
    Fraction::new_raw(24000, 1001),
    Fraction::new_raw(30000, 1001),
];
const SPEEDS: [Fraction; 5] = [
    Fraction::new_raw(1, 2),
    Fraction::new_raw(1, 1),
    Fraction::new_raw(5, 4),
    Fraction::new_raw(3, 2),
    Fraction::new_raw(2, 1),
];
const MINIMUM_SIZES: [(i64, i64); 2] = [(1280, 720), (1920, 1080)];
/// Against either minimum, some lack only width and some only height.
const SIZES: [(i64, i64); 10] = [
    (960, 540),
    (960, 720),
    (1280, 536),
    (1280, 720),
    (1080, 1920),
    (1440, 1080),
    (1920, 800),
    (1920, 1080),
    (2560, 1440),
    (3840, 2160),
];
const MIN_FRAMES: RangeInclusive<i64> = 12..=24;
const DURATIONS: RangeInclusive<i64> = 25..=120;
/// Enough for the longest duration at the highest speed and rate.
const ASSET_FRAMES: RangeInclusive<i64> = 320..=900;
/// How often a value sits right at its limit, or one frame beyond.
const EDGE_CHANCE: f64 = 0.3;

/// Each earns at least two reasons.
const DOUBLE_FAULTS: [&[Reason]; 7] = [
    &[BadRange, LowResolution],
    &[BadRange, Unlicensed],
    &[LowResolution, PastEnd],
    &[LowResolution, TooShort],
    &[PastEnd, TooShort],
    &[PastEnd, Unlicensed],
    &[TooShort, Unlicensed],
];
/// In each pair, the first fault hides the second.
const SINGLE_FAULTS: [&[Reason]; 9] = [
    &[BadRange],
    &[BadRange, PastEnd],
    &[LowResolution],
    &[MissingAsset],
    &[MissingAsset, BadRange],
    &[MissingAsset, PastEnd],
    &[PastEnd],
    &[TooShort],
    &[Unlicensed],
];

/// How a clip meets those before it on the timeline.
#[derive(Clone, Copy)]
enum Joint {
    Touch,
    Gap,
    Overlap,
}

impl Joint {
    const ALL: [Self; 3] = [Self::Touch, Self::Gap, Self::Overlap];
}

/// An edit that has no id or start yet.
#[derive(Clone)]
struct Clip {
    asset: Asset,
    cut: Cut,
    speed: Fraction,
}

impl Clip {
    fn duration(&self, delivery: &Delivery) -> i64 {
        round_half_even(delivery.scale(self.asset.fps, self.speed) * (self.cut.to - self.cut.from))
    }

    fn at(&self, start: i64) -> Edit {
        Edit { id: String::new(), cut: self.cut.clone(), start, speed: self.speed }
    }
}

struct Planter<'a> {
    stream: &'a mut Stream,
    delivery: Delivery,
    is_retimed: bool,
    assets: Vec<Asset>,
    unused_asset_ids: Vec<String>,
}

pub fn draw_project(stream: &mut Stream, is_retimed: bool) -> Option<Project> {
    let (min_width, min_height) = stream.pick(&MINIMUM_SIZES);
    let (fps, min_frames) = (stream.pick(&RATES), stream.range(MIN_FRAMES));
    let delivery = Delivery { fps, min_width, min_height, min_frames, total_frames: 0 };
    let (edit_count, unused_asset_ids) = (stream.range(7..=10), shuffled_ids(stream, 'a'));
    let mut planter = Planter { stream, delivery, is_retimed, assets: Vec::new(), unused_asset_ids };

    planter.stock_assets()?;
    // It takes four clips to show every joint. At least three edits are left to reject.
    let sound_count = planter.stream.range(4..=(edit_count - 3).min(6));
    let clips = planter.sound_clips(sound_count)?;
    let mut edits = planter.lay_out(&clips);
    let original = planter.stream.range(0..=sound_count - 1);
    edits.push(planter.repeat(&clips[original]));
    edits.extend(planter.faulty_edits(&clips, edit_count - edits.len())?);

    let Planter { stream, delivery, mut assets, .. } = planter;
    stream.shuffle(&mut assets);
    let edits = name_and_shuffle(stream, edits, original, sound_count);
    Some(Project { assets, edits, delivery, is_retimed })
}

impl Planter<'_> {
    /// Two sound assets, then one with each flaw, then up to two of any sort.
    fn stock_assets(&mut self) -> Option<()> {
        let mut sorts = vec![(true, true), (true, true), (false, true), (true, false)];
        for _ in 0..self.stream.range(0..=2) {
            sorts.push((self.stream.chance(0.6), self.stream.chance(0.6)));
        }
        for (is_sharp, licensed) in sorts {
            let asset = self.new_asset(is_sharp, licensed)?;
            self.assets.push(asset);
        }
        Some(())
    }

    fn new_asset(&mut self, is_sharp: bool, licensed: bool) -> Option<Asset> {
        let id = self.unused_asset_ids.pop()?;
        let frames = self.stream.range(ASSET_FRAMES);
        let fps = if self.is_retimed { self.stream.pick(&RATES) } else { self.delivery.fps };
        let sized =
            SIZES.map(|(width, height)| Asset { id: id.clone(), frames, fps, width, height, licensed });
        pick_where(self.stream, &sized, |asset| self.delivery.is_sharp_enough(asset) == is_sharp)
    }

    /// Clips that pass every check. One ends with its asset and, when retimed, one's duration is a tie.
    fn sound_clips(&mut self, count: usize) -> Option<Vec<Clip>> {
        let mut clips = if self.is_retimed { vec![self.tied_clip()?] } else { Vec::new() };
        while clips.len() < count {
            let is_shortest = clips.len() == count - 1 && self.stream.chance(EDGE_CHANCE);
            let duration = if is_shortest { self.delivery.min_frames } else { self.stream.range(DURATIONS) };
            let asset = self.asset_with(&[])?;
            clips.push(self.clip_lasting(asset, duration, Fraction::ceil));
        }
        let Clip { asset, cut, .. } = &mut clips[self.stream.range(0..=count - 1)];
        (cut.from, cut.to) = (asset.frames - (cut.to - cut.from), asset.frames);
        self.stream.shuffle(&mut clips);
        let repeats_a_cut =
            (0..count).any(|index| clips[..index].iter().any(|clip| clip.cut == clips[index].cut));
        (!repeats_a_cut).then_some(clips)
    }

    /// Its duration is an even number and a half, which is where the two ways to round a tie part.
    /// Few rates allow that in a short clip, so this sets the first asset's.
    fn tied_clip(&mut self) -> Option<Clip> {
        let mut timings = Vec::from_iter(RATES.into_iter().flat_map(|fps| SPEEDS.map(|speed| (fps, speed))));
        self.stream.shuffle(&mut timings);
        timings.into_iter().find_map(|(fps, speed)| {
            let scale = self.delivery.scale(fps, speed);
            let ties = DURATIONS.filter(|floor| floor % 2 == 0).map(|floor| Fraction::new(2 * floor + 1, 2));
            let lengths = Vec::from_iter(ties.map(|duration| duration / scale));
            let length = pick_where(self.stream, &lengths, Fraction::is_integer)?;
            self.assets[0].fps = fps;
            Some(self.clip(self.assets[0].clone(), speed, length.to_integer()))
        })
    }

    /// Joins the clips in every way, and ends the delivery at or after the last.
    fn lay_out(&mut self, clips: &[Clip]) -> Vec<Edit> {
        let mut joints = Joint::ALL.to_vec();
        joints.resize_with(clips.len() - 1, || self.stream.pick(&Joint::ALL));
        self.stream.shuffle(&mut joints);
        let mut start = self.margin();
        let mut end = start + clips[0].duration(&self.delivery);
        let mut edits = vec![clips[0].at(start)];
        for (clip, joint) in clips[1..].iter().zip(joints) {
            start = match joint {
                Joint::Touch => end,
                Joint::Gap => end + self.stream.range(1..=30),
                // Starting after the previous clip did, it cannot fill an earlier gap.
                Joint::Overlap => self.stream.range((start + 1).max(end - 40)..=end - 1),
            };
            end = end.max(start + clip.duration(&self.delivery));
            edits.push(clip.at(start));
        }
        self.delivery.total_frames = end + self.margin();
        edits
    }

    /// The empty frames at one end of the delivery.
    fn margin(&mut self) -> i64 {
        if self.stream.chance(0.5) { 0 } else { self.stream.range(1..=30) }
    }

    /// The same cut elsewhere, and perhaps at another speed.
    fn repeat(&mut self, original: &Clip) -> Edit {
        let speed = if self.stream.chance(0.5) { original.speed } else { self.speed() };
        self.place(&Clip { speed, ..original.clone() }, false)
    }

    /// The first has two reasons or more.
    fn faulty_edits(&mut self, sound_clips: &[Clip], count: usize) -> Option<Vec<Edit>> {
        let faults = self.stream.pick(&DOUBLE_FAULTS);
        let mut edits = vec![self.faulty_edit(faults)?];
        if self.stream.chance(0.4) {
            // Ahead of its twin in the file, this makes no duplicate of it. Behind it, this is one.
            let twin = self.stream.pick(sound_clips);
            edits.push(self.place(&twin, true));
        }
        for faults in self.stream.sample(&SINGLE_FAULTS, count - edits.len()) {
            edits.push(self.faulty_edit(faults)?);
        }
        Some(edits)
    }

    fn faulty_edit(&mut self, faults: &[Reason]) -> Option<Edit> {
        let asset = self.asset_with(faults)?;
        let clip = if faults.contains(&TooShort) {
            let duration = self.delivery.min_frames - self.excess();
            self.clip_lasting(asset, duration, Fraction::floor)
        } else {
            let duration = self.stream.range(DURATIONS);
            self.clip_lasting(asset, duration, Fraction::ceil)
        };
        let mut edit = self.place(&clip, faults.contains(&PastEnd));
        if faults.contains(&BadRange) {
            let (Cut { from, to, .. }, excess) = (clip.cut, self.excess());
            let overrun = clip.asset.frames + excess;
            (edit.cut.from, edit.cut.to) = self.stream.pick(&[
                (-excess, to - from - excess),
                (from, from),
                (to, from),
                (overrun - (to - from), overrun),
            ]);
        }
        Some(edit)
    }

    /// An asset that earns those of `faults` that are an asset's, and is sound if none is.
    fn asset_with(&mut self, faults: &[Reason]) -> Option<Asset> {
        if faults.contains(&MissingAsset) {
            return self.new_asset(true, true);
        }
        let wanted = (faults.contains(&LowResolution), faults.contains(&Unlicensed));
        pick_where(self.stream, &self.assets, |asset| {
            let flaws = (!self.delivery.is_sharp_enough(asset), !asset.licensed);
            flaws == wanted || (flaws == (true, true) && wanted != (false, false))
        })
    }

    /// Not every duration can be had from whole source frames: `round` says on which side to miss.
    fn clip_lasting(&mut self, asset: Asset, duration: i64, round: fn(&Fraction) -> Fraction) -> Clip {
        let speed = self.speed();
        let length = round(&(Fraction::from(duration) / self.delivery.scale(asset.fps, speed)));
        self.clip(asset, speed, length.to_integer())
    }

    fn clip(&mut self, asset: Asset, speed: Fraction, length: i64) -> Clip {
        let from = self.stream.range(0..=asset.frames - length);
        Clip { cut: Cut { asset: asset.id.clone(), from, to: from + length }, asset, speed }
    }

    fn place(&mut self, clip: &Clip, is_past_end: bool) -> Edit {
        let latest = self.delivery.total_frames - clip.duration(&self.delivery);
        let start = if is_past_end { latest + self.excess() } else { self.stream.range(0..=latest.max(0)) };
        clip.at(start.max(0))
    }

    fn speed(&mut self) -> Fraction {
        if self.is_retimed { self.stream.pick(&SPEEDS) } else { Fraction::ONE }
    }

    /// By how many frames a limit is missed.
    fn excess(&mut self) -> i64 {
        if self.stream.chance(EDGE_CHANCE) { 1 } else { self.stream.range(2..=8) }
    }
}

/// Leaves the edit at `original` ahead of the one at `repeat` in the file, but behind it by id.
fn name_and_shuffle(stream: &mut Stream, mut edits: Vec<Edit>, original: usize, repeat: usize) -> Vec<Edit> {
    let mut ids = shuffled_ids(stream, 'e');
    if ids[original] < ids[repeat] {
        ids.swap(original, repeat);
    }
    for (edit, id) in edits.iter_mut().zip(ids) {
        edit.id = id;
    }
    let mut places = Vec::from_iter(0..edits.len());
    stream.shuffle(&mut places);
    if places[original] > places[repeat] {
        places.swap(original, repeat);
    }
    let mut placed = Vec::from_iter(places.into_iter().zip(edits));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, edit)| edit).collect()
}

/// All of one length, so that they sort alike as text and as numbers.
fn shuffled_ids(stream: &mut Stream, prefix: char) -> Vec<String> {
    let mut ids = Vec::from_iter((10..100).map(|number| format!("{prefix}{number}")));
    stream.shuffle(&mut ids);
    ids
}

fn pick_where<T: Clone>(stream: &mut Stream, items: &[T], is_wanted: impl Fn(&T) -> bool) -> Option<T> {
    let wanted = Vec::from_iter(items.iter().filter(|item| is_wanted(item)));
    (!wanted.is_empty()).then(|| stream.pick(&wanted).clone())
}
