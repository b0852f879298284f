//! Parses XML that an agent wrote, in bounded time, memory and stack.

use quick_xml::events::Event;
use roxmltree::{Document, ParsingOptions};

/// Completes "The file ...".
pub type Fault = &'static str;

pub const CORRUPT: Fault = "is corrupt";
pub const TOO_LARGE: Fault = "is far larger than the task needs";
/// The parser recurses.
const MAX_DEPTH: usize = 64;
/// Of an element and its ancestors. The parser's time grows with the square of this, and Word has about 50.
const MAX_OPEN_ATTRIBUTES: usize = 128;
/// Their length, as the parser compares namespaces whole at each attribute. Word's take about 3 KiB.
const MAX_OPEN_BYTES: usize = 16 << 10;
/// The parser copies the namespaces in scope at each.
const MAX_DECLARATIONS: usize = 2000;
const MAX_NODES: u32 = 400_000;

pub fn parse(bytes: &[u8]) -> Result<Document<'_>, Fault> {
    check(bytes)?;
    let text = str::from_utf8(bytes).map_err(|_| CORRUPT)?;
    if text.matches("xmlns").count() > MAX_DECLARATIONS {
        return Err(TOO_LARGE);
    }
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => TOO_LARGE,
        _ => CORRUPT,
    })
}

/// Whether each tag is closed, within the limits on depth and attributes. It builds no tree.
pub(super) fn check(bytes: &[u8]) -> Result<(), Fault> {
    let mut reader = quick_xml::Reader::from_reader(bytes);
    // For each open element, the count and the length of its attributes and its ancestors'.
    let mut open = Vec::new();
    loop {
        let event = reader.read_event().map_err(|_| CORRUPT)?;
        match &event {
            Event::Start(_) if open.len() == MAX_DEPTH => return Err("is nested too deeply"),
            Event::Start(tag) | Event::Empty(tag) => {
                let (attributes, (count, length)) = (tag.attributes_raw(), open.last().unwrap_or(&(0, 0)));
                let (count, length) = (count + attributes.matches('=').count(), length + attributes.len());
                if count > MAX_OPEN_ATTRIBUTES || length > MAX_OPEN_BYTES {
                    return Err(TOO_LARGE);
                }
                if matches!(event, Event::Start(_)) {
                    open.push((count, length));
                }
            }
            Event::End(_) => drop(open.pop()),
            Event::Eof if open.is_empty() => return Ok(()),
            Event::Eof | Event::DocType(_) => return Err(CORRUPT),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_would_take_the_parser_long_or_deep_is_refused() {
        let nested = |depth| "<a>".repeat(depth) + &"</a>".repeat(depth);
        let attributes = String::from_iter((0..=MAX_OPEN_ATTRIBUTES).map(|number| format!(" a{number}=''")));
        let fault = |text: &str| parse(text.as_bytes()).err();
        assert_eq!(fault(&nested(MAX_DEPTH)), None);
        assert_eq!(fault(&nested(100_000)), Some("is nested too deeply"));
        assert_eq!(fault(&format!("<a{attributes}/>")), Some(TOO_LARGE));
        assert_eq!(
            fault(&format!("<a>{}</a>", "<b xmlns='c'/>".repeat(MAX_DECLARATIONS + 1))),
            Some(TOO_LARGE)
        );
        let namespace = "u".repeat(MAX_OPEN_BYTES / 2);
        assert_eq!(
            fault(&format!("<a xmlns:p='{namespace}'><b xmlns:q='{namespace}'/></a>")),
            Some(TOO_LARGE)
        );
        assert_eq!(fault("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>"), Some(CORRUPT));
        assert_eq!(fault("<a><b></a>"), Some(CORRUPT));
    }
}
