//! Reads a duration whose day is a working day.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant, list};
use crate::task::Stream;

const TAIL_ACCEPTED: Mutation = Mutation::new("tail accepted", "if digits or not text", "if not text");
const TOTAL_OVERWRITTEN: Mutation = Mutation::new("total overwritten", "total += int", "total = int");
const DIGITS_REVERSED: Mutation =
    Mutation::new("digits reversed", "digits += char", "digits = char + digits");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "parse_duration",
    template: include_str!("parse_duration.py"),
    mutations: [TAIL_ACCEPTED, TOTAL_OVERWRITTEN, DIGITS_REVERSED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let day_hours: u64 = stream.range(5..=12);
    let edges = ["", "h", "12", "1h 5m", " 1h", "1h\n", "1H", "-1h", "1.5h", "1hm", "0m", "120m", "5m1d5m"]
        .map(|text| (text.to_owned(),))
        .into();
    Variant::new(json!({"DAY_HOURS": day_hours}), arguments, edges, move |(duration,), bug| {
        let (mut total, mut digits) = (0, String::new());
        for character in duration.chars() {
            let minutes = match character {
                '0'..='9' => {
                    digits.insert(if bug == Some(DIGITS_REVERSED) { 0 } else { digits.len() }, character);
                    continue;
                }
                'd' => day_hours * 60,
                'h' => 60,
                'm' => 1,
                _ => return Err(ValueError),
            };
            let count: u64 = std::mem::take(&mut digits).parse().map_err(|_| ValueError)?;
            total = count * minutes + if bug == Some(TOTAL_OVERWRITTEN) { 0 } else { total };
        }
        let has_tail = !digits.is_empty() && bug != Some(TAIL_ACCEPTED);
        if has_tail || duration.is_empty() { Err(ValueError) } else { Ok(total) }
    })
}

fn arguments(stream: &mut Stream) -> (String,) {
    let mut parts =
        list(stream, 0..=4, |stream| format!("{}{}", stream.range(0..=45), stream.pick(&['d', 'h', 'm'])));
    if stream.chance(0.15) {
        parts.insert(stream.range(0..=parts.len()), stream.pick(&["h", "3s", "-"]).to_owned());
    } else if stream.chance(0.2) {
        parts.push(stream.range(0..=45).to_string());
    }
    (parts.concat(),)
}
