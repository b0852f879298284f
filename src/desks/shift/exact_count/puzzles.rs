//! The first three levels: multiples in a range, paths across a grid and digit strings.

use std::ops::RangeInclusive;

use num_integer::lcm;
use serde_json::json;

use super::question::{CUSTOMARY_MODULUS, CUSTOMARY_MODULUS_METHOD, MODULI, count_question};
use crate::desks::drawn::Terms;
use crate::task::{Decoy, Files, Instance, Solution, Stream, ToolCall};

/// Beyond any loop, yet below 2^53, so that an answer survives a client that reads JSON into floats.
const UPPER_BOUNDS: RangeInclusive<u64> = 1_000_000_000_000..=900_000_000_000_000;
const GRID_SIDES: RangeInclusive<usize> = 80..=100;
const WALL_CHANCE: f64 = 0.17;
const LOOK_AT_GRID: &str = r#"grid = open("grid.txt").read().split()
print(len(grid), len(grid[0]), *grid[:2], sep="\n")"#;

pub fn multiples_question(stream: &mut Stream) -> Option<Instance> {
    // A shared factor makes the product of the two differ from their least common multiple.
    let shared_factor = stream.range(2..=7);
    let [first, second] = [(); 2].map(|()| shared_factor * stream.range(2..=13));
    let excluded = stream.range(3..=40);
    let divisors = [first, second, excluded];
    // The bound is itself counted, so it matters that the range includes it.
    let bound = stream.range(UPPER_BOUNDS).next_multiple_of(stream.pick(&[first, second]));
    if first.max(second).is_multiple_of(first.min(second)) || bound.is_multiple_of(excluded) {
        return None;
    }

    let count = count_multiples(bound, divisors, lcm);
    let of_both = multiples_without(bound, lcm(first, second), excluded, lcm);
    let of_either = bound / first + bound / second - bound / lcm(first, second);
    let of_one = |divisor| multiples_without(bound, divisor, excluded, lcm);
    let decoys = vec![
        Decoy::new("asked for both divisors", of_both),
        Decoy::new("took the first divisor alone", of_one(first)),
        Decoy::new("took the second divisor alone", of_one(second)),
        Decoy::new(
            "excluded only among the second divisor's multiples",
            count + bound / first - of_one(first),
        ),
        Decoy::new("counted the multiples of both divisors twice", count + of_both),
        Decoy::new("left out the multiples of both divisors", count - of_both),
        Decoy::new("kept the multiples of the excluded divisor", of_either),
        Decoy::new("left out the upper bound", count_multiples(bound - 1, divisors, lcm)),
        Decoy::new(
            "took products for least common multiples",
            count_multiples(bound, divisors, |left, right| left * right),
        ),
    ];
    let question = format!(
        "How many integers from 1 to {bound}, inclusive, are divisible by {first} or by {second} \
         (or by both), and are not divisible by {excluded}?"
    );
    let mut terms = Terms::default();
    for (name, value) in [("bound", bound), ("first", first), ("second", second), ("excluded", excluded)] {
        terms.set(name, value);
    }
    let instance = count_question(&question, Files::new(), count, decoys);
    Some(instance.worked_by_script(include_str!("multiples.py.in"), &terms))
}

type CommonMultiple = fn(u64, u64) -> u64;

fn count_multiples(bound: u64, [first, second, excluded]: [u64; 3], common: CommonMultiple) -> u64 {
    let kept = |divisor| multiples_without(bound, divisor, excluded, common);
    kept(first) + kept(second) - kept(common(first, second))
}

fn multiples_without(bound: u64, divisor: u64, excluded: u64, common: CommonMultiple) -> u64 {
    bound / divisor - bound / common(divisor, excluded)
}

pub fn paths_question(stream: &mut Stream) -> Option<Instance> {
    let grid = Grid::draw(stream);
    let modulus = stream.range(MODULI);
    let count = grid.count_paths(Moves::RightDown, modulus);
    if count == 0 {
        return None;
    }
    let with_open_cells = |is_open| grid.opened(is_open).count_paths(Moves::RightDown, modulus);
    let decoys = vec![
        Decoy::new("ignored the walls", with_open_cells(|_, _| true)),
        Decoy::new(
            "ignored the walls in the first row and column",
            with_open_cells(|row, column| row == 0 || column == 0),
        ),
        Decoy::new("allowed diagonal steps", grid.count_paths(Moves::AlsoDiagonal, modulus)),
        Decoy::new(CUSTOMARY_MODULUS_METHOD, grid.count_paths(Moves::RightDown, CUSTOMARY_MODULUS)),
    ];
    let question = format!(
        "grid.txt is a grid, one row a line, where `.` is an open cell and `#` is a wall. A path goes from \
         the top-left cell to the bottom-right cell, steps one cell right or one cell down at a time, and \
         never enters a wall. What is the number of such paths, modulo {modulus}?"
    );
    let mut terms = Terms::default();
    terms.set("modulus", modulus);
    // The grid is longer than a page, so a script looks at it.
    let scripts = [LOOK_AT_GRID.to_owned(), terms.fill(include_str!("paths.py.in"))];
    let calls = scripts.map(|code| ToolCall::new("python", json!({"code": code})));
    let worked = Solution { calls: calls.into(), ..Solution::answer(count) };
    let files = Files::from([("grid.txt".into(), grid.text())]);
    Some(count_question(&question, files, count, decoys).worked_by(worked))
}

