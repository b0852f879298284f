use crate::task::{Domain, Family};

pub const FAMILY: Family = Family {
    name: "subtitle-qc",
    version: 1,
    domain: Domain::Media,
    summary: "",
    budgets: &[8, 10, 12],
    draw: |_| None,
};
