//! Writes a PDF from top to bottom, a row of text at a time. It has no compression, id or date, so the same rows
//! give the same bytes.

use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};

/// US Letter, in points, as all lengths are.
const PAGE: Rect = Rect { x1: 0.0, y1: 0.0, x2: 612.0, y2: 792.0 };
pub const LEFT: f32 = 60.0;
pub const RIGHT: f32 = 552.0;
const TOP: f32 = 740.0;
const BOTTOM: f32 = 70.0;
const FOOTER: f32 = 40.0;
/// How far bands and rules reach past the text.
const OVERHANG: f32 = 6.0;
/// What a page calls the regular font and the bold one.
const FONT_NAMES: [Name; 2] = [Name(b"F1"), Name(b"F2")];

type Widths = [u16; 95];

// Adobe's published widths of the characters from space to tilde, in thousandths of the type's size.
const HELVETICA: Widths = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556,
    556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667, 611, 778, 722, 278,
    500, 667, 556, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469,
    556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556, 556, 556, 333, 500,
    278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
];
const HELVETICA_BOLD: Widths = [
    278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556,
    556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667, 611, 778, 722, 278,
    556, 722, 611, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 333, 278, 333, 584,
    556, 333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556, 278, 889, 611, 611, 611, 611, 389, 556,
    333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
];
const TIMES: Widths = [
    250, 333, 408, 500, 500, 833, 778, 180, 333, 333, 500, 564, 250, 333, 250, 278, 500, 500, 500, 500, 500,
    500, 500, 500, 500, 500, 278, 278, 564, 564, 564, 444, 921, 722, 667, 667, 722, 611, 556, 722, 722, 333,
    389, 722, 611, 889, 722, 722, 556, 722, 667, 556, 611, 722, 722, 944, 722, 722, 611, 333, 278, 333, 469,
    500, 333, 444, 500, 444, 500, 444, 333, 500, 500, 278, 278, 500, 278, 778, 500, 500, 500, 500, 333, 389,
    278, 500, 500, 722, 500, 500, 444, 480, 200, 480, 541,
];
const TIMES_BOLD: Widths = [
    250, 333, 555, 500, 500, 1000, 833, 278, 333, 333, 500, 570, 250, 333, 250, 278, 500, 500, 500, 500, 500,
    500, 500, 500, 500, 500, 333, 333, 570, 570, 570, 500, 930, 722, 667, 722, 722, 667, 611, 778, 778, 389,
    500, 778, 667, 944, 722, 778, 611, 778, 722, 556, 667, 722, 722, 1000, 722, 722, 667, 333, 278, 333, 581,
    500, 333, 500, 556, 444, 556, 444, 333, 500, 556, 278, 333, 556, 278, 833, 556, 500, 556, 556, 444, 389,
    333, 556, 500, 722, 500, 500, 444, 394, 220, 394, 520,
];
const COURIER: Widths = [600; 95];

/// The standard fonts, which every reader has.
#[derive(Clone, Copy)]
pub enum Typeface {
    Helvetica,
    Times,
    Courier,
}

impl Typeface {
    /// The regular font and the bold one.
    fn fonts(self) -> [(&'static str, &'static Widths); 2] {
        match self {
            Self::Helvetica => [("Helvetica", &HELVETICA), ("Helvetica-Bold", &HELVETICA_BOLD)],
            Self::Times => [("Times-Roman", &TIMES), ("Times-Bold", &TIMES_BOLD)],
            Self::Courier => [("Courier", &COURIER), ("Courier-Bold", &COURIER)],
        }
    }
}

/// A row has one size of type, as extractors split a line whose letters differ in height.
#[derive(Clone, Copy)]
pub struct Style {
    size: f32,
    height: f32,
    is_bold: bool,
    is_shaded: bool,
}

impl Style {
    pub const BODY: Self = Self { size: 10.0, height: 15.0, is_bold: false, is_shaded: false };
    pub const NOTE: Self = Self { size: 8.0, height: 12.0, ..Self::BODY };
    pub const TITLE: Self = Self { size: 18.0, height: 28.0, is_bold: true, ..Self::BODY };
    pub const TABLE: Self = Self { height: 21.0, ..Self::BODY };
    pub const BOLD: Self = Self { is_bold: true, ..Self::TABLE };
    pub const BAND: Self = Self { is_shaded: true, ..Self::BOLD };
}

/// Where a cell's text starts, or where it ends.
#[derive(Clone, Copy)]
pub enum Tab {
    Left(f32),
    Right(f32),
}

/// All of its text must be printable ASCII.
pub struct Document {
    typeface: Typeface,
    full_pages: Vec<Content>,
    page: Content,
    /// The top of the next row.
    y: f32,
}

impl Document {
    pub fn new(typeface: Typeface) -> Self {
        Self { typeface, full_pages: Vec::new(), page: Content::new(), y: TOP }
    }

