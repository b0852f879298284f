//! The chance of drawing certain letters from a bag, without replacement.

use std::collections::BTreeMap;
use std::iter::repeat_n;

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
    let draws = stream.range(2..=4);
    let wanted = stream.sample(&tiles, draws);
    let (is_ordered, orders) = (stream.chance(0.5), orderings(&wanted));
    let chance = |shrinks| sequence_chance(&bag, &wanted, shrinks) * if is_ordered { 1 } else { orders };
    let answer = chance(Shrinks::Both);
    if orders == 1 || answer < MIN_CHANCE {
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
         replacement.\nWhat is the probability that the letters drawn are {}, {}?\nGive it as a number from 0 \
         to 1, rounded to six decimal places with ties to even.",
        Vec::from_iter(contents).join(", "),
        Vec::from_iter(wanted.iter().map(char::to_string)).join(", "),
        if is_ordered { "in that order" } else { "in any order" },
    );

    let mut mistakes = vec![
        ("drew with replacement", chance(Shrinks::Neither)),
        ("kept the bag's total the same between draws", chance(Shrinks::Count)),
        ("answered in percent", answer * 100),
        if is_ordered {
            ("allowed any order", answer * orders)
        } else {
            ("counted one order only", answer / orders)
        },
    ];
    // A letter's own count matters only when it is drawn again.
    if chance(Shrinks::Total) != answer {
        mistakes.push(("kept a letter's count the same between draws", chance(Shrinks::Total)));
    }
    Some(Question { chain, text, answer, mistakes })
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
