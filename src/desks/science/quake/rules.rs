//! How a study may choose its intraplate earthquakes, and measure how far inside they lie.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub reports: Option<Reports>,
    pub kinds: Kinds,
    pub scales: Option<Scales>,
    pub strength: Strength,
    pub depths: Option<Depths>,
    pub quality: Option<Quality>,
    pub mines: Option<Mines>,
    pub clusters: Option<Clusters>,
    pub boundaries: Option<Boundaries>,
    pub distance: Distance,
    pub errors: Option<Errors>,
    pub margin: Option<Margin>,
    pub screens_before_reports: bool,
    pub stops_at_antimeridian: bool,
    pub takes_bounding_box: bool,
    pub declusters_inside_only: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reports {
    BestAgency,
    Latest,
    MostStations,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kinds {
    #[default]
    Tectonic,
    AndInduced,
    AllButBlasts,
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scales {
    ScaleThenAdd,
    AddThenScale,
    OnlyMoment,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Strength {
    #[default]
    AtLeast,
    Above,
    ByEra,
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depths {
    Shallow,
    ShallowAndMeasured,
    Deep,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    Gap,
    Stations,
    Either,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mines {
    Within,
    WithinByDay,
    WithinDouble,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clusters {
    Aftershocks,
    AndForeshocks,
    ScaledAftershocks,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Boundaries {
    NoTransforms,
    Trenches,
    Ridges,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Distance {
    #[default]
    Vertex,
    Edge,
    Hypocentre,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Errors {
    Subtracted,
    Limited,
    SubtractedTwice,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Margin {
    Fixed,
    ByMagnitude,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "reports",
        left_out: Some("counted every report as an event"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the best-ranked agency's report",
                is_held_out: false,
                wording: "Rows with the same `${id}` are reports of one event. Keep only that whose \
                          `${agency}` has the smallest `${rank}` in ${agencies}.",
                effect: |policy| policy.reports = Some(Reports::BestAgency),
                code: r#"agencies = rows("${agencies}", ${agencies.sep})
ranks = {row["${agency}"]: int(row["${rank}"]) for row in agencies}
events.sort(key=lambda event: -ranks[event["${agency}"]])
${keep_last}"#,
            },
            Variant {
                method: "kept each event's latest report",
                is_held_out: false,
                wording: "Rows with the same `${id}` are reports of one event. Keep only that with the \
                          highest `${issue}`.",
                effect: |policy| policy.reports = Some(Reports::Latest),
                code: "events.sort(key=lambda event: int(event[\"${issue}\"]))\n${keep_last}",
            },
            Variant {
                method: "kept the report from the most stations",
                is_held_out: true,
                wording: "Rows with the same `${id}` are reports of one event. Keep only that with the \
                          highest `${stations}`.",
                effect: |policy| policy.reports = Some(Reports::MostStations),
                code: "events.sort(key=lambda event: int(event[\"${stations}\"]))\n${keep_last}",
            },
        ],
        misreadings: &[("filtered the reports before choosing one", |policy| {
            policy.screens_before_reports = true;
        })],
    },
    Rule {
        name: "kinds",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "kept only tectonic earthquakes",
                is_held_out: false,
                wording: "Keep only events whose `${kind}` is earthquake.",
                effect: |policy| policy.kinds = Kinds::Tectonic,
                code: r#"events = [event for event in events if event["${kind}"] == "earthquake"]"#,
            },
            Variant {
                method: "kept tectonic and induced earthquakes",
                is_held_out: false,
                wording: "Keep only events whose `${kind}` is earthquake or induced.",
                effect: |policy| policy.kinds = Kinds::AndInduced,
                code: r#"kinds = ("earthquake", "induced")
events = [event for event in events if event["${kind}"] in kinds]"#,
            },
            Variant {
                method: "dropped only the explosions",
                is_held_out: true,
                wording: "Drop events whose `${kind}` is explosion, and keep every other.",
                effect: |policy| policy.kinds = Kinds::AllButBlasts,
                code: r#"events = [event for event in events if event["${kind}"] != "explosion"]"#,
            },
        ],
        misreadings: &[("ignored the event type", |policy| policy.kinds = Kinds::Any)],
    },
    Rule {
        name: "conversion",
        left_out: Some("mixed the magnitude scales"),
        from_level: 5,
        variants: &[
            Variant {
                method: "scaled a magnitude and then added the offset",
                is_held_out: false,
                wording: "An event's magnitude is `${factor}` * `${mag}` + `${offset}`, rounded to three \
                          decimals, by the row of ${scales} for its `${scale}`.",
                effect: |policy| policy.scales = Some(Scales::ScaleThenAdd),
                code: "${each_scale}\n    event[\"size\"] = round(factor * event[\"size\"] + offset, 3)",
            },
            Variant {
                method: "added a magnitude's offset and then scaled it",
                is_held_out: false,
                wording: "An event's magnitude is `${factor}` * (`${mag}` + `${offset}`), rounded to three \
                          decimals, by the row of ${scales} for its `${scale}`.",
                effect: |policy| policy.scales = Some(Scales::AddThenScale),
                code: "${each_scale}\n    event[\"size\"] = round(factor * (event[\"size\"] + offset), 3)",
            },
            Variant {
                method: "kept only moment magnitudes",
                is_held_out: true,
                wording: "Convert no magnitude, and keep only events whose `${scale}` is Mw.",
                effect: |policy| policy.scales = Some(Scales::OnlyMoment),
                code: r#"events = [event for event in events if event["${scale}"] == "Mw"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "strength",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the events at the magnitude limit",
                is_held_out: false,
                wording: "Keep only events of magnitude ${least} or more.",
                effect: |policy| policy.strength = Strength::AtLeast,
                code: r#"events = [event for event in events if event["size"] >= ${least}]"#,
            },
            Variant {
                method: "left out the events at the magnitude limit",
                is_held_out: false,
                wording: "Keep only events whose magnitude exceeds ${least}.",
                effect: |policy| policy.strength = Strength::Above,
                code: r#"events = [event for event in events if event["size"] > ${least}]"#,
            },
            Variant {
                method: "raised the magnitude limit for the early years",
                is_held_out: true,
                wording: "Keep only events of magnitude ${least} or more, and in the years before \
                          ${upgrade_year} only those of ${early_least} or more.",
                effect: |policy| policy.strength = Strength::ByEra,
                code: r#"events = [event for event in events
          if event["size"] >= (${early_least} if event["when"].year < ${upgrade_year} else ${least})]"#,
            },
        ],
        misreadings: &[("ignored the magnitude limit", |policy| policy.strength = Strength::Any)],
    },
    Rule {
        name: "depths",
        left_out: Some("kept events of every depth"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the shallow events",
                is_held_out: false,
                wording: "Drop events deeper than ${depth_limit} km. ${depth_column}",
                effect: |policy| policy.depths = Some(Depths::Shallow),
                code: "events = [event for event in events if event[\"h\"] <= ${depth_limit}]",
            },
            Variant {
                method: "kept the shallow events whose depth was measured",
                is_held_out: false,
                wording: "Drop events deeper than ${depth_limit} km, and those at exactly ${fixed_depth} km, \
                          which is a default. ${depth_column}",
                effect: |policy| policy.depths = Some(Depths::ShallowAndMeasured),
                code: "events = [event for event in events if event[\"h\"] <= ${depth_limit}]\n\
                       events = [event for event in events if event[\"h\"] != ${fixed_depth}]",
            },
            Variant {
                method: "kept the events below the default depth",
                is_held_out: true,
                wording: "Keep only events deeper than ${fixed_depth} km. ${depth_column}",
                effect: |policy| policy.depths = Some(Depths::Deep),
                code: "events = [event for event in events if event[\"h\"] > ${fixed_depth}]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "quality",
        left_out: Some("kept the poorly located events"),
        from_level: 4,
        variants: &[
            Variant {
                method: "judged a location by its azimuthal gap",
                is_held_out: false,
                wording: "Drop events whose `${gap}` is above ${gap_limit}.",
                effect: |policy| policy.quality = Some(Quality::Gap),
                code: r#"events = [event for event in events if int(event["${gap}"]) <= ${gap_limit}]"#,
            },
            Variant {
                method: "judged a location by its stations",
                is_held_out: false,
                wording: "Drop events whose `${stations}` is below ${station_limit}.",
                effect: |policy| policy.quality = Some(Quality::Stations),
                code: r#"events = [event for event in events
          if int(event["${stations}"]) >= ${station_limit}]"#,
            },
            Variant {
                method: "dropped a location only for both faults",
                is_held_out: true,
                wording: "Drop an event only if its `${gap}` is above ${gap_limit} and its `${stations}` is \
                          also below ${station_limit}.",
                effect: |policy| policy.quality = Some(Quality::Either),
                code: r#"events = [event for event in events
          if int(event["${gap}"]) <= ${gap_limit} or int(event["${stations}"]) >= ${station_limit}]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "blasts",
        left_out: Some("kept the events near mines"),
        from_level: 5,
        variants: &[
            Variant {
                method: "dropped every event near a mine",
                is_held_out: false,
                wording: "For each site in ${mines}, drop the events that lie within its `${radius}`.",
                effect: |policy| policy.mines = Some(Mines::Within),
                code: "${read_mines}\n\
                       events = [event for event in events if (km(sites, event[\"place\"]) > radii).all()]",
            },
            Variant {
                method: "dropped the events near a mine in blasting hours",
                is_held_out: false,
                wording: "For each site in ${mines}, drop the events that lie within its `${radius}`, but \
                          only those whose `${time}` shows a time of day from ${first_hour}:00 to \
                          ${last_hour}:59.",
                effect: |policy| policy.mines = Some(Mines::WithinByDay),
                code: r#"${read_mines}
events = [event for event in events
          if not ${first_hour} <= event["when"].hour <= ${last_hour}
          or (km(sites, event["place"]) > radii).all()]"#,
            },
            Variant {
                method: "dropped the events within twice a mine's radius",
                is_held_out: true,
                wording: "For each site in ${mines}, drop the events that lie within twice its `${radius}`.",
                effect: |policy| policy.mines = Some(Mines::WithinDouble),
                code: r#"${read_mines}
events = [event for event in events if (km(sites, event["place"]) > 2 * radii).all()]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "clusters",
        left_out: Some("kept the aftershocks"),
        from_level: 6,
        variants: &[
            Variant {
                method: "dropped the aftershocks",
                is_held_out: false,
                wording: "Drop an event if one of strictly greater magnitude lies within ${window_km} km of \
                          it, and came at most ${window_h} hours before it. ${any_mainshock}",
                effect: |policy| policy.clusters = Some(Clusters::Aftershocks),
                code: "${declustering}\n---\n(hours > 0) & (hours <= ${window_h})\n---\n${window_km}",
            },
            Variant {
                method: "dropped the foreshocks and the aftershocks",
                is_held_out: false,
                wording: "Drop an event if one of strictly greater magnitude lies within ${window_km} km of \
                          it, and came at most ${window_h} hours before or after it. ${any_mainshock}",
                effect: |policy| policy.clusters = Some(Clusters::AndForeshocks),
                code: "${declustering}\n---\n(abs(hours) <= ${window_h})\n---\n${window_km}",
            },
            Variant {
                method: "scaled the aftershock window by the mainshock",
                is_held_out: true,
                wording: "Drop an event if one of strictly greater magnitude M lies within ${window_factor} \
                          * M km of it, and came at most ${window_h} hours before it. ${any_mainshock}",
                effect: |policy| policy.clusters = Some(Clusters::ScaledAftershocks),
                code: "${declustering}\n---\n(hours > 0) & (hours <= ${window_h})\n---\n\
                       ${window_factor} * sizes[others]",
            },
        ],
        misreadings: &[("took only events inside a plate for mainshocks", |policy| {
            policy.declusters_inside_only = true;
        })],
    },
    Rule {
        name: "boundaries",
        left_out: Some("measured to every kind of boundary"),
        from_level: 5,
        variants: &[
            Variant {
                method: "left out the transform faults",
                is_held_out: false,
                wording: "${measured_rows} whose `${setting}` is not transform.",
                effect: |policy| policy.boundaries = Some(Boundaries::NoTransforms),
                code: r#"counted = np.array([row["${setting}"] != "transform" for row in ring])
starts, ends = starts[counted], ends[counted]"#,
            },
            Variant {
                method: "measured only to trenches",
                is_held_out: false,
                wording: "${measured_rows} whose `${setting}` is trench.",
                effect: |policy| policy.boundaries = Some(Boundaries::Trenches),
                code: r#"counted = np.array([row["${setting}"] == "trench" for row in ring])
starts, ends = starts[counted], ends[counted]"#,
            },
            Variant {
                method: "measured only to ridges",
                is_held_out: true,
                wording: "${measured_rows} whose `${setting}` is ridge.",
                effect: |policy| policy.boundaries = Some(Boundaries::Ridges),
                code: r#"counted = np.array([row["${setting}"] == "ridge" for row in ring])
starts, ends = starts[counted], ends[counted]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "distance",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "measured to the nearest vertex",
                is_held_out: false,
                wording: "An event's setback is its distance from the nearest vertex of its own plate.",
                effect: |policy| policy.distance = Distance::Vertex,
                code: "\n---\nsetback = km(starts, place).min()",
            },
            Variant {
                method: "measured to the nearest point of an edge",
                is_held_out: false,
                wording: "An event's setback is its distance from the nearest point on an edge of its own \
                          plate. An edge includes both of its end points.",
                effect: |policy| policy.distance = Distance::Edge,
                code: "poles = np.cross(starts, ends)
poles /= np.linalg.norm(poles, axis=1)[:, None]
from_starts, from_ends = np.cross(poles, starts), np.cross(ends, poles)
---
abreast = (from_starts @ place > 0) & (from_ends @ place > 0)
to_ends = np.minimum(km(starts, place), km(ends, place))
setback = np.where(abreast, 6371 * abs(np.arcsin(poles @ place)), to_ends).min()",
            },
            Variant {
                method: "measured from the hypocentre",
                is_held_out: true,
                wording: "An event's setback is sqrt(d^2 + h^2), where d is its distance from the nearest \
                          vertex of its own plate and h its depth, both in km. ${depth_column}",
                effect: |policy| policy.distance = Distance::Hypocentre,
                code: "\n---\nsetback = np.hypot(km(starts, place).min(), event[\"h\"])",
            },
        ],
        misreadings: &[
            ("missed the events across the antimeridian", |policy| policy.stops_at_antimeridian = true),
            ("took the plate's bounding box for the plate", |policy| policy.takes_bounding_box = true),
        ],
    },
    Rule {
        name: "errors",
        left_out: Some("ignored the location errors"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the location error",
                is_held_out: false,
                wording: "Reduce each setback by the event's `${error}`. ${stays_reduced}",
                effect: |policy| policy.errors = Some(Errors::Subtracted),
                code: r#"setback -= int(event["${error}"])"#,
            },
            Variant {
                method: "dropped the events with a large location error",
                is_held_out: false,
                wording: "Drop events whose `${error}` is ${error_limit} or more.",
                effect: |policy| policy.errors = Some(Errors::Limited),
                code: "if int(event[\"${error}\"]) >= ${error_limit}:\n    continue",
            },
            Variant {
                method: "subtracted twice the location error",
                is_held_out: true,
                wording: "Reduce each setback by twice the event's `${error}`. ${stays_reduced}",
                effect: |policy| policy.errors = Some(Errors::SubtractedTwice),
                code: r#"setback -= 2 * int(event["${error}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "margin",
        left_out: Some("kept the events near the boundary"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept a fixed margin from the boundary",
                is_held_out: false,
                wording: "Drop events whose setback is less than ${margin_km} km.",
                effect: |policy| policy.margin = Some(Margin::Fixed),
                code: "if setback < ${margin_km}:\n    continue",
            },
            Variant {
                method: "scaled the margin by the magnitude",
                is_held_out: false,
                wording: "Drop events whose setback in km is less than ${margin_factor} times their \
                          magnitude.",
                effect: |policy| policy.margin = Some(Margin::ByMagnitude),
                code: "if setback < ${margin_factor} * event[\"size\"]:\n    continue",
            },
        ],
        misreadings: &[],
    },
];
