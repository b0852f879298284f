use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "exact-count",
    version: 1,
    domain: Domain::Math,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
