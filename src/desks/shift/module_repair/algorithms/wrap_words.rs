//! Greedy line wrapping.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, list, text};
use crate::task::Stream;

const SPACE_NOT_COUNTED: Mutation =
    Mutation::new("space not counted", "len(line) + 1 + len", "len(line) + len");
const FULL_LINE_REFUSED: Mutation = Mutation::new("full line refused", "> WIDTH", ">= WIDTH");
const EMPTY_FIRST_LINE: Mutation = Mutation::new("empty first line", "if line and len", "if len");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "wrap_words",
    template: include_str!("wrap_words.py"),
    mutations: [SPACE_NOT_COUNTED, FULL_LINE_REFUSED, EMPTY_FIRST_LINE],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let width: usize = stream.range(7..=14);
    let word = move |stream: &mut Stream| {
        let length = if stream.chance(0.2) { width - 1..=width + 2 } else { 1..=width / 2 + 1 };
        text(stream, length, "aeilmnorst")
    };
    let arguments = move |stream: &mut Stream| (list(stream, 0..=8, word),);
    let edges = vec![
        (vec![],),
        (vec!["a".repeat(width + 1), "i".into()],),
        (vec!["a".repeat(width - 2), "i".into()],),
    ];
    Variant::new(json!({"WIDTH": width}), arguments, edges, move |(words,), bug| {
        let space = usize::from(bug != Some(SPACE_NOT_COUNTED));
        let longest = width - usize::from(bug == Some(FULL_LINE_REFUSED));
        let (mut lines, mut line) = (Vec::new(), String::new());
        for word in words {
            let may_break = !line.is_empty() || bug == Some(EMPTY_FIRST_LINE);
            if may_break && line.len() + space + word.len() > longest {
                lines.push(std::mem::take(&mut line));
            }
            line = if line.is_empty() { word } else { format!("{line} {word}") };
        }
        if !line.is_empty() {
            lines.push(line);
        }
        Ok(lines)
    })
}
