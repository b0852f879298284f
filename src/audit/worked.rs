//! Checks that a worked solution finds its answer, and does not know it beforehand.

use serde_json::Value;

use super::playing::Step;
use crate::task::{Instance, Solution, Takes};
use crate::text::{CUT, text_of};
use crate::tools::pages::MORE_LINES;

/// A shorter row of an output file, such as `A,1`, may stand in a script by chance.
const MIN_TELLING_CHARS: usize = 5;

/// What is wrong with the way in which `worked` came to its answer in `steps`, the last of which submits.
pub fn fault_of(instance: &Instance, worked: &Solution, steps: &[Step]) -> Option<String> {
    for Step { call, output, is_mistake } in steps {
        if *is_mistake {
            return Some(format!("makes a mistake in its call of {}: {output:.300}", call.tool));
        }
        if output.contains(CUT) || output.contains(MORE_LINES) {
            return Some(format!("sees only a part of what its call of {} gives", call.tool));
        }
    }
    let is_program = instance.grader.need().is_some();
    let uses_calculator = instance.tools.iter().any(|tool| tool.spec().name == "calc");
    if is_program || uses_calculator {
        return None;
    }
    let working = &steps[..worked.calls.len().min(steps.len())];
    let was_written = |value: &str| {
        let mut arguments = working.iter().flat_map(|step| step.call.args.values());
        arguments.any(|argument| holds(&text_of(argument), value))
    };
    if let Some(answer) = &worked.answer {
        if !working.iter().any(|step| holds(&step.output, answer)) {
            let last = working.last().map_or("", |step| step.output.trim());
            return Some(format!("submits {answer:.200?}, which it never saw; it last saw {last:.200?}"));
        }
        return was_written(answer).then(|| format!("has {answer:.200?} in an action before it submits it"));
    }
    let Takes::OutputFile(_) = instance.grader.takes() else { return None };
    let stated = results(instance.reference.text()).into_iter().find(|result| was_written(result))?;
    Some(format!("has the result {stated:.200?} in an action"))
}

/// What an output file says that a script could only know by computing it: its rows, or its fractional numbers.
fn results(file: &str) -> Vec<String> {
    let mut results: Vec<String> = match serde_json::from_str(file) {
        Ok(Value::Object(fields)) => fields.values().filter(|value| value.is_f64()).map(text_of).collect(),
        Ok(value) => vec![text_of(&value)],
        Err(_) => file.lines().skip(1).map(str::to_owned).collect(),
    };
    results.retain(|result| result.len() >= MIN_TELLING_CHARS);
    results
}

/// Whether `value` stands in `text`, other than as a part of a longer number or word.
fn holds(text: &str, value: &str) -> bool {
    let goes_on = |next: Option<char>, then: Option<char>| match next {
        Some('.') => then.is_some_and(|letter| letter.is_ascii_digit()),
        other => other.is_some_and(char::is_alphanumeric),
    };
    text.match_indices(value).any(|(start, _)| {
        let (mut before, mut after) = (text[..start].chars().rev(), text[start + value.len()..].chars());
        !goes_on(before.next(), before.next()) && !goes_on(after.next(), after.next())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_only_whole() {
        for text in ["12.5", "x = 12.5\n", "It is 12.5.", "[12.5, 3]"] {
            assert!(holds(text, "12.5"), "{text}");
        }
        for text in ["112.5", "12.55", "1.12.5", "12.5.1", "v12.5", ""] {
            assert!(!holds(text, "12.5"), "{text}");
        }
    }
}
