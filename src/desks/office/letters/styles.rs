//! Whether text is bold, hidden or numbered, by its own properties and by its styles.

use std::collections::BTreeMap;
use std::iter::successors;

use roxmltree::Node;

use super::package::{attribute, child, is_on, name_of, switch};

/// Styles may be based on each other in a ring.
const MAX_BASES: usize = 12;

/// `None` leaves a property to be inherited.
#[derive(Clone, Copy, Default)]
pub struct Format {
    pub is_bold: Option<bool>,
    pub is_hidden: Option<bool>,
    pub is_numbered: Option<bool>,
}

#[derive(Default)]
pub struct Styles<'a> {
    defaults: Format,
    /// Of a paragraph that names no style.
    normal: Format,
    by_id: BTreeMap<&'a str, Format>,
}

impl Format {
    /// What a style, a paragraph or a run sets itself.
    fn of(node: Node) -> Self {
        let of_runs = |name| switch(child(node, "rPr")?, name);
        let list = child(node, "pPr").and_then(|properties| child(child(properties, "numPr")?, "numId"));
        let is_numbered = list.map(|list| attribute(list, "val") != Some("0"));
        Self { is_bold: of_runs("b"), is_hidden: of_runs("vanish"), is_numbered }
    }

    fn or(self, base: Self) -> Self {
        Self {
            is_bold: self.is_bold.or(base.is_bold),
            is_hidden: self.is_hidden.or(base.is_hidden),
            is_numbered: self.is_numbered.or(base.is_numbered),
        }
    }
}

impl<'a> Styles<'a> {
    pub fn read(root: Node<'a, '_>) -> Self {
        let (mut declared, mut normal) = (BTreeMap::new(), None);
        for style in root.children().filter(|&node| name_of(node) == "style") {
            let id = attribute(style, "styleId").unwrap_or_default();
            let base = child(style, "basedOn").and_then(|base| attribute(base, "val"));
            declared.insert(id, (Format::of(style), base));
            if attribute(style, "type") == Some("paragraph") && attribute(style, "default").is_some_and(is_on)
            {
                normal = Some(id);
            }
        }
        let inherited = |id: &str| {
            let chain = successors(declared.get(id), |(_, base)| declared.get((*base)?)).take(MAX_BASES);
            chain.fold(Format::default(), |format, &(base, _)| format.or(base))
        };
        let defaults = child(root, "docDefaults").into_iter().flat_map(|defaults| defaults.children());
        Self {
            defaults: defaults.map(Format::of).fold(Format::default(), Format::or),
            normal: normal.map(inherited).unwrap_or_default(),
            by_id: declared.keys().map(|&id| (id, inherited(id))).collect(),
        }
    }

    pub fn of_paragraph(&self, paragraph: Node) -> Format {
        let style = self.named(paragraph, "pPr", "pStyle").unwrap_or(self.normal).or(self.defaults);
        Format { is_numbered: Format::of(paragraph).or(style).is_numbered, ..style }
    }

    pub fn of_run(&self, run: Node, paragraph: Format) -> Format {
        let style = self.named(run, "rPr", "rStyle").unwrap_or_default();
        // A character style turns over what the paragraph's style has switched on.
        let toggled =
            |own: Option<bool>, outer: Option<bool>| Some((own == Some(true)) != (outer == Some(true)));
        Format::of(run).or(Format {
            is_bold: toggled(style.is_bold, paragraph.is_bold),
            is_hidden: toggled(style.is_hidden, paragraph.is_hidden),
            is_numbered: None,
        })
    }

    fn named(&self, node: Node, properties: &str, reference: &str) -> Option<Format> {
        self.by_id.get(attribute(child(child(node, properties)?, reference)?, "val")?).copied()
    }
}
