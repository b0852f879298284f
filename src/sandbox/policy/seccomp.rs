//! Compiles the system call table into BPF programs.

use std::collections::BTreeMap;

use libc::{ENOSYS, c_int};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use serde::Serialize;

use super::architecture::TARGET;
use super::profile::Profile;
use super::syscalls::{Access, Argument, rules_for};

/// By call number, the alternatives that match. None at all means that the call always matches.
type Matches = BTreeMap<i64, Vec<SeccompRule>>;
/// One BPF instruction: code, jump if true, jump if false, operand.
type Instruction = (u16, u8, u8, u32);

#[derive(Debug, Serialize)]
pub struct Filters {
    /// Installed once, in order, and inherited. Among stacked filters the newest errno wins, so the
    /// allowlist with its `ENOSYS` comes first.
    zygote: Vec<Vec<Instruction>>,
    /// The little that each child adds, since a filter costs by its length to install.
    child: Vec<Vec<Instruction>>,
}

pub fn compile(profile: Profile) -> Result<Filters, BackendError> {
    let mut allowed = Matches::new();
    let mut refused = BTreeMap::<c_int, Matches>::new();
    let mut refused_to_children = BTreeMap::<c_int, Matches>::new();
    for rule in rules_for(profile) {
        for call in rule.calls() {
            let refusal = match rule.access {
                Access::Allow => None,
                Access::Refuse { errno } => Some((refused.entry(errno).or_default(), &[][..])),
                Access::RefuseWhen { when, errno } => Some((refused.entry(errno).or_default(), when)),
                Access::ZygoteOnly { when, errno } => {
                    Some((refused_to_children.entry(errno).or_default(), when))
                }
            };
            if let Some((matches, when)) = refusal {
                let earlier = matches.insert(call, when.iter().map(condition).collect::<Result<_, _>>()?);
                assert!(earlier.is_none(), "system call {call} is refused twice: {}", rule.reason);
            }
            if !matches!(rule.access, Access::Refuse { .. }) {
                allowed.insert(call, Vec::new());
            }
        }
    }
    let refusing = |refused: BTreeMap<c_int, Matches>| {
        let mut refused = Vec::from_iter(refused);
        // No filter can be installed after the one that refuses `prctl`.
        refused.sort_by_key(|(_, matches)| matches.contains_key(&libc::SYS_prctl));
        refused.into_iter().map(|(errno, matches)| program(matches, failure(errno), SeccompAction::Allow))
    };
    let allowlist = program(allowed, SeccompAction::Allow, failure(ENOSYS));
    Ok(Filters {
        zygote: [allowlist].into_iter().chain(refusing(refused)).collect::<Result<_, _>>()?,
        child: refusing(refused_to_children).collect::<Result<_, _>>()?,
    })
}

fn failure(errno: c_int) -> SeccompAction {
    SeccompAction::Errno(errno.cast_unsigned())
}

fn condition(argument: &Argument) -> Result<SeccompRule, BackendError> {
    SeccompRule::new(comparisons(argument)?)
}

fn comparisons(argument: &Argument) -> Result<Vec<SeccompCondition>, BackendError> {
    let wide = |value: c_int| u64::from(value.cast_unsigned());
    let test =
        |index, operator, value| SeccompCondition::new(index, SeccompCmpArgLen::Dword, operator, wide(value));
    Ok(match *argument {
        Argument::NoneOf { index, values } => {
            values.iter().map(|&value| test(index, SeccompCmpOp::Ne, value)).collect::<Result<_, _>>()?
        }
        Argument::Masked { index, mask, equals } => {
            vec![test(index, SeccompCmpOp::MaskedEq(wide(mask)), equals)?]
        }
        Argument::NotNull { index } => {
            vec![SeccompCondition::new(index, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0)?]
        }
        Argument::Both(first, second) => [comparisons(first)?, comparisons(second)?].concat(),
    })
}

fn program(
    matches: Matches,
    on_match: SeccompAction,
    otherwise: SeccompAction,
) -> Result<Vec<Instruction>, BackendError> {
    let program: BpfProgram = SeccompFilter::new(matches, otherwise, on_match, TARGET)?.try_into()?;
    Ok(program.iter().map(|step| (step.code, step.jt, step.jf, step.k)).collect())
}

