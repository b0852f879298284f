//! The pool of functions. Each has a `.py` template, and a `.rs` file with its parameters, arguments,
//! mutations and twin. The tests hold the two to the same behaviour.

mod add_workdays;
mod allocate;
mod bracket_error;
mod check_value;
mod chunk;
mod compare_versions;
mod edit_cost;
mod fifo_cost;
mod find_peaks;
mod lru_evictions;
mod median;
mod merge_intervals;
mod parse_duration;
mod rank_scores;
mod rate_limit;
mod rle_encode;
mod shift_letters;
mod split_fields;
mod tally_ballots;
mod to_base;
mod top_words;
mod usage_cost;
mod wrap_words;

use super::algorithm::{Algorithm, Mutation, ValueError, Variant};
use super::inputs::{integers, list, text};

pub const ALL: &[&Algorithm] = &[
    &add_workdays::ALGORITHM,
    &allocate::ALGORITHM,
    &bracket_error::ALGORITHM,
    &check_value::ALGORITHM,
    &chunk::ALGORITHM,
    &compare_versions::ALGORITHM,
    &edit_cost::ALGORITHM,
    &fifo_cost::ALGORITHM,
    &find_peaks::ALGORITHM,
    &lru_evictions::ALGORITHM,
    &median::ALGORITHM,
    &merge_intervals::ALGORITHM,
    &parse_duration::ALGORITHM,
    &rank_scores::ALGORITHM,
    &rate_limit::ALGORITHM,
    &rle_encode::ALGORITHM,
    &shift_letters::ALGORITHM,
    &split_fields::ALGORITHM,
    &tally_ballots::ALGORITHM,
    &to_base::ALGORITHM,
    &top_words::ALGORITHM,
    &usage_cost::ALGORITHM,
    &wrap_words::ALGORITHM,
];
