//! The names and constants of one instance, and the templates that use them.

use std::collections::BTreeMap;

use crate::task::Stream;

/// Fills each `${name}` of a template. A name that was never set is a fault of the family, and panics.
#[derive(Clone, Debug, Default)]
pub struct Terms(BTreeMap<String, Term>);

#[derive(Clone, Debug)]
enum Term {
    /// A name or a constant that the agent must have read before it can use it.
    Value(String),
    /// Prose or code, which is a template itself.
    Passage(String),
}

impl Terms {
    pub fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.insert(name.into(), Term::Value(value.to_string()));
    }

    /// An empty passage that stands alone on its line takes the line with it. A longer one is indented like
    /// the line that it is on.
    pub fn set_passage(&mut self, name: impl Into<String>, template: impl Into<String>) {
        self.0.insert(name.into(), Term::Passage(template.into()));
    }

    /// Sets `name` to one of `choices`, unless it is set already.
    pub fn draw(&mut self, stream: &mut Stream, name: &str, choices: &[&str]) -> &str {
        if !self.0.contains_key(name) {
            self.set(name, stream.pick(choices));
        }
        self.get(name)
    }

    pub fn get(&self, name: &str) -> &str {
        let (Term::Value(text) | Term::Passage(text)) = self.term(name);
        text
    }

    fn term(&self, name: &str) -> &Term {
        self.0.get(name).unwrap_or_else(|| panic!("a template uses ${{{name}}}, which is not set"))
    }

    pub fn fill(&self, template: &str) -> String {
        self.fill_noting(template, &mut |_| ())
    }

    /// As `fill`, and tells `note` each value that went in.
    pub(super) fn fill_noting(&self, template: &str, note: &mut dyn FnMut(&str)) -> String {
        let mut text = String::with_capacity(template.len());
        for line in template.split_inclusive('\n') {
            let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
            let (line_start, mut rest) = (text.len(), line);
            while let Some((before, after)) = rest.split_once("${") {
                let (name, after) = after.split_once('}').expect("each ${ of a template is closed");
                text += before;
                match self.term(name) {
                    Term::Value(value) => {
                        note(value);
                        text += value;
                    }
                    Term::Passage(passage) => {
                        text += &self.fill_noting(passage, note).replace('\n', &format!("\n{indent}"));
                    }
                }
                rest = after;
            }
            text += rest;
            if text[line_start..].trim().is_empty() && !line.trim().is_empty() {
                text.truncate(line_start);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_are_filled_and_indented_and_an_empty_one_leaves_no_line() {
        let mut terms = Terms::default();
        terms.set("cap", 40);
        terms.set_passage("capped", "if x > ${cap}:\n    x = ${cap}");
        terms.set_passage("skipped", "");
        assert_eq!(
            terms.fill("for x in {1}:\n    ${skipped}\n\n    ${capped}\nprint('$')"),
            "for x in {1}:\n\n    if x > 40:\n        x = 40\nprint('$')"
        );
    }

    #[test]
    fn a_value_is_no_template() {
        let mut terms = Terms::default();
        terms.set("price", "${5}");
        assert_eq!(terms.fill("${price}"), "${5}");
    }
}
