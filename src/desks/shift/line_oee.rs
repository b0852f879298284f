use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "line-oee",
    version: 1,
    domain: Domain::Industrial,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
