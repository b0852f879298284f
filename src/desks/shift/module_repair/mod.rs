use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "module-repair",
    version: 1,
    domain: Domain::Software,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
