//! Counts a floor's routes under a policy, cell by cell.

use super::floor::{Cell, Floor, MAX_TOLL_MODULUS, Mark};
use super::rules::{Belts, Doors, End, Move, Numbering, Policy, Runs, Tolls, Turntables, WetCells};

const MOVES: [Move; 3] = [Move::Right, Move::Down, Move::Leap];
/// No rule tells longer runs apart.
const LONGEST_RUN: usize = 4;
const SIDES: [(isize, isize); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];
const CORNERS: [(isize, isize); 4] = [(-1, -1), (-1, 1), (1, -1), (1, 1)];

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    FarCorner,
    FarCornerThrough(Cell),
    BottomRow,
}

/// A route's last move, and how many times in a row it has made it.
#[derive(Clone, Copy, PartialEq)]
struct Heading {
    last: Option<Move>,
    run: usize,
}

/// Counts of routes, by whether they hold a key and then by the remainder of their tolls.
type Ways = [[u32; MAX_TOLL_MODULUS]; 2];
const NO_WAYS: Ways = [[0; MAX_TOLL_MODULUS]; 2];

struct Counter<'a> {
    floor: &'a Floor,
    policy: &'a Policy,
    goal: Goal,
    modulus: u32,
}

pub fn count_routes(floor: &Floor, policy: &Policy, goal: Goal, modulus: u64) -> u64 {
    let modulus = u32::try_from(modulus).expect("a modulus has at most 31 bits");
    Counter { floor, policy, goal, modulus }.count().into()
}

