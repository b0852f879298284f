use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "loan-desk",
    version: 1,
    domain: Domain::Finance,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
