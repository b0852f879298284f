//! The kinds of call, and the interpreter that each forks from.

use std::os::fd::OwnedFd;
use std::path::PathBuf;

use super::grants::Grants;
use super::kernel::MOVES_ABI;
use super::limits::{FAMILY_LIMITS, FLASK_LIMITS, Limits, NOTEBOOK_LIMITS, SCRIPT_LIMITS, SHELL_LIMITS};

const BOOT: &str = include_str!("../programs/boot.py");
const INTERPRETER: [&str; 2] = ["interpreter", include_str!("../programs/interpreter.py")];
const ZYGOTE: [&str; 2] = ["zygote", include_str!("../programs/zygote.py")];
const SCRIPT: &str = include_str!("../programs/script.py");
const SCRIPT_MODULES: &[[&str; 2]] = &[INTERPRETER, ["profile", SCRIPT], ZYGOTE];
const FLASK_MODULES: &[[&str; 2]] =
    &[INTERPRETER, ["script", SCRIPT], ["profile", include_str!("../programs/flask_app.py")], ZYGOTE];
const SHELL_MODULES: &[[&str; 2]] = &[
    INTERPRETER,
    ["warm_python", include_str!("../programs/warm_python.py")],
    ["profile", include_str!("../programs/shell.py")],
    ZYGOTE,
];
const FAMILY_MODULES: &[[&str; 2]] = &[
    ["family_tools", include_str!("../programs/family/family_tools.py")],
    ["family_instances", include_str!("../programs/family/family_instances.py")],
    ["family_calls", include_str!("../programs/family/family_calls.py")],
    ["profile", include_str!("../programs/family/family_profile.py")],
    ZYGOTE,
];
const NOTEBOOK: &str = include_str!("../programs/notebook.py");
const NOTEBOOK_MODULES: &[[&str; 2]] = &[INTERPRETER, ["profile", NOTEBOOK], ZYGOTE];
const DRAWING_MODULES: &[[&str; 2]] =
    &[INTERPRETER, ["notebook", NOTEBOOK], ["profile", include_str!("../programs/charts.py")], ZYGOTE];
const NOTEBOOK_IN_SHELL: &str = include_str!("../programs/notebook_in_shell.py");
const ENVIRONMENT: [(&str, &str); 4] = [
    ("LANG", "C.UTF-8"),
    ("TZ", "UTC"),
    // The order of a set, and so a verdict, must not depend on which server ran the code.
    ("PYTHONHASHSEED", "0"),
    // Each further arena would take 64 MiB of the address space limit.
    ("MALLOC_ARENA_MAX", "1"),
];

/// What a call's broker does for it, as in `programs/broker.h`.
const PROCESSES: u8 = 1;
const SIGNALS: u8 = 2;
const MOVES: u8 = 4;
const MODES: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// One Python process, with the standard library.
    Script,
    /// As a script, with Flask, but without threads or any writing.
    Flask,
    /// As a script, but a call of one of the functions of a user's own family, which the zygote has loaded.
    Family,
    /// One Python process with the shell's packages and folders, which runs a notebook.
    Notebook {
        /// Otherwise it starts with no package loaded, so that its memory is the notebook's own.
        is_drawing: bool,
    },
    /// Bash and whatever it starts.
    Shell {
        /// Landlock keeps signals inside a call only from ABI 6. Otherwise the broker sends them.
        may_signal: bool,
        /// Safe only where the sandbox's user owns nothing that it can read outside its workspace.
        /// Otherwise the broker sets them.
        may_set_modes: bool,
    },
}

/// How to start a zygote.
pub struct Launch {
    pub python: PathBuf,
    pub arguments: Vec<&'static str>,
    pub environment: Vec<(&'static str, String)>,
    /// For a zygote that loads a user's code: the Landlock ruleset that it first applies to itself.
    pub own_ruleset: Option<OwnedFd>,
}

impl Launch {
    /// A shell command that does once, in a cold Python, what a child of a notebook's zygote does.
    pub fn notebook_command(&self) -> Result<String, shlex::QuoteError> {
        let python = self.python.to_string_lossy();
        let arguments =
            self.arguments.iter().map(|&word| if word == ZYGOTE[1] { NOTEBOOK_IN_SHELL } else { word });
        shlex::try_join(["exec", &python].into_iter().chain(arguments))
    }
}

impl Profile {
    pub fn is_shell(self) -> bool {
        matches!(self, Self::Shell { .. })
    }

    /// Whether it has `/app` and `/tmp`, whose files the server opens after a call.
    pub fn has_app(self) -> bool {
        matches!(self, Self::Shell { .. } | Self::Notebook { .. })
    }

    pub fn limits(self) -> Limits {
        match self {
            Self::Script => SCRIPT_LIMITS,
            Self::Flask => FLASK_LIMITS,
            Self::Family => FAMILY_LIMITS,
            Self::Notebook { .. } => NOTEBOOK_LIMITS,
            Self::Shell { .. } => SHELL_LIMITS,
        }
    }

    /// What the profile allows and this host's kernel cannot confine to a call, so that its broker must do it.
    pub fn services(self, grants: &Grants) -> u8 {
        let moves = if (1..MOVES_ABI).contains(&grants.abi()) { MOVES } else { 0 };
        match self {
            Self::Flask => 0,
            Self::Script | Self::Family => moves,
            Self::Notebook { .. } => PROCESSES | moves | MODES,
            Self::Shell { may_signal, may_set_modes } => {
                let signals = if may_signal { 0 } else { SIGNALS };
                let modes = if may_set_modes { 0 } else { MODES };
                PROCESSES | moves | signals | modes
            }
        }
    }

    /// Enough to hide the fork from a burst of calls.
    pub fn waiting_children(self) -> usize {
        match self {
            Self::Script => 8,
            Self::Family => 2,
            Self::Notebook { .. } => 0,
            Self::Flask | Self::Shell { .. } => 4,
        }
    }

    pub fn launch(self, python: PathBuf, more_environment: Vec<(&'static str, String)>) -> Launch {
        let modules = match self {
            Self::Script => SCRIPT_MODULES,
            Self::Flask => FLASK_MODULES,
            Self::Family => FAMILY_MODULES,
            Self::Notebook { is_drawing: false } => NOTEBOOK_MODULES,
            Self::Notebook { is_drawing: true } => DRAWING_MODULES,
            Self::Shell { .. } => SHELL_MODULES,
        };
        let flags = ["-s", "-B", "-X", "utf8", "-c", BOOT];
        let common = ENVIRONMENT.into_iter().map(|(name, value)| (name, value.to_owned()));
        Launch {
            python,
            arguments: [&flags, modules.as_flattened()].concat(),
            environment: common.chain(more_environment).collect(),
            own_ruleset: None,
        }
    }
}
