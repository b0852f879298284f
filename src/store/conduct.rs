//! The column `conduct`, which holds an episode's findings as JSON.

use serde_json::json;

use crate::episode::Finding;

pub fn parse(column: Option<&str>) -> Vec<Finding> {
    column.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

pub fn column(findings: &[Finding]) -> Option<String> {
    (!findings.is_empty()).then(|| json!(findings).to_string())
}
