//! Grades the folder of letters: who has one, and what each says.

use std::collections::BTreeMap;

use super::letter::{Letter, lines_of, without_bold};
use super::{reading, writing};
use crate::desks::office::documents::{Deliverable, archive};
use crate::sandbox::{FileError, Outputs, Rejection};

pub const FOLDER: &str = "letters";
/// Follows `archive::LIMITS` in the instruction.
pub const LIMIT: &str = "All together may take 24 MiB unzipped.";
const MAX_UNZIPPED_BYTES: usize = 24 << 20;

/// By the customer's id.
pub type Letters = BTreeMap<String, Letter>;

pub struct Mailing {
    /// Of every customer, whether or not it is due a letter.
    pub ids: Vec<String>,
}

fn path_of(id: &str) -> String {
    format!("{FOLDER}/{id}.docx")
}

impl Deliverable for Mailing {
    type Contents = Letters;

    fn paths(&self) -> Vec<String> {
        self.ids.iter().map(|id| path_of(id)).collect()
    }

    fn read(&self, outputs: &dyn Outputs) -> Result<Letters, Rejection> {
        let is_letter = |path: &String| path.starts_with(&format!("{FOLDER}/")) && path.ends_with(".docx");
        let named = self.paths();
        if let Some(stray) = outputs.paths().into_iter().find(|path| is_letter(path) && !named.contains(path))
        {
            return Err(Rejection::explained("a letter is named after no customer", stray));
        }
        let (mut letters, mut unzipped) = (Letters::new(), 0);
        for id in &self.ids {
            let path = path_of(id);
            // A reason is tallied, so it names no customer.
            let refusal = |reason: String| Rejection::explained(reason, path.clone());
            let parts = match archive::open(outputs, &path) {
                Ok(parts) => parts,
                Err(Rejection::Wrong { reason, .. }) if reason.ends_with(&FileError::Missing.to_string()) => {
                    continue;
                }
                Err(Rejection::Wrong { reason, .. }) => {
                    return Err(refusal(reason.replace(&path, "a letter")));
                }
                Err(error) => return Err(error),
            };
            unzipped += parts.values().map(Vec::len).sum::<usize>();
            if unzipped > MAX_UNZIPPED_BYTES {
                return Err("the letters together expand past 24 MiB".into());
            }
            let letter = reading::read(&parts).map_err(|fault| refusal(format!("a letter {fault}")))?;
            letters.insert(id.clone(), letter);
        }
        Ok(letters)
    }

    fn write(&self, letters: &Letters) -> Vec<(String, Vec<u8>)> {
        let file = |letter: &Letter| writing::docx(&letter.map(|part| lines_of(part)));
        letters.iter().map(|(id, letter)| (path_of(id), file(letter))).collect()
    }

    fn compare(&self, given: &Letters, expected: &Letters) -> Result<(), Rejection> {
        if let Some(id) = given.keys().find(|id| !expected.contains_key(*id)) {
            return Err(Rejection::explained("a customer who is not due a letter has one", path_of(id)));
        }
        for (id, expected) in expected {
            let given =
                given.get(id).ok_or_else(|| Rejection::explained("a letter is missing", path_of(id)))?;
            compare_part(id, "header", &given.header, &expected.header)?;
            compare_part(id, "body", &given.body, &expected.body)?;
            compare_part(id, "footer", &given.footer, &expected.footer)?;
        }
        Ok(())
    }
}

fn compare_part(id: &str, part: &str, given: &str, expected: &str) -> Result<(), Rejection> {
    // Each ends in an empty line, so one that is cut short differs there.
    let mut pairs = given.split('\n').zip(expected.split('\n'));
    let Some((found, wanted)) = pairs.find(|(found, wanted)| found != wanted) else { return Ok(()) };
    let is_only_bold = without_bold(given) == without_bold(expected);
    let fault = if is_only_bold { "has the wrong words in bold" } else { "has the wrong text" };
    let explanation = format!("{} has \"{found:.300}\" in place of \"{wanted}\"", path_of(id));
    Err(Rejection::explained(format!("a letter's {part} {fault}"), explanation))
}
