//! The chance of drawing certain letters from a bag, without replacement.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use super::answer::{needs_rounding, rounding_mistakes};
use super::chain::Chain;
use super::question::{Fraction, Question};
use crate::task::Stream;

/// Capitals, so that none is taken for a defined letter.
const MARKS: [char; 12] = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H', 'K', 'L', 'M', 'N'];
/// Any less, and six places would hold too few digits to tell methods apart.
const MIN_CHANCE: Fraction = Fraction::new_raw(1, 1000);

/// How many tiles bear each mark.
pub type Bag = BTreeMap<char, i64>;

/// What falls by one when a tile is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shrinks {
    Both,
    Total,
    Count,
    Neither,
}

pub fn letters(stream: &mut Stream) -> Option<Question> {
    let mark_count = stream.range(2..=4);
    let marks = stream.sample(&MARKS, mark_count);
    let bag: Bag = marks.iter().map(|&mark| (mark, stream.range(2..=20))).collect();
    let tiles = Vec::from_iter(bag.iter().flat_map(|(&mark, &count)| repeat_n(mark, count as usize)));
    let draws = stream.range(3..=4);
    let wanted = stream.sample(&tiles, draws);
    let (is_ordered, orders) = (stream.chance(0.5), orderings(&wanted));
    let chance = |shrinks| sequence_chance(&bag, &wanted, shrinks) * if is_ordered { 1 } else { orders };
    let answer = chance(Shrinks::Both);
    // A letter's own count matters only when it is drawn again.
    let has_repeat = orders < factorial(draws);
    if orders == 1 || !has_repeat || answer < MIN_CHANCE || !needs_rounding(answer) {
        return None;
    }

    let hidden_mark = stream.pick(&marks);
    let chain = Chain::ending_in(stream, bag[&hidden_mark]);
    let contents = bag.iter().map(|(&mark, count)| {
        let count = if mark == hidden_mark { chain.last.name.into() } else { count.to_string() };
        format!("{count} marked {mark}")
    });
    let text = format!(
        "A bag holds only these tiles: {}. {draws} tiles are drawn at random, one by one, without \
         replacement.\nWhat is the probability that the letters drawn are {}, {}?\nGive it as a number from \
         0 to 1, rounded to six decimal places.",
        Vec::from_iter(contents).join(", "),
        Vec::from_iter(wanted.iter().map(char::to_string)).join(", "),
        if is_ordered { "in that order" } else { "in any order" },
    );

    let mut mistakes = vec![
        ("drew with replacement", chance(Shrinks::Neither)),
        ("kept the bag's total the same between draws", chance(Shrinks::Count)),
        ("kept a letter's count the same between draws", chance(Shrinks::Total)),
        ("answered in percent", answer * 100),
        if is_ordered {
            ("allowed any order", answer * orders)
        } else {
            ("counted one order only", answer / orders)
        },
    ];
    mistakes.extend(rounding_mistakes(answer));
    if !is_ordered {
        mistakes.push(("told tiles of one letter apart in the orders", answer / orders * factorial(draws)));
    }
    let calculation = calculation(&bag, &wanted, is_ordered);
    Some(Question { chain, text, calculation, answer, mistakes })
}

/// Counts the hands that suit among all hands, and then, if the order is fixed, the share of one order.
fn calculation(bag: &Bag, wanted: &[char], is_ordered: bool) -> String {
    let (mut choices, mut repeats) = (Vec::new(), String::new());
    for (mark, count) in bag {
        let copies = wanted.iter().filter(|&drawn| drawn == mark).count();
        if copies > 0 {
            choices.push(format!("comb({count}, {copies})"));
            repeats += &format!("*factorial({copies})");
        }
    }
    let (tiles, draws) = (Vec::from_iter(bag.values().map(i64::to_string)).join(" + "), wanted.len());
    let one_order = if is_ordered { format!("{repeats}/factorial({draws})") } else { String::new() };
    format!("round({}/comb({tiles}, {draws}){one_order}, 6)", choices.join("*"))
}

fn factorial(number: usize) -> i64 {
    (1..=number as i64).product()
}

/// The chance of drawing `wanted` in just that order.
pub fn sequence_chance(bag: &Bag, wanted: &[char], shrinks: Shrinks) -> Fraction {
    let total: i64 = bag.values().sum();
    let draw_chance = |(index, mark)| {
        let count_fall = i64::from(matches!(shrinks, Shrinks::Both | Shrinks::Count));
        let total_fall = i64::from(matches!(shrinks, Shrinks::Both | Shrinks::Total));
        Fraction::new(
            bag[mark] - count_fall * earlier_copies(wanted, index),
            total - total_fall * index as i64,
        )
    };
    wanted.iter().enumerate().map(draw_chance).product()
}

/// In how many distinct orders `marks` can be written.
pub fn orderings(marks: &[char]) -> i64 {
    (0..marks.len()).fold(1, |orders, index| orders * (index as i64 + 1) / (earlier_copies(marks, index) + 1))
}

fn earlier_copies(marks: &[char], index: usize) -> i64 {
    marks[..index].iter().filter(|&&mark| mark == marks[index]).count() as i64
}