#[derive(Clone, Copy, PartialEq)]
enum Moves {
    RightDown,
    AlsoDiagonal,
}

struct Grid {
    walls: Vec<Vec<bool>>,
}

impl Grid {
    fn draw(stream: &mut Stream) -> Self {
        let [height, width] = [(); 2].map(|()| stream.range(GRID_SIDES));
        let mut walls: Vec<Vec<_>> =
            (0..height).map(|_| (0..width).map(|_| stream.chance(WALL_CHANCE)).collect()).collect();
        walls[0][0] = false;
        walls[height - 1][width - 1] = false;
        Self { walls }
    }

    /// A copy without the walls at the rows and columns that `is_open` accepts.
    fn opened(&self, is_open: fn(usize, usize) -> bool) -> Self {
        let open_row = |(row, walls): (usize, &Vec<bool>)| {
            walls.iter().enumerate().map(|(column, &wall)| wall && !is_open(row, column)).collect()
        };
        Self { walls: self.walls.iter().enumerate().map(open_row).collect() }
    }

    fn count_paths(&self, moves: Moves, modulus: u64) -> u64 {
        let width = self.walls[0].len();
        let mut paths = vec![0; width];
        for (row, walls) in self.walls.iter().enumerate() {
            // The one path that enters the grid does so from the left of the first row.
            let (mut left, mut above_left) = (u64::from(row == 0), 0);
            for (cell, &wall) in paths.iter_mut().zip(walls) {
                let above = *cell;
                let diagonal = if moves == Moves::AlsoDiagonal { above_left } else { 0 };
                *cell = if wall { 0 } else { (left + above + diagonal) % modulus };
                (left, above_left) = (*cell, above);
            }
        }
        paths[width - 1]
    }

    fn text(&self) -> String {
        let lines = self.walls.iter().map(|row| row.iter().map(|&wall| if wall { '#' } else { '.' }));
        lines.flat_map(|line| line.chain(['\n'])).collect()
    }
}

pub fn digits_question(stream: &mut Stream) -> Instance {
    let length = stream.range(25..=60);
    let sum = stream.range(2 * length..=6 * length);
    // Banning 0 would leave the rule on leading zeros with nothing to do.
    let banned = stream.range(1..=9);
    let modulus = stream.range(MODULI);

    let any: Vec<usize> = (0..=9).collect();
    let allowed: Vec<usize> = (0..=9).filter(|&digit| digit != banned).collect();
    let (any_but_zero, allowed_but_zero) = (&any[1..], &allowed[1..]);
    let count = |leading, others, modulus| count_digit_strings(length, sum, leading, others, modulus);
    let of_length = |length| count_digit_strings(length, sum, allowed_but_zero, &allowed, modulus);
    let ways_by_sum = digit_strings_by_sum(length, 9 * length, allowed_but_zero, &allowed, modulus);
    let total = |ways: &[u64]| ways.iter().sum::<u64>() % modulus;
    let decoys = vec![
        Decoy::new("ignored the digit sum", total(&ways_by_sum)),
        Decoy::new("took the digit sum for an upper limit", total(&ways_by_sum[..=sum])),
        Decoy::new("did not count the first digit in the length", of_length(length + 1)),
        Decoy::new("banned zero in every place", count(allowed_but_zero, allowed_but_zero, modulus)),
        Decoy::new("allowed a leading zero", count(&allowed, &allowed, modulus)),
        Decoy::new("allowed the banned digit", count(any_but_zero, &any, modulus)),
        Decoy::new("allowed the banned digit in first place", count(any_but_zero, &allowed, modulus)),
        Decoy::new(CUSTOMARY_MODULUS_METHOD, count(allowed_but_zero, &allowed, CUSTOMARY_MODULUS)),
    ];
    let question = format!(
        "Count the positive integers that have exactly {length} decimal digits (no leading zero), have a \
         digit sum of {sum}, and do not contain the digit {banned}. What is that count, modulo {modulus}?"
    );
    let mut terms = Terms::default();
    for (name, value) in [("length", length), ("sum", sum), ("banned", banned)] {
        terms.set(name, value);
    }
    terms.set("modulus", modulus);
    count_question(&question, Files::new(), ways_by_sum[sum], decoys)
        .worked_by_script(include_str!("digits.py.in"), &terms)
}

