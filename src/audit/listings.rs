//! Compares two observations but for what `ls -l` and `stat` say of when, where and by whom a file was made.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::text::pattern;

/// As `ls -l` writes it, or `--full-time` and the ISO styles.
const TIME: &str = r"(?:[A-Z][a-z]{2} +\d{1,2} +(?:\d\d:\d\d|\d{4})|(?:\d{4}-)?\d\d-\d\d \d\d:\d\d(?::\d\d(?:\.\d+)?)?(?: [+-]\d{4})?)";

/// Each pattern, and what is kept of a match: a file's mode, links, size and name, and a folder's mode and name.
static MASKS: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    let entry = |kind: &str| {
        pattern(&format!(
            r"(?m)^({kind}[-rwxsStT]{{9}})[.+@]? +(\d+) +(?:\S+ +){{0,2}}(\d[\d.,]*[KMG]?) +{TIME} "
        ))
    };
    [
        (entry("[-lps]"), "$1 $2 $3 "),
        // A folder's size and links depend on the file system.
        (entry("d"), "$1 "),
        (pattern(&format!(r"(?m)^(Access|Modify|Change| Birth): (?:{TIME}|-)$")), "$1:"),
        (pattern(r"(?m)^Device: \S+\s+Inode: \d+\s+(Links:)"), "$1"),
        (pattern(r"(?m)^(Access: \(\d{4}/.{10}\)) +Uid: \(.*\) +Gid: \(.*\)$"), "$1"),
    ]
});

pub fn are_alike(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::String(one), Value::String(other)) => one == other || masked(one) == masked(other),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| are_alike(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|other| are_alike(one, other)))
        }
        _ => one == other,
    }
}

fn masked(text: &str) -> String {
    let mut text = text.to_owned();
    for (mask, kept) in MASKS.iter() {
        text = mask.replace_all(&text, *kept).into_owned();
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const OUTPUT: &str = "total 8\n\
        drwxr-xr-x 2 nobody nogroup 4096 Jan  2 09:35 out\n\
        -rw-r--r-- 1 nobody nogroup  120 Jan  2 09:36 log of Jan  3 10:00 .txt\n\
        -rw-r--r-- 1 1.5K 2027-01-02 09:37:41.123456789 +0000 b.csv\n\
        Device: 0,45\tInode: 1234  Links: 1\n\
        Modify: 2027-01-02 09:38:41.123456789 +0000\n\
        Jan  2 09:39 sshd: accepted\n";

    fn is_alike_with(part: &str, successor: &str) -> bool {
        assert!(OUTPUT.contains(part), "{part}");
        are_alike(&json!({"output": OUTPUT}), &json!({"output": OUTPUT.replace(part, successor)}))
    }

    #[test]
    fn times_owners_and_inodes_of_files_are_no_difference() {
        for (part, successor) in [
            ("Jan  2 09:36", "Dec 31  2025"),
            ("nobody nogroup", "me me"),
            ("4096", "60"),
            ("09:37:41.123456789 +0000", "11:00:00.000000000 +0100"),
            ("1234", "98"),
            ("09:38", "10:38"),
        ] {
            assert!(is_alike_with(part, successor), "{part}");
        }
    }

    #[test]
    fn sizes_modes_names_and_other_times_are() {
        for (part, successor) in [
            ("120", "121"),
            ("1.5K", "1.6K"),
            ("-rw-r--r-- 1 n", "-rwxr--r-- 1 n"),
            ("out", "put"),
            ("10:00", "10:01"),
            ("09:39", "09:40"),
        ] {
            assert!(!is_alike_with(part, successor), "{part}");
        }
    }
}
