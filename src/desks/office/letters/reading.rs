//! Reads a Word document as its reader would. Whatever might show something that is not read here is refused,
//! so that a letter cannot say more than it is graded on.

use std::collections::BTreeSet;

use roxmltree::{NS_XML_URI, Node};

use super::letter::{Letter, Transcript};
use super::package::{CORRUPT, Links, Package, RELATIONSHIPS, attribute, name_of, switch};
use super::styles::{Format, Styles};
use crate::desks::office::documents::archive::Parts;
use crate::desks::office::documents::xml::Fault;

const FOREIGN: Fault = "holds what the template does not, such as a text box, a picture, a field or a list";
/// Elements that show only what their children do.
const WRAPPERS: [&str; 7] = ["customXml", "hyperlink", "ins", "moveTo", "sdt", "sdtContent", "smartTag"];
/// Elements that show nothing, beside those whose name ends in `Pr`.
const UNSEEN: [&str; 15] = [
    "bookmarkEnd",
    "bookmarkStart",
    "del",
    "lastRenderedPageBreak",
    "moveFrom",
    "moveFromRangeEnd",
    "moveFromRangeStart",
    "moveToRangeEnd",
    "moveToRangeStart",
    "permEnd",
    "permStart",
    "proofErr",
    "softHyphen",
    "tblGrid",
    "tblPrEx",
];

pub fn read(parts: &Parts) -> Result<Letter, Fault> {
    let package = Package::new(parts);
    let main = package.main_part()?;
    let (document, links) = (package.parse(&main)?, package.links_of(&main)?);
    let optional = |kind| links.of_kind(kind).map(|name| package.parse(name)).transpose();
    let (styles, settings) = (optional("styles")?, optional("settings")?);
    let styles = styles.as_ref().map(|styles| Styles::read(styles.root_element())).unwrap_or_default();
    let has_even_pages = settings.and_then(|settings| switch(settings.root_element(), "evenAndOddHeaders"));

    let mut bodies = document.root_element().children().filter(|&node| name_of(node) == "body");
    let (Some(body), None) = (bodies.next(), bodies.next()) else { return Err(CORRUPT) };
    let margin = |reference| {
        let mut texts = BTreeSet::new();
        for name in parts_in_use(body, reference, has_even_pages == Some(true), &links)? {
            let part = name.map(|name| package.parse(name)).transpose()?;
            texts.insert(part.map_or(Ok(String::new()), |part| text_of(part.root_element(), &styles))?);
        }
        let text = texts.pop_first().unwrap_or_default();
        if texts.is_empty() { Ok(text) } else { Err("has pages that differ in their header or footer") }
    };
    Ok(Letter {
        header: margin("headerReference")?,
        body: text_of(body, &styles)?,
        footer: margin("footerReference")?,
    })
}

/// The headers or the footers that some page may show. `None` stands for a page without one.
fn parts_in_use<'a>(
    body: Node,
    reference: &str,
    has_even_pages: bool,
    links: &'a Links,
) -> Result<BTreeSet<Option<&'a str>>, Fault> {
    // A tracked change keeps a section's former properties inside its present ones.
    let is_section = |node: &Node| {
        name_of(*node) == "sectPr" && node.parent().is_some_and(|parent| name_of(parent) != "sectPrChange")
    };
    // A section inherits what it does not set from the one before it.
    let (mut usual, mut first, mut even) = (None, None, None);
    let mut in_use = BTreeSet::new();
    for section in body.descendants().filter(is_section) {
        for node in section.children().filter(|&node| name_of(node) == reference) {
            let part =
                node.attribute((RELATIONSHIPS, "id")).and_then(|id| links.with_id(id)).ok_or(CORRUPT)?;
            match attribute(node, "type") {
                Some("first") => first = Some(part),
                Some("even") => even = Some(part),
                _ => usual = Some(part),
            }
        }
        in_use.insert(usual);
        in_use.extend((switch(section, "titlePg") == Some(true)).then_some(first));
        in_use.extend(has_even_pages.then_some(even));
    }
    Ok(in_use)
}

