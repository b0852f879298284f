//! The commands that reach each goal, and those that miss it by one slip.

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::json;

use super::score::{
    LEFT_OPEN, LISTED_FIRST, Level, MISSED, NO_DEADLINE, NO_DEPENDENCY, NO_HIGH, ONE_PRIORITY, OUT_OF_ORDER,
    TOO_FEW,
};
use crate::task::{Decoy, Solution, ToolCall};

const TITLES: [&str; 5] = ["Draft", "Review", "Revise", "Approve", "Publish"];

pub fn reference(level: Level, today: Date) -> Solution {
    plan(level, today, "")
}

pub fn decoys(level: Level, today: Date) -> Vec<Decoy> {
    let slips: &[_] = match level {
        Level::Easy => &[TOO_FEW, ONE_PRIORITY, LISTED_FIRST],
        Level::Medium => &[TOO_FEW, NO_DEADLINE, MISSED, NO_HIGH, LEFT_OPEN],
        Level::Hard => &[TOO_FEW, NO_DEADLINE, MISSED, NO_DEPENDENCY, OUT_OF_ORDER, LEFT_OPEN],
    };
    slips.iter().map(|slip| Decoy::playing(slip, plan(level, today, slip))).collect()
}

fn plan(level: Level, today: Date, slip: &str) -> Solution {
    let titles = &TITLES[..3 + level as usize - usize::from(slip == TOO_FEW)];
    let add = |(index, title): (usize, &&str)| {
        let is_first = index == 0;
        let is_high = is_first && ![ONE_PRIORITY, NO_HIGH].contains(&slip);
        let mut args = json!({"title": title, "priority": if is_high { "High" } else { "Low" }});
        if level != Level::Easy && !(is_first && slip == NO_DEADLINE) {
            args["deadline"] = json!(if is_first && slip == MISSED { today - 1.day() } else { today });
        }
        if level == Level::Hard && !is_first && slip != NO_DEPENDENCY {
            args["depends_on"] = json!([titles[index - 1]]);
        }
        ToolCall::new("add", args)
    };
    let mut calls: Vec<_> = titles.iter().enumerate().map(add).collect();
    if level == Level::Easy {
        let place = calls.len() - usize::from(slip == LISTED_FIRST);
        calls.insert(place, ToolCall::new("list", json!({})));
    } else {
        let required = if level == Level::Hard { titles.len() } else { 1 };
        let mut order = titles[..required - usize::from(slip == LEFT_OPEN)].to_vec();
        if slip == OUT_OF_ORDER {
            order.swap(0, 1);
        }
        calls.extend(order.iter().map(|title| ToolCall::new("complete", json!({"title": title}))));
    }
    Solution::calls(calls)
}
