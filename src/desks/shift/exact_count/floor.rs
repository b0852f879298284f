//! A warehouse's floor plan, with the constants of every rule.

use super::question::MODULI;
use super::rules::Policy;
use crate::task::Stream;

pub const ZONES: usize = 4;
pub const MAX_TOLL_MODULUS: usize = 4;
/// The corners where routes start and end are kept clear this far, or a few marks could cut off every route.
const CLEAR_CORNER: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Plain,
    Wall,
    Belt,
    Turntable,
    Key,
    Door,
    Ramp,
    Wet,
    Crane,
    Checkpoint,
    Zone(usize),
}

/// Numbered from 0 at the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
}

pub struct Floor {
    pub marks: Vec<Vec<Mark>>,
    /// With the numbers that their table shows.
    pub closures: Vec<Cell>,
    pub tolls: [usize; ZONES],
    pub toll_modulus: usize,
    pub toll_remainder: usize,
    pub run_limit: usize,
    pub aisle_spacing: usize,
    pub modulus: u64,
}

impl Floor {
    /// It has only the marks that `policy` speaks of.
    pub fn draw(stream: &mut Stream, height: usize, policy: &Policy) -> Self {
        let width = height + stream.range(0..=3);
        let pool = mark_pool(policy);
        let mut marks = vec![vec![Mark::Plain; width]; height];
        for (row, line) in marks.iter_mut().enumerate() {
            for (column, mark) in line.iter_mut().enumerate() {
                if (CLEAR_CORNER..height + width - 1 - CLEAR_CORNER).contains(&(row + column)) {
                    *mark = stream.pick(&pool);
                }
            }
        }
        let mut closures = Vec::new();
        for _ in 0..if policy.closures.is_some() { height * 2 / 3 } else { 0 } {
            let cell = Cell { row: stream.range(3..=height - 3), column: stream.range(3..=height - 3) };
            if !closures.contains(&cell) {
                closures.push(cell);
            }
        }
        let toll_modulus = stream.range(3..=MAX_TOLL_MODULUS);
        let tolls =
            [(); ZONES].map(|()| toll_modulus * stream.range(0..=9) + stream.range(1..=toll_modulus - 1));
        Self {
            marks,
            closures,
            tolls,
            toll_modulus,
            toll_remainder: stream.range(0..=toll_modulus - 1),
            run_limit: stream.range(2..=3),
            aisle_spacing: stream.range(5..=8),
            modulus: stream.range(MODULI),
        }
    }

    pub fn height(&self) -> usize {
        self.marks.len()
    }

    pub fn width(&self) -> usize {
        self.marks[0].len()
    }

    pub fn mark(&self, cell: Cell) -> Mark {
        self.marks[cell.row][cell.column]
    }

    /// The mark so far from `cell`, if that lies on the plan.
    pub fn mark_near(&self, cell: Cell, down: isize, right: isize) -> Option<Mark> {
        let line = self.marks.get(cell.row.checked_add_signed(down)?)?;
        line.get(cell.column.checked_add_signed(right)?).copied()
    }
}

/// A hundred marks, each as often as it is to be drawn.
fn mark_pool(policy: &Policy) -> Vec<Mark> {
    let mut pool = vec![Mark::Wall; 5];
    for (is_explained, mark, percent) in [
        (policy.belts.is_some(), Mark::Belt, 4),
        (policy.turntables.is_some(), Mark::Turntable, 4),
        (policy.doors.is_some(), Mark::Key, 5),
        (policy.doors.is_some(), Mark::Door, 4),
        (policy.ramps.is_some(), Mark::Ramp, 3),
        (policy.wet_cells.is_some(), Mark::Wet, 9),
        (policy.cranes.is_some(), Mark::Crane, 3),
    ] {
        if is_explained {
            pool.extend(vec![mark; percent]);
        }
    }
    if policy.tolls.is_some() {
        pool.extend((0..3 * ZONES).map(|place| Mark::Zone(place % ZONES)));
    }
    pool.resize(100, Mark::Plain);
    pool
}
