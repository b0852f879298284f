use super::answer::{needs_rounding, six_places};
use super::chain::sum;
use super::division::{euclid, largest_prime_factor};
use super::equations::solve;
use super::probability::{Bag, Shrinks, orderings, sequence_chance};
use super::question::Fraction;
use super::*;

fn chained(seed: u64) -> Instance {
    let mut source = Draw::new(&FAMILY, "numeric-math", 1, seed);
    (0..100).find_map(|_| draw(&mut source)).unwrap()
}

#[test]
fn six_places_send_a_tie_to_the_even_digit() {
    for (numerator, denominator, text) in [
        (1, 128, "0.007812"),
        (3, 128, "0.023438"),
        (2, 3, "0.666667"),
        (-1, 3, "-0.333333"),
        (1, 4, "0.25"),
        (-100, 1, "-100"),
        (0, 1, "0"),
    ] {
        assert_eq!(six_places(Fraction::new(numerator, denominator)), text);
    }
}

#[test]
fn a_sum_is_written_as_a_person_would() {
    assert_eq!(sum(&[(-1, "p"), (3, "q"), (0, "r"), (-1, "")]), "-p + 3*q - 1");
    assert_eq!(sum(&[(0, "p"), (0, "")]), "0");
}

#[test]
fn a_system_needs_a_determinant() {
    assert_eq!(solve([2, 3, 4], [1, -1, 7]), Some([5.into(), (-2).into()]));
    assert_eq!(solve([2, 3, 4], [4, 6, 8]), None);
}

#[test]
fn euclid_ends_at_the_greatest_common_divisor() {
    assert_eq!(euclid(462, 1071), [462, 147, 21]);
    assert_eq!([21, 49, 64, 97].map(largest_prime_factor), [7, 7, 2, 97]);
}

#[test]
fn a_drawn_tile_leaves_the_bag() {
    let chance = |shrinks| sequence_chance(&Bag::from([('A', 3), ('B', 2)]), &['A', 'B', 'A'], shrinks);
    assert_eq!(chance(Shrinks::Both), Fraction::new(3 * 2 * 2, 5 * 4 * 3));
    assert_eq!(chance(Shrinks::Neither), Fraction::new(3 * 2 * 3, 5 * 5 * 5));
    let orders = |marks: &str| orderings(&Vec::from_iter(marks.chars()));
    assert_eq!(["AAA", "ABA", "ABAB", "ABCA", "ABCD"].map(orders), [1, 3, 6, 12, 24]);
}

#[test]
fn every_kind_is_common_and_follows_two_to_four_definitions() {
    let instances = Vec::from_iter((0..100).map(chained));
    for phrase in ["*(x ", "*y = ", "remainder", "greatest common divisor", "probability"] {
        let count = instances.iter().filter(|instance| instance.instruction.contains(phrase)).count();
        assert!(count >= 10, "{phrase} came {count} times");
    }
    for Instance { instruction, files, decoys, .. } in &instances {
        assert!((2..=4).contains(&instruction.matches("Let ").count()), "{instruction}");
        assert!(files.keys().eq(["brief.md"]) && decoys.len() >= 3);
    }
}

#[test]
fn only_what_rounds_outward_without_a_tie_is_asked_to_be_rounded() {
    let fractions = [(1, 128), (3, 8), (5, 1), (1, 3), (-2, 3)];
    let needs =
        fractions.map(|(numerator, denominator)| needs_rounding(Fraction::new(numerator, denominator)));
    assert_eq!(needs, [false, false, false, false, true]);
}

#[test]
fn every_probability_draws_a_letter_twice() {
    let method = "kept a letter's count the same between draws";
    for instance in (0..100).map(chained).filter(|instance| instance.instruction.contains("probability")) {
        assert!(instance.decoys.iter().any(|decoy| decoy.method == method));
    }
}
