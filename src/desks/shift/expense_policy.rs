use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "expense-policy",
    version: 1,
    domain: Domain::Office,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
