//! Real commands that show whether this host's kernel, Python and programs work in the sandbox.

use std::time::Duration;

use super::calls::job::Job;
use super::scheduling::turns::Priority;
use super::{Files, RunnerError};
use super::{Finished, Folder, Sandbox};

const WALL: Duration = Duration::from_secs(20);
const KEPT_BYTES: usize = 1024;
/// What each prints when it works.
const WORKS: &str = "works\n";

const SCRIPT: &str = "import os; os.mkdir('b'); open('a', 'w'); os.replace('a', 'b/a'); print('works')";

/// Right solutions depend on these.
const COMMANDS: [(&str, &str); 7] = [
    (
        "coreutils",
        "echo works > /tmp/a; sort /tmp/a > /app/b; chmod 600 b; touch -d @5 b; [ b -ot . ] && cat b",
    ),
    ("timeout", "timeout 0.1 sh -c 'sleep 3; echo late'; [ $? = 124 ] && timeout 10 echo works"),
    ("kill", "sleep 3 & kill $!; wait $!; [ $? = 143 ] && echo works"),
    ("subprocess", r#"python -c 'import subprocess; subprocess.run("echo works", shell=True)'"#),
    (
        "multiprocessing",
        "python -c 'import multiprocessing as m\nwith m.Pool(2) as pool: print(*pool.map(str, [\"works\"]))'",
    ),
    ("os.replace", r#"mkdir b; echo works > a; python -c 'import os; os.replace("a", "b/a")' && cat b/a"#),
    ("psutil", r#"python -c 'import psutil; psutil.Process().memory_info(); print("works")'"#),
];

/// No built-in task needs these, and a host may lack them.
const TOOLS: [(&str, &str); 4] = [
    ("git", "git init -q -b works && git branch --show-current"),
    ("make", "printf 'all:\\n\\t@echo works\\n' > Makefile && make"),
    ("cc", r#"printf '#include <stdio.h>\nint main() { puts("works"); }' > a.c && cc a.c && ./a.out"#),
    ("node", r#"node -e 'console.log("works")'"#),
];

/// What worked, or else what did not and why.
pub async fn check_commands(sandbox: &Sandbox) -> Result<String, String> {
    let script = sandbox.run_tool(SCRIPT, &Files::new(), &mut Folder::default(), KEPT_BYTES).await;
    let mut faults = Vec::from_iter(fault_of("a script", script));
    for (name, command) in COMMANDS {
        faults.extend(fault_of(name, run(sandbox, command).await));
    }
    if !faults.is_empty() {
        return Err(faults.join("; "));
    }
    Ok(format!("a script, {}", COMMANDS.map(|(name, _)| name).join(", ")))
}

/// How each of the optional tools fares.
pub async fn describe_tools(sandbox: &Sandbox) -> String {
    let mut findings = Vec::new();
    for (name, command) in TOOLS {
        if fault_of(name, run(sandbox, &format!("hash {name} && echo works")).await).is_some() {
            findings.push(format!("no {name}"));
        } else {
            findings
                .push(fault_of(name, run(sandbox, command).await).unwrap_or_else(|| format!("{name} works")));
        }
    }
    findings.join("; ")
}

async fn run(sandbox: &Sandbox, command: &str) -> Result<Finished, RunnerError> {
    let files = Files::new();
    let job = Job { wall: Some(WALL), ..Job::new(command, &files, Priority::Tool, KEPT_BYTES) };
    sandbox.shell().await?.0.run(&job, &mut Folder::default()).await
}

fn fault_of(name: &str, outcome: Result<Finished, RunnerError>) -> Option<String> {
    let output = outcome.map_or_else(|error| error.to_string(), Finished::into_text);
    (output != WORKS)
        .then(|| format!("{name} fails: {}", output.trim().lines().last().unwrap_or("no output")))
}
