//! Who may use a run. Its episodes decide its weights, so whoever can add to it can steer its training.

use super::error::Refusal;
use super::{Role, Service};
use crate::interface::Invalid;
use crate::store::{ARENA_CHECK_RUN, EVERY_RUN, PLAYGROUND_RUN, SCRIPTED_RUN};

/// Everyone's tools use these names, so nobody owns them. A blank name is no run.
const OPEN_RUNS: [&str; 4] = ["", PLAYGROUND_RUN, SCRIPTED_RUN, ARENA_CHECK_RUN];

/// For a run's figures and weights.
pub fn check_may_read_run(service: &Service, role: Role, run: &str) -> Result<(), Refusal> {
    match role {
        Role::Owner => Ok(()),
        Role::Guest if OPEN_RUNS.contains(&run) => Ok(()),
        // A replica does not know whose the hub's runs are.
        Role::Guest if service.hub.is_some() => Err(Refusal::ReplicasRun),
        Role::Guest if !service.log.is_owners_run(run) => Ok(()),
        Role::Guest => Err(Refusal::OwnersRun),
        Role::Spectator => Err(Refusal::NoToken),
    }
}

/// For a reset. It starts the run if nobody has.
pub fn join_run(service: &Service, role: Role, run: &str) -> Result<(), Refusal> {
    if run == EVERY_RUN {
        let cause = "* stands for all runs in a filter, so give the run another name";
        return Err(Invalid::new("value_error", Some("run"), cause, run.into()).into());
    }
    if !OPEN_RUNS.contains(&run) && (role.is_owner() || service.hub.is_none()) {
        service.log.start_run(run, role.is_owner());
    }
    check_may_read_run(service, role, run)
}
