//! Splits Python into pieces to colour. The template escapes each, so this never makes markup.

use std::sync::LazyLock;

use regex::Regex;

const CLASSES: [&str; 4] = ["comment", "string", "keyword", "number"];

/// Each piece's class, or "" for plain text, and its text. Together they are `source`.
pub fn python(source: &str) -> Vec<(&'static str, String)> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#"(?s:""".*?"""|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#;
        let keywords = "and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|\
                        if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield|None|True|False";
        let pattern = format!(r"(#.*)|({string})|(?-u:\b({keywords})\b|\b([0-9][\w.]*))");
        Regex::new(&pattern).expect("the pattern is a valid constant")
    });
    let (mut pieces, mut done) = (Vec::new(), 0);
    for token in TOKEN.captures_iter(source) {
        for (class, found) in
            CLASSES.into_iter().zip(token.iter().skip(1)).filter_map(|(class, found)| Some((class, found?)))
        {
            pieces.extend([("", source[done..found.start()].to_owned()), (class, found.as_str().to_owned())]);
            done = found.end();
        }
    }
    pieces.push(("", source[done..].to_owned()));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_lost_and_a_hash_in_a_string_is_no_comment() {
        let source = "if x1 in 'é#': print(2.5) # 'note\nprint('open";
        let pieces = python(source);
        assert_eq!(pieces.iter().map(|(_, text)| text.as_str()).collect::<String>(), source);
        let coloured: Vec<_> = pieces
            .iter()
            .filter(|(class, _)| !class.is_empty())
            .map(|(class, text)| format!("{class} {text}"))
            .collect();
        assert_eq!(coloured, ["keyword if", "keyword in", "string 'é#'", "number 2.5", "comment # 'note"]);
    }
}
