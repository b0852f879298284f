//! Splits a line that has an escape character.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant, text};
use crate::task::Stream;

const ESCAPE_NOT_ESCAPABLE: Mutation =
    Mutation::new("escape not escapable", "ESCAPE and not escaped", "ESCAPE");
const EMPTY_FIELDS_DROPPED: Mutation =
    Mutation::new("empty fields dropped", "return fields", "return [field for field in fields if field]");
const ESCAPED_END_REFUSED: Mutation =
    Mutation::new("escaped end refused", "    if escaped:", "    if line.endswith(ESCAPE):");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "split_fields",
    template: include_str!("split_fields.py"),
    mutations: [ESCAPE_NOT_ESCAPABLE, EMPTY_FIELDS_DROPPED, ESCAPED_END_REFUSED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let (separator, escape) =
        (stream.pick(&[';', '|', ':', ',', '/']), stream.pick(&['^', '~', '%', '!', '#']));
    let arguments = move |stream: &mut Stream| {
        let line = text(stream, 0..=9, &format!("abcd{separator}{separator}{escape}{escape}"));
        (if stream.chance(0.15) { format!("{line}{escape}{escape}") } else { line },)
    };
    let edges =
        [String::new(), format!("{escape}"), format!("{escape}a"), format!(" a {separator} \\{separator}")]
            .map(|line| (line,))
            .into();
    Variant::new(json!({"SEPARATOR": separator, "ESCAPE": escape}), arguments, edges, move |(line,), bug| {
        let (mut fields, mut field, mut escaped) = (Vec::new(), String::new(), false);
        for character in line.chars() {
            if character == escape && (!escaped || bug == Some(ESCAPE_NOT_ESCAPABLE)) {
                escaped = true;
            } else if character == separator && !escaped {
                fields.push(std::mem::take(&mut field));
            } else {
                field.push(character);
                escaped = false;
            }
        }
        fields.push(field);
        if bug == Some(EMPTY_FIELDS_DROPPED) {
            fields.retain(|field| !field.is_empty());
        }
        let dangles = if bug == Some(ESCAPED_END_REFUSED) { line.ends_with(escape) } else { escaped };
        if dangles { Err(ValueError) } else { Ok(fields) }
    })
}