fn text_of(part: Node, styles: &Styles) -> Result<String, Fault> {
    let mut reader = Reader { styles, transcript: Transcript::default() };
    for block in shown(part, &["p", "tbl"])? {
        if name_of(block) == "p" {
            reader.paragraph(block)?;
            reader.transcript.end_line();
        } else {
            reader.table(block)?;
        }
    }
    Ok(reader.transcript.into_text())
}

/// The children of `parent` that show something, unwrapped. Each must have one of `names`.
fn shown<'a, 'input>(parent: Node<'a, 'input>, names: &[&str]) -> Result<Vec<Node<'a, 'input>>, Fault> {
    let mut nodes = Vec::new();
    for node in parent.children().filter(Node::is_element) {
        match name_of(node) {
            name if names.contains(&name) => nodes.push(node),
            name if WRAPPERS.contains(&name) => nodes.extend(shown(node, names)?),
            name if name.ends_with("Pr") || UNSEEN.contains(&name) => {}
            _ => return Err(FOREIGN),
        }
    }
    Ok(nodes)
}

struct Reader<'a> {
    styles: &'a Styles<'a>,
    transcript: Transcript,
}

impl Reader<'_> {
    /// A row that was deleted with its changes tracked has only deleted runs, and so is empty.
    fn table(&mut self, table: Node) -> Result<(), Fault> {
        for row in shown(table, &["tr"])? {
            for cell in shown(row, &["tc"])? {
                let paragraphs = shown(cell, &["p"])?;
                // Word does not open a file that has such a cell.
                if paragraphs.is_empty() {
                    return Err(CORRUPT);
                }
                for paragraph in paragraphs {
                    self.paragraph(paragraph)?;
                    self.transcript.push(" ", false);
                }
                self.transcript.end_cell();
            }
            self.transcript.end_line();
        }
        Ok(())
    }

    fn paragraph(&mut self, paragraph: Node) -> Result<(), Fault> {
        let format = self.styles.of_paragraph(paragraph);
        // A list's label can be any text.
        if format.is_numbered == Some(true) {
            return Err(FOREIGN);
        }
        for run in shown(paragraph, &["r"])? {
            self.run(run, self.styles.of_run(run, format))?;
        }
        Ok(())
    }

    fn run(&mut self, run: Node, format: Format) -> Result<(), Fault> {
        let contents = shown(run, &["t", "tab", "ptab", "br", "cr", "noBreakHyphen"])?;
        if format.is_hidden == Some(true) {
            return Ok(());
        }
        for content in contents {
            let text = match name_of(content) {
                "t" => words_of(content)?,
                "noBreakHyphen" => "-",
                _ => " ",
            };
            self.transcript.push(text, format.is_bold == Some(true));
        }
        Ok(())
    }
}

fn words_of<'a>(text: Node<'a, '_>) -> Result<&'a str, Fault> {
    if text.children().any(|node| !node.is_text()) {
        return Err(CORRUPT);
    }
    let words = text.text().unwrap_or_default();
    // Word drops the spaces at either end unless it is told to keep them.
    let space = text.ancestors().find_map(|node| node.attribute((NS_XML_URI, "space")));
    Ok(if space == Some("preserve") { words } else { words.trim_ascii() })
}

#[cfg(test)]
mod tests {
    use super::super::letter::{Page, lines_of};
    use super::super::writing::docx;
    use super::*;
    use crate::desks::office::documents::archive::unzip;
    use crate::desks::office::documents::xml::TOO_LARGE;

    const MAIN: &str = "word/document.xml";

