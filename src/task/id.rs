//! Task ids as clients write them.

/// A task id, split from its optional `-i<n>` suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskRef<'a> {
    pub task_id: &'a str,
    /// The seed that the suffix names.
    pub instance: Option<u64>,
}

impl<'a> TaskRef<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let suffixed = text.rsplit_once('-').and_then(|(task_id, suffix)| {
            let digits = suffix.strip_prefix(['i', 'I']).filter(|digits| !digits.starts_with('+'))?;
            Some(Self { task_id, instance: Some(digits.parse().ok()?) })
        });
        suffixed.unwrap_or(Self { task_id: text, instance: None })
    }
}

/// The id of one instance, which even a server that ignores seeds honours.
pub fn instance_id(task_id: &str, seed: u64) -> String {
    format!("{task_id}-i{seed}")
}

const AUTO: &str = "-Lauto";

/// The id that leaves a family's level to the server.
pub fn auto_id(family_name: &str) -> String {
    format!("{family_name}{AUTO}")
}

/// The family that an id such as `line-oee-Lauto` names.
pub fn auto_family(task_id: &str) -> Option<&str> {
    let (family, suffix) = task_id.split_at_checked(task_id.len().checked_sub(AUTO.len())?)?;
    suffix.eq_ignore_ascii_case(AUTO).then_some(family)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_unsigned_number_is_a_suffix() {
        let parse = |text| {
            let reference = TaskRef::parse(text);
            (reference.task_id, reference.instance)
        };
        assert_eq!(parse("line-oee-L2-i7"), ("line-oee-L2", Some(7)));
        assert_eq!(parse(" a-i18446744073709551615 "), ("a", Some(u64::MAX)));
        for whole in ["line-oee-L2", "a-i", "a-i+7", "a-i1.5", "a-idor", "a-i18446744073709551616"] {
            assert_eq!(parse(whole), (whole, None));
        }
    }
}