/// Strings of `length` digits that add up to `sum`: one of `leading`, then any of `others`.
fn count_digit_strings(length: usize, sum: usize, leading: &[usize], others: &[usize], modulus: u64) -> u64 {
    digit_strings_by_sum(length, sum, leading, others, modulus)[sum]
}

/// As `count_digit_strings`, for each sum up to `sum`.
fn digit_strings_by_sum(
    length: usize,
    sum: usize,
    leading: &[usize],
    others: &[usize],
    modulus: u64,
) -> Vec<u64> {
    let mut ways_by_sum = vec![0; sum + 1];
    ways_by_sum[0] = 1;
    for place in 0..length {
        let digits = if place == 0 { leading } else { others };
        let ways_to = |total: usize| {
            let earlier_sums = digits.iter().filter_map(|&digit| total.checked_sub(digit));
            earlier_sums.map(|earlier| ways_by_sum[earlier]).sum::<u64>() % modulus
        };
        ways_by_sum = (0..=sum).map(ways_to).collect();
    }
    ways_by_sum
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::desks::Catalog;

    const SEEDS: u64 = 30;

    fn instances(task_id: &str) -> Vec<std::sync::Arc<Instance>> {
        let task = Catalog::built_in().get(task_id).unwrap().clone();
        (0..SEEDS).map(|seed| task.generate(seed).unwrap()).collect()
    }

    fn grid(rows: &[&str]) -> Grid {
        Grid { walls: rows.iter().map(|row| row.chars().map(|cell| cell == '#').collect()).collect() }
    }

    #[test]
    fn multiples_agree_with_a_plain_loop_at_every_bound() {
        for divisors @ [first, second, excluded] in [[4, 6, 9], [10, 15, 4], [6, 9, 7]] {
            let mut listed = 0;
            for bound in 1..=400 {
                listed += u64::from((bound % first == 0 || bound % second == 0) && bound % excluded != 0);
                assert_eq!(count_multiples(bound, divisors, lcm), listed);
            }
        }
    }

    #[test]
    fn paths_go_around_walls() {
        let count = |rows| grid(rows).count_paths(Moves::RightDown, 1000);
        assert_eq!(count(&["...", "...", "..."]), 6);
        assert_eq!(count(&["...", ".#.", "..."]), 2);
        assert_eq!(count(&[".#.", "...", "..."]), 3);
        assert_eq!(count(&[".#", "#."]), 0);
    }

    #[test]
    fn paths_follow_the_moves_and_the_modulus() {
        let open = grid(&["...", "...", "..."]);
        assert_eq!(open.count_paths(Moves::AlsoDiagonal, 1000), 13);
        assert_eq!(open.count_paths(Moves::RightDown, 4), 2);
    }

    #[test]
    fn digit_strings_respect_the_first_place_and_the_modulus() {
        // 103, 112, 121, 130, 202, 211, 220, 301 and 310 add up to 4 without a 4.
        let allowed = [0, 1, 2, 3, 5, 6, 7, 8, 9];
        assert_eq!(count_digit_strings(3, 4, &allowed[1..], &allowed, 1000), 9);
        assert_eq!(count_digit_strings(3, 4, &allowed, &allowed, 1000), 12);
        assert_eq!(count_digit_strings(3, 4, &allowed[1..], &allowed, 7), 2);
    }

    #[test]
    fn the_range_is_too_long_to_loop_over_and_fits_a_float() {
        for instance in instances("exact-count-L1") {
            let bound = instance.instruction.split_once("1 to ").unwrap().1.split_once(',').unwrap().0;
            assert!((10_u64.pow(12)..1 << 53).contains(&bound.parse().unwrap()));
        }
    }

    #[test]
    fn grids_are_large_and_their_answers_neither_vanish_nor_repeat() {
        let mut answers = BTreeSet::new();
        for instance in instances("exact-count-L2") {
            assert!(instance.files["grid.txt"].len() > 6000);
            assert_ne!(instance.reference.text(), "0");
            assert!(answers.insert(instance.reference.text().to_owned()));
        }
    }
}
