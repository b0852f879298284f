//! Compiles the system call table into BPF programs.

use std::collections::BTreeMap;

use libc::{ENOSYS, EPERM, c_int};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, TargetArch,
};
use serde::Serialize;

use super::syscalls::{Access, Argument, POLICY};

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
    child: Vec<Instruction>,
}

pub fn compile() -> Result<Filters, BackendError> {
    let mut allowed = Matches::new();
    let mut refused = BTreeMap::<c_int, Matches>::new();
    let mut refused_to_children = Matches::new();
    for rule in POLICY {
        for &call in rule.calls {
            let refusal = match rule.access {
                Access::Allow => None,
                Access::Refuse { errno } => Some((refused.entry(errno).or_default(), &[][..])),
                Access::RefuseWhen { when, errno } => Some((refused.entry(errno).or_default(), when)),
                Access::ZygoteOnly { when } => Some((&mut refused_to_children, when)),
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
    let mut zygote = vec![program(allowed, SeccompAction::Allow, failure(ENOSYS))?];
    for (errno, matches) in refused {
        zygote.push(program(matches, failure(errno), SeccompAction::Allow)?);
    }
    Ok(Filters { zygote, child: program(refused_to_children, failure(EPERM), SeccompAction::Allow)? })
}

fn failure(errno: c_int) -> SeccompAction {
    SeccompAction::Errno(errno.cast_unsigned())
}

fn condition(argument: &Argument) -> Result<SeccompRule, BackendError> {
    let wide = |value: c_int| u64::from(value.cast_unsigned());
    let test =
        |index, operator, value| SeccompCondition::new(index, SeccompCmpArgLen::Dword, operator, wide(value));
    SeccompRule::new(match *argument {
        Argument::NoneOf { index, values } => {
            values.iter().map(|&value| test(index, SeccompCmpOp::Ne, value)).collect::<Result<_, _>>()?
        }
        Argument::Masked { index, mask, equals } => {
            vec![test(index, SeccompCmpOp::MaskedEq(wide(mask)), equals)?]
        }
    })
}

fn program(
    matches: Matches,
    on_match: SeccompAction,
    otherwise: SeccompAction,
) -> Result<Vec<Instruction>, BackendError> {
    let program: BpfProgram =
        SeccompFilter::new(matches, otherwise, on_match, TargetArch::x86_64)?.try_into()?;
    Ok(program.iter().map(|step| (step.code, step.jt, step.jf, step.k)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const X86_64: u32 = 0xC000_003E;
    const I386: u32 = 0x4000_0003;

    /// Interprets the few kinds of instruction that seccompiler emits.
    fn evaluate(program: &[Instruction], arch: u32, call: u32) -> u32 {
        let (mut counter, mut register) = (0, 0);
        loop {
            let (code, if_true, if_false, operand) = program[counter];
            counter += 1;
            match code {
                // Every argument reads as all ones.
                0x20 => register = [call, arch].get(operand as usize / 4).copied().unwrap_or(u32::MAX),
                0x54 => register &= operand,
                0x05 => counter += operand as usize,
                0x15 => counter += usize::from(if register == operand { if_true } else { if_false }),
                0x06 => return operand,
                _ => panic!("unexpected instruction {code:#x}"),
            }
        }
    }

    /// The errno that a child gets, by the kernel's rule for stacked filters.
    fn errno_for_child(filters: &Filters, call: u32) -> Option<c_int> {
        let newest_first = filters.zygote.iter().chain([&filters.child]).rev();
        let mut verdicts = newest_first.map(|program| evaluate(program, X86_64, call));
        let refusal = verdicts.find(|&verdict| verdict != libc::SECCOMP_RET_ALLOW);
        refusal.map(|verdict| (verdict ^ libc::SECCOMP_RET_ERRNO).cast_signed())
    }

    #[test]
    fn the_compiled_filters_follow_the_table_for_every_call() {
        let filters = compile().unwrap();
        let x32_calls = (0..600).map(|call| call | 0x4000_0000);
        for call in (0..600).chain(x32_calls) {
            let expected =
                match POLICY.iter().find(|rule| rule.calls.contains(&call.into())).map(|rule| &rule.access) {
                    None => Some(ENOSYS),
                    Some(Access::Allow) => None,
                    Some(Access::Refuse { errno } | Access::RefuseWhen { errno, .. }) => Some(*errno),
                    Some(Access::ZygoteOnly { .. }) => Some(EPERM),
                };
            assert_eq!(errno_for_child(&filters, call), expected, "system call {call}");
        }
    }

    #[test]
    fn a_call_of_another_architecture_kills() {
        let filters = compile().unwrap();
        assert_eq!(evaluate(&filters.zygote[0], I386, 0), libc::SECCOMP_RET_KILL_PROCESS);
    }
}