    /// `cells` go from left to right, as some extractors keep the order of writing.
    pub fn row(&mut self, style: Style, cells: impl IntoIterator<Item = (Tab, impl AsRef<str>)>) {
        if self.y - style.height < BOTTOM {
            self.new_page();
        }
        self.y -= style.height;
        if style.is_shaded {
            self.page.set_fill_gray(0.88);
            self.page.rect(LEFT - OVERHANG, self.y, RIGHT - LEFT + 2.0 * OVERHANG, style.height);
            self.page.fill_nonzero().set_fill_gray(0.0);
        }
        let baseline = self.y + ((style.height - 0.7 * style.size) / 2.0).round();
        for (tab, text) in cells {
            show(&mut self.page, self.typeface, style, tab, baseline, text.as_ref());
        }
    }

    /// Breaks `text` into rows between the margins.
    pub fn paragraph(&mut self, style: Style, text: &str) {
        let mut line = String::new();
        for word in text.split(' ') {
            if width(self.typeface, style, &line) + width(self.typeface, style, word) > RIGHT - LEFT {
                self.row(style, [(Tab::Left(LEFT), line.trim_end())]);
                line.clear();
            }
            line.extend([word, " "]);
        }
        self.row(style, [(Tab::Left(LEFT), line.trim_end())]);
    }

    pub fn rule(&mut self) {
        self.page
            .set_line_width(0.5)
            .move_to(LEFT - OVERHANG, self.y)
            .line_to(RIGHT + OVERHANG, self.y)
            .stroke();
    }

    pub fn gap(&mut self, height: f32) {
        self.y -= height;
    }

    pub fn new_page(&mut self) {
        self.full_pages.push(std::mem::replace(&mut self.page, Content::new()));
        self.y = TOP;
    }

    /// Numbers the pages, if there are several.
    pub fn finish(mut self) -> Vec<u8> {
        self.new_page();
        let count = self.full_pages.len() as i32;
        let (catalog, tree, fonts) = (Ref::new(1), Ref::new(2), [Ref::new(3), Ref::new(4)]);
        let page_id = |number: i32| Ref::new(3 + 2 * number);
        let mut pdf = Pdf::new();
        pdf.catalog(catalog).pages(tree);
        pdf.pages(tree).kids((1..=count).map(page_id)).count(count);
        for (id, (name, _)) in fonts.into_iter().zip(self.typeface.fonts()) {
            pdf.type1_font(id).base_font(Name(name.as_bytes())).encoding_predefined(Name(b"WinAnsiEncoding"));
        }
        for (number, mut content) in (1..).zip(self.full_pages) {
            if count > 1 {
                let footer = format!("Page {number} of {count}");
                show(&mut content, self.typeface, Style::NOTE, Tab::Right(RIGHT), FOOTER, &footer);
            }
            let content_id = Ref::new(page_id(number).get() + 1);
            pdf.stream(content_id, &content.finish());
            let mut page = pdf.page(page_id(number));
            page.parent(tree).media_box(PAGE).contents(content_id);
            page.resources().fonts().pairs(FONT_NAMES.into_iter().zip(fonts));
        }
        let mut bytes = pdf.finish();
        bytes.shrink_to_fit();
        bytes
    }
}

fn show(page: &mut Content, typeface: Typeface, style: Style, tab: Tab, baseline: f32, text: &str) {
    debug_assert!(text.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{text:?} is not printable ASCII");
    let x = match tab {
        Tab::Left(x) => x,
        Tab::Right(x) => x - width(typeface, style, text),
    };
    page.begin_text().set_font(FONT_NAMES[usize::from(style.is_bold)], style.size);
    page.next_line(x, baseline).show(Str(text.as_bytes())).end_text();
}

fn width(typeface: Typeface, style: Style, text: &str) -> f32 {
    let (_, widths) = typeface.fonts()[usize::from(style.is_bold)];
    let thousandths: u32 = text.bytes().map(|byte| u32::from(widths[usize::from(byte - b' ')])).sum();
    thousandths as f32 * style.size / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(document: Document) -> String {
        String::from_utf8_lossy(&document.finish()).into_owned()
    }

    #[test]
    fn a_figure_ends_at_its_tab() {
        let mut document = Document::new(Typeface::Courier);
        document.row(Style::BODY, [(Tab::Right(300.0), "12.50")]);
        assert!(source(document).contains("270 729 Td\n(12.50) Tj"));
    }

    #[test]
    fn a_long_paragraph_runs_on_to_a_numbered_page_and_loses_no_word() {
        let mut document = Document::new(Typeface::Times);
        document.paragraph(Style::BODY, ["pallet"; 1200].join(" ").as_str());
        let source = source(document);
        assert!(source.contains("(Page 2 of 2)"));
        assert_eq!(source.matches("pallet").count(), 1200);
    }
}