impl Counter<'_> {
    fn count(&self) -> u32 {
        let (headings, next_headings) = self.headings();
        let closed = self.closed_cells();
        let place = |cell: Cell| (cell.row * self.floor.width() + cell.column) * headings.len();
        let mut arrivals = vec![NO_WAYS; self.floor.height() * self.floor.width() * headings.len()];
        arrivals[0][0][0] = 1;
        let mut total = 0;
        for (row, closed) in closed.iter().enumerate() {
            for column in (0..closed.len()).filter(|&column| !closed[column]) {
                let cell = Cell { row, column };
                let (mark, targets) = (self.floor.mark(cell), MOVES.map(|made| self.target(cell, made)));
                for (index, &heading) in headings.iter().enumerate() {
                    let ways = arrivals[place(cell) + index];
                    if ways == NO_WAYS {
                        continue;
                    }
                    let ways = self.after_landing(ways, mark, heading.last);
                    if self.is_goal(cell) && self.may_end_run(heading) {
                        total = self.add(total, self.with_right_tolls(ways));
                    }
                    for (kind, made) in MOVES.into_iter().enumerate() {
                        if let (Some(target), Some(next)) = (targets[kind], next_headings[index][kind])
                            && (mark != Mark::Turntable || self.may_leave_turntable(heading.last, made))
                        {
                            self.add_ways(&mut arrivals[place(target) + next], &ways);
                        }
                    }
                }
            }
        }
        total
    }

    fn add(&self, one: u32, other: u32) -> u32 {
        let sum = one + other;
        if sum >= self.modulus { sum - self.modulus } else { sum }
    }

    fn add_ways(&self, sums: &mut Ways, ways: &Ways) {
        for (sum, &count) in sums.as_flattened_mut().iter_mut().zip(ways.as_flattened()) {
            *sum = self.add(*sum, count);
        }
    }

    /// The headings that can occur, the start's first, and for each the place of the one after each move.
    fn headings(&self) -> (Vec<Heading>, Vec<[Option<usize>; 3]>) {
        let (mut headings, mut next_headings) = (vec![Heading { last: None, run: 0 }], Vec::new());
        while let Some(&heading) = headings.get(next_headings.len()) {
            next_headings.push(MOVES.map(|made| {
                let next = self.heading_after(heading, made)?;
                if !headings.contains(&next) {
                    headings.push(next);
                }
                headings.iter().position(|&known| known == next)
            }));
        }
        (headings, next_headings)
    }

    fn heading_after(&self, heading: Heading, made: Move) -> Option<Heading> {
        if heading.last.is_some_and(|last| self.policy.banned_pair == Some([last, made])) {
            return None;
        }
        if heading.last != Some(made) {
            return self.may_end_run(heading).then_some(Heading { last: Some(made), run: 1 });
        }
        let run = match self.policy.runs {
            Some(Runs::AtMost(limited)) if limited.contains(&made) => {
                if heading.run == self.floor.run_limit.saturating_add_signed(self.policy.run_slack) {
                    return None;
                }
                heading.run + 1
            }
            Some(Runs::NeverExactly(limited)) if limited == made => LONGEST_RUN.min(heading.run + 1),
            _ => 1,
        };
        Some(Heading { run, ..heading })
    }

    fn may_end_run(&self, heading: Heading) -> bool {
        let Some(Runs::NeverExactly(limited)) = self.policy.runs else { return true };
        heading.last != Some(limited) || heading.run != self.floor.run_limit
    }

    fn may_leave_turntable(&self, last: Option<Move>, made: Move) -> bool {
        match self.policy.turntables {
            None => true,
            Some(Turntables::Same) => last == Some(made),
            Some(Turntables::Other) => last != Some(made),
            Some(Turntables::OneLeap) => (last == Some(Move::Leap)) != (made == Move::Leap),
        }
    }

    /// Whether no route may land on each cell.
    fn closed_cells(&self) -> Vec<Vec<bool>> {
        let mut closed = vec![vec![false; self.floor.width()]; self.floor.height()];
        for (row, line) in closed.iter_mut().enumerate() {
            for (column, is_closed) in line.iter_mut().enumerate() {
                let cell = Cell { row, column };
                let is_crane = |(down, right)| self.floor.mark_near(cell, down, right) == Some(Mark::Crane);
                let is_wall = self.floor.mark(cell) == Mark::Wall && !self.policy.ignores_walls;
                *is_closed = is_wall || self.policy.cranes.is_some_and(is_crane);
            }
        }
        for &Cell { mut row, mut column } in &self.floor.closures {
            if self.policy.swaps_coordinates {
                (row, column) = (column, row);
            }
            match self.policy.closures {
                None => {}
                Some(Numbering::ZeroAtTop) => closed[row][column] = true,
                Some(Numbering::OneAtTop) => closed[row - 1][column - 1] = true,
                Some(Numbering::OneAtBottom) => closed[self.floor.height() - row][column - 1] = true,
            }
        }
        closed
    }

    /// Where `made` lands from `from`, unless a rule on the two cells forbids it.
    fn target(&self, from: Cell, made: Move) -> Option<Cell> {
        let (floor, policy, here) = (self.floor, self.policy, self.floor.mark(from));
        let (down, right) = match made {
            Move::Right => (0, 1),
            Move::Down => (1, 0),
            Move::Leap => policy.leap?,
        };
        let is_doubled = here == Mark::Ramp && policy.ramps.is_some_and(|doubled| doubled.contains(&made));
        let reach = if is_doubled { 2 } else { 1 };
        let to = Cell { row: from.row + reach * down, column: from.column + reach * right };
        let there = *floor.marks.get(to.row)?.get(to.column)?;

        let breaks_belt = match policy.belts {
            None => false,
            Some(Belts::EnteredBy(only)) => there == Mark::Belt && made != only,
            Some(Belts::LeftBy(only)) => here == Mark::Belt && made != only,
        };
        let slips = match policy.wet_cells {
            None => false,
            Some(WetCells::NeverTwo) => here == Mark::Wet && there == Mark::Wet,
            Some(WetCells::FromPlain) => there == Mark::Wet && here != Mark::Plain,
            Some(WetCells::ToPlain) => here == Mark::Wet && there != Mark::Plain,
        };
        let is_cramped = |end: &End| self.touches_wall(if *end == End::Start { from } else { to });
        let lacks_room =
            made == Move::Leap && policy.clearance.is_some_and(|ends| ends.iter().any(is_cramped));
        let has_wall = |row: &Vec<Mark>| row[from.column..=to.column].contains(&Mark::Wall);
        if policy.walls_block_leaps
            && made == Move::Leap
            && floor.marks[from.row..=to.row].iter().any(has_wall)
        {
            return None;
        }
        let blocks_aisle = policy.aisles == Some(made) && {
            let line = if made == Move::Down { to.column } else { to.row };
            (line + usize::from(!policy.counts_aisles_from_zero)).is_multiple_of(floor.aisle_spacing)
        };
        (!(breaks_belt || slips || lacks_room || blocks_aisle || self.misses_checkpoint(from, to)))
            .then_some(to)
    }

    fn touches_wall(&self, cell: Cell) -> bool {
        let is_wall =
            |&(down, right): &(isize, isize)| self.floor.mark_near(cell, down, right) == Some(Mark::Wall);
        SIDES.iter().any(is_wall) || (self.policy.counts_corners && CORNERS.iter().any(is_wall))
    }

    /// No move goes up or left, so a route that gets beyond the checkpoint from elsewhere never visits it.
    fn misses_checkpoint(&self, from: Cell, to: Cell) -> bool {
        let Goal::FarCornerThrough(checkpoint) = self.goal else { return false };
        let is_beyond = |cell: Cell| cell.row > checkpoint.row || cell.column > checkpoint.column;
        from != checkpoint && !is_beyond(from) && is_beyond(to)
    }

    fn after_landing(&self, ways: Ways, mark: Mark, last: Option<Move>) -> Ways {
        let ([without_key, with_key], none) = (ways, NO_WAYS[0]);
        match (mark, self.policy.doors, self.policy.tolls) {
            (Mark::Key, Some(Doors::Toggled), _) => [with_key, without_key],
            (Mark::Key, Some(_), _) => {
                [none, std::array::from_fn(|toll| self.add(without_key[toll], with_key[toll]))]
            }
            (Mark::Door, Some(Doors::AfterKey | Doors::Toggled), _) => [none, with_key],
            (Mark::Door, Some(Doors::BeforeKey), _) => [without_key, none],
            (Mark::Door, Some(Doors::KeyEach), _) => [with_key, none],
            (Mark::Zone(zone), _, Some(tolls)) => {
                let times = match (tolls, last) {
                    (Tolls::LeapsFree, Some(Move::Leap)) => 0,
                    (Tolls::LeapsDouble, Some(Move::Leap)) => 2,
                    _ => 1,
                };
                let shift = times * self.floor.tolls[zone] % self.floor.toll_modulus;
                ways.map(|mut by_remainder| {
                    by_remainder[..self.floor.toll_modulus].rotate_right(shift);
                    by_remainder
                })
            }
            _ => ways,
        }
    }

    fn is_goal(&self, cell: Cell) -> bool {
        cell.row + 1 == self.floor.height()
            && (self.goal == Goal::BottomRow || cell.column + 1 == self.floor.width())
    }

    fn with_right_tolls(&self, ways: Ways) -> u32 {
        let mut total = 0;
        for (remainder, &count) in ways.iter().flat_map(|by_remainder| by_remainder.iter().enumerate()) {
            let is_stated = remainder == self.floor.toll_remainder;
            if self.policy.tolls.is_none_or(|tolls| is_stated != (tolls == Tolls::OtherRemainder)) {
                total = self.add(total, count);
            }
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Stream;

    fn count(side: usize, policy: Policy, goal: Goal) -> u64 {
        let drawn = Floor::draw(&mut Stream::new("floor", 0, ""), 9, &Policy::default());
        let floor = Floor { marks: vec![vec![Mark::Plain; side]; side], run_limit: 2, ..drawn };
        count_routes(&floor, &policy, goal, 1000)
    }

    #[test]
    fn an_open_floor_gives_the_binomial_and_delannoy_numbers() {
        let diagonal = Policy { leap: Some((1, 1)), ..Policy::default() };
        assert_eq!(count(4, Policy::default(), Goal::FarCorner), 20);
        assert_eq!(count(4, diagonal, Goal::FarCorner), 63);
        assert_eq!(count(4, diagonal, Goal::FarCornerThrough(Cell { row: 1, column: 1 })), 3 * 13);
        assert_eq!(count(4, diagonal, Goal::BottomRow), 1 + 7 + 25 + 63);
    }

    #[test]
    fn a_run_that_ends_the_route_counts_as_a_run() {
        // Of the six routes, RRDD, DRRD and DDRR have a run of two steps right.
        let policy = Policy { runs: Some(Runs::NeverExactly(Move::Right)), ..Policy::default() };
        assert_eq!(count(3, policy, Goal::FarCorner), 3);
    }
}
