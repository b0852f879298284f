//! Writes a project as tables whose names and layout are drawn.

use std::collections::BTreeMap;

use super::policy::{Chaining, Collisions, Expiry, HIGH_FPS, Policy, Relinks};
use super::project::{Asset, Edit, Fraction, Placement, Project, asset_name, edit_name};
use crate::desks::drawn::{Sheet, Terms};
use crate::task::{Files, Stream};

/// Each list's key in the terms.
const LISTS: [&str; 3] = ["first_list", "second_list", "third_list"];
const LIST_STEMS: [&str; 6] = ["story", "inserts", "pickups", "cutaways", "rough_cut", "montage"];
const MARKS: [[&str; 2]; 3] = [["src_in", "src_out"], ["mark_in", "mark_out"], ["in_point", "out_point"]];

/// The tables of one instance, and the names that they were given.
pub struct Papers<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub terms: Terms,
    pub files: Files,
}

impl Papers<'_> {
    pub fn set_constants(&mut self, has_percentages: bool) {
        let (delivery, terms) = (&self.project.delivery, &mut self.terms);
        terms.set("delivery_fps", delivery.fps);
        terms.set("max_speed", shown_speed(delivery.max_speed, has_percentages));
        terms.set_passage("speed_scale", if has_percentages { ", divided by 100" } else { "" });
        for (name, value) in [
            ("total_frames", delivery.total_frames),
            ("min_width", delivery.min_width),
            ("min_height", delivery.min_height),
            ("min_frames", delivery.min_frames),
            ("source_slack", delivery.source_slack),
            ("tail_slack", delivery.tail_slack),
            ("grid", delivery.grid),
            ("handle", delivery.handle),
            ("clearance", delivery.clearance),
            ("high_fps", HIGH_FPS),
        ] {
            terms.set(name, value);
        }
    }

    /// With their contracts and relinks, where a rule speaks of those.
    pub fn write_assets(&mut self, stream: &mut Stream) {
        let Self { project, policy, terms, files } = self;
        let has_contracts = policy.expiry != Expiry::Never;
        Sheet::new("assets", &["assets", "media_pool", "library"])
            .column("asset", &["asset", "source", "media"], |asset: &Asset| asset_name(asset.id))
            .column("frames", &["frames", "length", "frame_count"], |asset| asset.frames)
            .column("fps", &["fps", "rate", "frame_rate"], |asset| asset.fps)
            .column("width", &["width", "x_pixels"], |asset| asset.width)
            .column("height", &["height", "y_pixels"], |asset| asset.height)
            .column("licensed", &["licensed", "cleared"], |asset| yes_or_no(asset.licensed))
            .column_if(has_contracts, "contract", &["contract", "deal"], |asset| {
                format!("c{}", asset.contract.id)
            })
            .write(&project.assets, stream, terms, files);
        if policy.relinks != Relinks::Never {
            let [old, new] = stream.pick(&[["old_id", "new_id"], ["offline", "online"]]);
            Sheet::new("relinks", &["relinks", "replacements"])
                .column("old", &[old], |&(old, _): &(u8, u8)| asset_name(old))
                .column("new", &[new], |&(_, new)| asset_name(new))
                .write(&project.relinks, stream, terms, files);
        }
        terms.set_passage("run", "");
        if has_contracts {
            let month = format!("{}-{:02}", stream.range(2016..=2025), stream.range(1..=12));
            let (first, last) = (project.delivery.first_day, project.delivery.last_day);
            terms.set_passage(
                "run",
                format!(" Its first day on air is {month}-{first:02}, and its last {month}-{last:02}."),
            );
            let days = BTreeMap::from_iter(
                project.assets.iter().map(|asset| (asset.contract.id, asset.contract.expires)),
            );
            Sheet::new("contracts", &["contracts", "rights"])
                .column("contract", &[], |(id, _): &(u8, u8)| format!("c{id}"))
                .column("expires", &["expiry", "end_date"], |(_, day)| format!("{month}-{day:02}"))
                .write(&Vec::from_iter(days), stream, terms, files);
        }
    }

    /// Returns how many edits the first list has.
    pub fn write_edits(&mut self, list_count: usize, has_percentages: bool, stream: &mut Stream) -> usize {
        let Self { project, policy, terms, files } = self;
        let [mark_in, mark_out] = stream.pick(&MARKS);
        let speed_headings: &[&str] =
            if has_percentages { &["speed_pct", "percent"] } else { &["speed", "motion"] };
        let has_placements = policy.chaining != Chaining::OwnStart || policy.snapping.is_some();
        let has_dissolves = policy.needs_head_handle || policy.needs_tail_handle;
        let lists = Vec::from_iter(project.edits.chunks(project.edits.len().div_ceil(list_count)));
        let mut names = Vec::new();
        for ((&edits, key), stem) in lists.iter().zip(LISTS).zip(stream.sample(&LIST_STEMS, list_count)) {
            Sheet::new(key, &[stem])
                .column("edit", &["id", "edit_id"], |edit: &Edit| edit_name(edit.id))
                .column("asset", &[], |edit| asset_name(edit.asset))
                .column("in", &[mark_in], |edit| edit.mark_in)
                .column("out", &[mark_out], |edit| edit.mark_out)
                .column("start", &["start", "rec_in", "position"], |edit| edit.start)
                .column("speed", speed_headings, |edit| shown_speed(edit.speed, has_percentages))
                .column_if(policy.collisions != Collisions::Allowed, "track", &["track", "layer"], |edit| {
                    format!("V{}", edit.track)
                })
                .column_if(has_placements, "placement", &["placement", "mode"], |edit| match edit.placement {
                    Placement::Fixed => "fixed",
                    Placement::Chained => "chained",
                    Placement::Snapped => "snapped",
                })
                .column_if(has_dissolves, "transition", &["transition", "join"], |edit| {
                    if edit.is_dissolve { "dissolve" } else { "cut" }
                })
                .column_if(policy.waived.is_some(), "waiver", &["waiver", "exempt"], |edit| {
                    yes_or_no(edit.is_waived)
                })
                .write(edits, stream, terms, files);
            names.push(terms.get(key).to_owned());
        }
        let lists_read = names.join(", then ");
        terms.set("lists", if list_count > 1 { lists_read + ", as one sequence" } else { lists_read });
        lists[0].len()
    }
}

fn shown_speed(speed: Fraction, as_percentage: bool) -> Fraction {
    if as_percentage { speed * 100 } else { speed }
}

fn yes_or_no(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}
