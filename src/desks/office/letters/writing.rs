//! Writes a page as a Word document, with the same bytes whatever was written before.

use std::io::Cursor;

use docx_rs::{
    AlignmentType, Docx, Footer, Header, LineSpacing, PageMargin, Paragraph, RunFonts, Style, StyleType,
    Table, TableCell, TableCellMargins, TableRow, WidthType,
};
use roxmltree::{Document, Node};

use super::letter::{Line, Look, Page, Run};
use crate::desks::office::documents::archive;

const CREATED: &str = "2018-05-14T09:30:00Z";
/// In twentieths of a point, as are all spacings.
const COLUMN_WIDTH: usize = 3000;
const MARGIN: i32 = 1440;

/// The order in which the schema wants the children of these elements, which docx-rs does not keep.
const CHILD_ORDERS: [(&str, &[&str]); 6] = [
    ("pPr", &["pStyle", "spacing", "jc"]),
    ("rPr", &["rFonts", "b", "bCs", "color", "sz", "szCs"]),
    ("sectPr", &["headerReference", "footerReference"]),
    ("settings", &["zoom"]),
    ("style", &["name", "basedOn", "qFormat", "pPr", "rPr"]),
    ("tblPr", &["tblW", "jc", "tblBorders"]),
];
/// docx-rs gives a column an attribute that the schema lacks, and cannot make a style the default.
const MENDS: [(&str, &str); 2] = [
    (r#"<w:gridCol w:w="3000" w:type="dxa""#, r#"<w:gridCol w:w="3000""#),
    (r#"w:styleId="Normal""#, r#"w:default="1" w:styleId="Normal""#),
];

/// Numbers the paragraphs, as the ids that docx-rs gives depend on what its thread made before.
#[derive(Default)]
struct Typist {
    paragraph_count: u32,
}

pub fn docx(page: &Page<Vec<Line<String>>>) -> Vec<u8> {
    let mut typist = Typist::default();
    let header = page.header.iter().map(|line| typist.line(line)).fold(Header::new(), Header::add_paragraph);
    let footer = page.footer.iter().map(|line| typist.line(line)).fold(Footer::new(), Footer::add_paragraph);
    let mut document = stationery().header(header).footer(footer);
    for lines in page.body.chunk_by(|one, next| one.look == Look::Row && next.look == Look::Row) {
        document = match lines {
            [line] if line.look != Look::Row => document.add_paragraph(typist.line(line)),
            rows => document.add_table(typist.table(rows)),
        };
    }
    let mut packed = Cursor::new(Vec::new());
    document.build().pack(&mut packed).expect("memory takes any bytes");
    let mut parts = archive::unzip(packed.get_ref()).expect("docx-rs writes a sound archive");
    for name in ["document", "header1", "footer1", "settings", "styles"] {
        let part = parts.get_mut(&format!("word/{name}.xml")).expect("docx-rs writes this part");
        let xml = in_schema_order(str::from_utf8(part).expect("docx-rs writes UTF-8"));
        *part = MENDS.iter().fold(xml, |xml, (wrong, right)| xml.replace(wrong, right)).into();
    }
    archive::zip(&parts)
}

fn stationery() -> Docx {
    let style = |id: &str, before, after| {
        let spacing = LineSpacing::new().before(before).after(after);
        Style::new(id, StyleType::Paragraph).name(id).based_on("Normal").line_spacing(spacing)
    };
    Docx::new()
        .created_at(CREATED)
        .updated_at(CREATED)
        .page_margin(PageMargin::new().top(2400).bottom(MARGIN).left(MARGIN).right(MARGIN))
        .default_fonts(RunFonts::new().ascii("Calibri").hi_ansi("Calibri"))
        .default_size(22)
        .add_style(style("Text", 200, 120))
        .add_style(style("Letterhead", 0, 40).size(36).color("1F3864"))
        .add_style(style("Address", 0, 0))
        .add_style(style("Small", 0, 0).size(18).color("595959"))
        .add_style(style("Cell", 40, 40))
        .add_style(style("Figure", 40, 40).align(AlignmentType::Right))
}

impl Typist {
    fn line(&mut self, line: &Line<String>) -> Paragraph {
        let style = match line.look {
            Look::Text | Look::Row => "Text",
            Look::Letterhead => "Letterhead",
            Look::Address => "Address",
            Look::SmallPrint => "Small",
        };
        self.paragraph(line.cells.iter().flatten(), style)
    }

    fn table(&mut self, lines: &[Line<String>]) -> Table {
        let columns = lines.iter().map(|line| line.cells.len()).max().unwrap_or_default();
        let mut rows = Vec::new();
        for line in lines {
            let cells = (1..).zip(&line.cells).map(|(column, runs)| {
                let paragraph = self.paragraph(runs, if column == columns { "Figure" } else { "Cell" });
                TableCell::new().width(COLUMN_WIDTH, WidthType::Dxa).add_paragraph(paragraph)
            });
            rows.push(TableRow::new(cells.collect()));
        }
        Table::new(rows)
            .set_grid(vec![COLUMN_WIDTH; columns])
            .margins(TableCellMargins::new().margin(0, 100, 0, 100))
    }

    fn paragraph<'a>(&mut self, runs: impl IntoIterator<Item = &'a Run<String>>, style: &str) -> Paragraph {
        self.paragraph_count += 1;
        let mut paragraph = Paragraph::new().id(format!("{:08X}", self.paragraph_count)).style(style);
        for Run { content, is_bold } in runs {
            let run = docx_rs::Run::new().add_text(content);
            paragraph = paragraph.add_run(if *is_bold { run.bold() } else { run });
        }
        paragraph
    }
}

fn in_schema_order(xml: &str) -> String {
    let document = Document::parse(xml).expect("docx-rs writes XML");
    let mut ordered = xml[..document.root_element().range().start].to_owned();
    copy_in_order(document.root_element(), xml, &mut ordered);
    ordered
}

fn copy_in_order(node: Node, xml: &str, ordered: &mut String) {
    let (Some(first), Some(last)) = (node.first_element_child(), node.last_element_child()) else {
        // docx-rs writes empty run properties even where the schema has none.
        if node.tag_name().name() != "rPr" {
            *ordered += &xml[node.range()];
        }
        return;
    };
    let mut children = Vec::from_iter(node.children().filter(Node::is_element));
    if let Some((_, order)) = CHILD_ORDERS.iter().find(|(name, _)| *name == node.tag_name().name()) {
        let place = |child: &Node| order.iter().position(|name| *name == child.tag_name().name());
        children.sort_by_key(|child| place(child).unwrap_or(order.len()));
    }
    *ordered += &xml[node.range().start..first.range().start];
    for child in children {
        copy_in_order(child, xml, ordered);
    }
    *ordered += &xml[last.range().end..node.range().end];
}

#[cfg(test)]
mod tests {
    use super::super::letter::lines_of;
    use super::*;

    #[test]
    fn the_bytes_depend_neither_on_earlier_documents_nor_on_the_thread() {
        let write = || {
            let page = Page { header: "Head\n", body: "Pay *now*\na\t\tb\t\n", footer: "Foot\n" };
            docx(&page.map(|part| lines_of(part)))
        };
        let fresh = std::thread::spawn(write).join().unwrap();
        drop(Paragraph::new());
        assert_eq!([write(), write()], [fresh.clone(), fresh]);
    }
}
