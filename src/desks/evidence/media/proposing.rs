//! Proposes edits whose values often lie at a limit, or just beyond it.

use std::ops::RangeInclusive;

use super::policy::{Chaining, Collisions, Overrun, Policy, Rounding};
use super::project::{Asset, Edit, Fraction, Placement};
use super::review::{Reviewer, Span, Verdict};
use super::stock::Stock;
use crate::task::Stream;

const DURATIONS: RangeInclusive<i64> = 25..=120;
pub const TRACKS: u8 = 3;

pub struct Proposer<'a> {
    pub stock: &'a Stock,
    pub policy: &'a Policy,
    pub speeds: &'a [Fraction],
    /// The verdicts on the edits that come before the proposed one.
    pub earlier: &'a [Verdict],
    pub stream: &'a mut Stream,
}

impl Proposer<'_> {
    /// An edit that has no id yet.
    pub fn propose(&mut self) -> Edit {
        let (project, policy) = (&self.stock.project, self.policy);
        let relative = if self.stream.chance(0.3) { self.earlier_verdict() } else { None };
        let named = match relative {
            Some(relative) if self.stream.chance(0.8) => relative.edit.asset,
            _ => self.asset_id(),
        };
        let asset = project.asset(Reviewer { project, policy }.relinked(named)).unwrap_or(&project.assets[0]);
        let speed = self.stream.pick(self.speeds);
        let (target_frames, source_frames) = policy.scale(asset.fps, speed, &project.delivery).into_raw();

        let duration = match self.stream.range(0..=9) {
            0 => project.delivery.min_frames,
            1 => project.delivery.min_frames - self.excess(),
            _ => self.stream.range(DURATIONS),
        };
        // A frame more or less gives the durations that need rounding, ties among them.
        let length = Rounding::HalfUp.divide(duration * source_frames, target_frames);
        let length = if target_frames == source_frames { length } else { length + self.stream.range(-1..=1) };
        let length = length.min(asset.frames / 2);
        let source = match relative {
            Some(relative) => self.range_like(relative.source, length),
            None => self.range(asset, length),
        };
        let duration = policy.rounding.divide(source.length().abs() * target_frames, source_frames);

        let has_dissolves = policy.needs_head_handle || policy.needs_tail_handle;
        Edit {
            id: 0,
            asset: named,
            mark_in: source.from - policy.in_shift,
            mark_out: source.to - policy.out_shift,
            start: self.start(duration).max(0),
            speed,
            track: if policy.collisions == Collisions::Allowed { 1 } else { self.stream.range(1..=TRACKS) },
            placement: self.placement(),
            is_dissolve: has_dissolves && self.stream.chance(0.35),
            is_waived: policy.waived.is_some() && self.stream.chance(0.25),
        }
    }

    fn earlier_verdict(&mut self) -> Option<Verdict> {
        if self.earlier.is_empty() { None } else { Some(self.stream.pick(self.earlier)) }
    }

    fn asset_id(&mut self) -> u8 {
        let Stock { project, sound, unused_ids } = self.stock;
        match self.stream.range(0..=19) {
            0 => self.stream.pick(unused_ids),
            1..=2 if !project.relinks.is_empty() => self.stream.pick(&project.relinks).0,
            1..=10 => self.stream.pick(&project.assets).id,
            _ => self.stream.pick(sound),
        }
    }

    fn range(&mut self, asset: &Asset, length: i64) -> Span {
        let delivery = &self.stock.project.delivery;
        let (latest, excess) = (asset.frames - length, self.excess());
        let anywhere = self.stream.range(0..=latest);
        let slack = if self.policy.overrun == Overrun::Rejected { 0 } else { delivery.source_slack };
        let from = match self.stream.range(0..=19) {
            0 => return Span { from: anywhere, to: anywhere },
            1 => return Span { from: anywhere + length, to: anywhere },
            2 => -excess,
            3 | 4 => 0,
            5 | 6 => latest,
            7 => latest + slack + excess,
            8 if slack > 0 => latest + slack,
            9 if slack > 0 => latest + self.stream.range(1..=slack),
            10 if self.policy.needs_head_handle => delivery.handle - self.stream.range(0..=1),
            11 if self.policy.needs_tail_handle => latest - delivery.handle + self.stream.range(0..=1),
            _ => anywhere,
        };
        Span { from, to: from + length }
    }

    /// One that repeats `other`, or nearly does.
    fn range_like(&mut self, other: Span, length: i64) -> Span {
        let from = match self.stream.range(0..=6) {
            0 => other.from,
            1 => other.to - length,
            2 => other.to,
            3 => other.from + self.stream.range(1..=12),
            _ => return other,
        };
        Span { from, to: from + length }
    }

    fn start(&mut self, duration: i64) -> i64 {
        let delivery = &self.stock.project.delivery;
        let latest = delivery.total_frames - duration;
        let allowance = self.policy.tail_allowance(duration, delivery);
        let neighbour = self.earlier_verdict().and_then(|verdict| verdict.accepted());
        match (self.stream.range(0..=15), neighbour) {
            (0, _) => latest,
            (1, _) => latest + allowance + self.excess(),
            (2, _) if allowance > 0 => latest + allowance,
            (3, _) if allowance > 0 => latest + self.stream.range(1..=allowance),
            (4 | 5, Some(neighbour)) => neighbour.to,
            (6, Some(neighbour)) => neighbour.from - duration,
            (7 | 8, Some(neighbour)) => neighbour.to - self.stream.range(1..=40),
            (9, Some(neighbour)) => {
                neighbour.to - self.policy.overlap_allowance(delivery) - self.stream.range(0..=1)
            }
            _ => self.stream.range(0..=latest.max(0)),
        }
    }

    fn placement(&mut self) -> Placement {
        match self.stream.range(0..=4) {
            0 if self.policy.chaining != Chaining::OwnStart => Placement::Chained,
            1 if self.policy.snapping.is_some() => Placement::Snapped,
            _ => Placement::Fixed,
        }
    }

    /// By how many frames a limit is missed.
    fn excess(&mut self) -> i64 {
        if self.stream.chance(0.3) { 1 } else { self.stream.range(2..=8) }
    }
}
