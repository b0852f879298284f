//! Shortens text for a reader who pays by the token.

const CUT: &str = "\n[... cut ...]\n";

/// At most `max_chars` characters, the mark included. The end is kept too, as errors come last.
pub fn clip(text: &str, max_chars: usize) -> String {
    let length = text.chars().count();
    if length <= max_chars {
        return text.to_owned();
    }
    let kept = max_chars.saturating_sub(CUT.len());
    let tail = kept / 3;
    text.chars().take(kept - tail).chain(CUT.chars()).chain(text.chars().skip(length - tail)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_characters_and_keeps_both_ends() {
        assert_eq!(clip(&"é".repeat(21), 21), "é".repeat(21));
        assert_eq!(clip(&format!("start{}end", "é".repeat(14)), 21), "star\n[... cut ...]\nnd");
    }
}