#[cfg(test)]
mod tests {
    use super::super::architecture::IS_AARCH64;
    use super::*;

    const X86_64: u32 = 0xC000_003E;
    const AARCH64: u32 = 0xC000_00B7;
    const I386: u32 = 0x4000_0003;
    const ARM: u32 = 0x4000_0028;
    const NATIVE: u32 = if IS_AARCH64 { AARCH64 } else { X86_64 };

    /// Interprets the few kinds of instruction that seccompiler emits. Every argument reads as `argument`.
    fn evaluate(program: &[Instruction], arch: u32, call: u32, argument: c_int) -> u32 {
        let (mut counter, mut register) = (0, 0);
        loop {
            let (code, if_true, if_false, operand) = program[counter];
            counter += 1;
            match code {
                0x20 => register = [call, arch].get(operand as usize / 4).copied().unwrap_or(argument as u32),
                0x54 => register &= operand,
                0x05 => counter += operand as usize,
                0x15 => counter += usize::from(if register == operand { if_true } else { if_false }),
                0x06 => return operand,
                _ => panic!("unexpected instruction {code:#x}"),
            }
        }
    }

    /// The errno that a child gets, by the kernel's rule for stacked filters.
    fn errno_for_child(filters: &Filters, call: u32, argument: c_int) -> Option<c_int> {
        let newest_first = filters.zygote.iter().chain(&filters.child).rev();
        let mut verdicts = newest_first.map(|program| evaluate(program, NATIVE, call, argument));
        let refusal = verdicts.find(|&verdict| verdict != libc::SECCOMP_RET_ALLOW);
        refusal.map(|verdict| (verdict ^ libc::SECCOMP_RET_ERRNO).cast_signed())
    }

    fn meets(argument: c_int, test: &Argument) -> bool {
        match *test {
            Argument::NoneOf { values, .. } => !values.contains(&argument),
            Argument::Masked { mask, equals, .. } => argument & mask == equals,
            Argument::NotNull { .. } => argument != 0,
            Argument::Both(first, second) => meets(argument, first) && meets(argument, second),
        }
    }

    fn errno_by_table(profile: Profile, call: u32, argument: c_int) -> Option<c_int> {
        let is_met = |test: &Argument| meets(argument, test);
        let refusal = |access: &Access| match *access {
            Access::Allow => None,
            Access::Refuse { errno } => Some(errno),
            Access::RefuseWhen { when, errno } | Access::ZygoteOnly { when, errno } => {
                (when.is_empty() || when.iter().any(is_met)).then_some(errno)
            }
        };
        let rules: Vec<_> =
            rules_for(profile).filter(|rule| rule.calls().any(|listed| listed == i64::from(call))).collect();
        if rules.is_empty() { Some(ENOSYS) } else { rules.iter().find_map(|rule| refusal(&rule.access)) }
    }

    #[test]
    fn the_compiled_filters_follow_the_table_for_every_call() {
        let shells = [(false, false), (false, true), (true, false), (true, true)]
            .map(|(may_signal, may_set_modes)| Profile::Shell { may_signal, may_set_modes });
        for profile in shells.into_iter().chain([
            Profile::Script,
            Profile::Flask,
            Profile::Notebook { is_drawing: true },
        ]) {
            let filters = compile(profile).unwrap();
            let x32_calls = (0..600).map(|call| call | 0x4000_0000);
            for call in (0..600).chain(x32_calls).chain([u32::MAX]) {
                for argument in [-1, 0, 1, 4, 1023] {
                    let expected = errno_by_table(profile, call, argument);
                    assert_eq!(
                        errno_for_child(&filters, call, argument),
                        expected,
                        "{profile:?}, call {call}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_call_of_another_architecture_kills() {
        let filters = compile(Profile::Script).unwrap();
        for arch in [X86_64, AARCH64, I386, ARM] {
            let is_killed = evaluate(&filters.zygote[0], arch, 0, 0) == libc::SECCOMP_RET_KILL_PROCESS;
            assert_eq!(is_killed, arch != NATIVE, "{arch:#x}");
        }
    }
}
