use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "kinetics-lab",
    version: 1,
    domain: Domain::Science,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
