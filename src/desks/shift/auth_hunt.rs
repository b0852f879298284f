use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "auth-hunt",
    version: 1,
    domain: Domain::Security,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