    /// A letter in which the first `old` of each named part is `new`.
    fn edited(edits: &[(&str, &str, &str)]) -> Result<Letter, Fault> {
        let page = Page { header: "Head\n", body: "Pay *now*\na\t\tb\t\n", footer: "Foot\n" };
        let mut parts = unzip(&docx(&page.map(|part| lines_of(part)))).unwrap();
        for &(name, old, new) in edits {
            let text = String::from_utf8(parts[name].clone()).unwrap();
            assert!(text.contains(old), "{old}");
            parts.insert(name.into(), text.replacen(old, new, 1).into());
        }
        read(&parts)
    }

    fn first_line_with(markup: &str, styles: &str) -> Result<String, Fault> {
        let (runs, styles) = (format!("{markup}</w:p>"), format!("{styles}</w:styles>"));
        let letter = edited(&[(MAIN, "</w:p>", &runs), ("word/styles.xml", "</w:styles>", &styles)])?;
        Ok(letter.body.lines().next().unwrap().into())
    }

    #[test]
    fn a_written_letter_reads_back() {
        let Letter { header, body, footer } = edited(&[]).unwrap();
        assert_eq!([header, body, footer], ["Head\n", "Pay *now*\na\t\tb\t\n", "Foot\n"]);
    }

    #[test]
    fn inserted_text_shows_and_hidden_or_deleted_text_does_not() {
        for (markup, line) in [
            ("<w:ins><w:r><w:t>!</w:t></w:r></w:ins>", "Pay *now*!"),
            ("<w:del><w:r><w:delText>!</w:delText></w:r></w:del>", "Pay *now*"),
            ("<w:r><w:rPr><w:vanish/></w:rPr><w:t>!</w:t></w:r>", "Pay *now*"),
            (r#"<w:r><w:rPr><w:vanish w:val="0"/></w:rPr><w:t>!</w:t></w:r>"#, "Pay *now*!"),
            ("<w:r><w:t> please</w:t></w:r>", "Pay *now*please"),
        ] {
            assert_eq!(first_line_with(markup, "").unwrap(), line);
        }
    }

    #[test]
    fn styles_count_though_they_are_based_on_each_other() {
        let run = r#"<w:r><w:rPr><w:rStyle w:val="A"/></w:rPr><w:t>!</w:t></w:r>"#;
        for (property, line) in [("b", "Pay *now!*"), ("vanish", "Pay *now*")] {
            let styles = format!(
                r#"<w:style w:styleId="A"><w:basedOn w:val="B"/></w:style>
                <w:style w:styleId="B"><w:basedOn w:val="A"/><w:rPr><w:{property}/></w:rPr></w:style>"#
            );
            assert_eq!(first_line_with(run, &styles).unwrap(), line);
        }
    }

    #[test]
    fn what_is_not_read_is_refused() {
        for markup in ["<w:r><w:pict/></w:r>", "<w:r><w:footnoteReference/></w:r>", "<w:fldSimple/>", "<x/>"]
        {
            assert_eq!(first_line_with(markup, ""), Err(FOREIGN));
        }
        let list = r#"<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr>"#;
        for (old, new) in [("<w:body>", "<w:body><w:altChunk/>"), ("<w:pPr>", list)] {
            assert_eq!(edited(&[(MAIN, old, new)]).err(), Some(FOREIGN));
        }
    }

    #[test]
    fn only_a_header_that_every_page_shows_counts() {
        assert_eq!(edited(&[(MAIN, r#"w:type="default""#, r#"w:type="even""#)]).unwrap().header, "");
        assert!(edited(&[(MAIN, "</w:sectPr>", "<w:titlePg/></w:sectPr>")]).is_err());
    }

    #[test]
    fn markup_that_is_slow_to_parse_is_refused() {
        let attributes = String::from_iter((0..20_000).map(|number| format!(" a{number}=''")));
        for markup in [format!("<w:r{attributes}/>"), "<w:r/>".repeat(100_000)] {
            assert_eq!(first_line_with(&markup, ""), Err(TOO_LARGE));
        }
    }
}
