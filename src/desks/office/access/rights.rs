//! Sets of rights, and what a company says about each right.

use std::ops::{BitAnd, BitOr, Sub};

use crate::task::Stream;

/// In the order in which an account lists them.
pub const NAMES: [&str; 10] =
    ["audit", "backups", "billing", "crm", "deploy", "ledger", "orders", "payments", "payroll", "vendors"];
const PRIVILEGED: usize = 4;
const CONFLICTS: usize = 4;

/// A bit for each place in `NAMES`. Choosing a queue settles some ten thousand cases, so a set allocates nothing.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rights(u16);

impl Rights {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << NAMES.len()) - 1);

    /// `names` has spaces between them.
    pub fn named(names: &str) -> Self {
        Self::ALL.each().filter(|right| names.split(' ').any(|name| name == right.name())).collect()
    }

    /// Each member, as a set of one.
    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..NAMES.len()).map(|place| Self(1 << place)).filter(move |&right| self.meets(right))
    }

    /// Of a set of one.
    pub fn name(self) -> &'static str {
        NAMES[self.0.trailing_zeros() as usize]
    }

    pub fn listed(self) -> String {
        Vec::from_iter(self.each().map(Self::name)).join(" ")
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// One member, or none if there is none.
    pub fn pick(self, stream: &mut Stream) -> Self {
        let place = stream.range(0..=self.count().saturating_sub(1));
        self.each().nth(place as usize).unwrap_or_default()
    }
}

impl BitOr for Rights {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Rights {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Rights {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Self> for Rights {
    fn from_iter<Sets: IntoIterator<Item = Self>>(sets: Sets) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

#[derive(Clone, Default)]
pub struct Catalogue {
    pub privileged: Rights,
    /// Each is a pair of rights that one person should not hold.
    pub conflicts: Vec<Rights>,
}

impl Catalogue {
    pub fn draw(stream: &mut Stream) -> Self {
        let all = Vec::from_iter(Rights::ALL.each());
        let paired = stream.sample(&all, 2 * CONFLICTS);
        Self {
            privileged: Rights::from_iter(stream.sample(&all, PRIVILEGED)),
            conflicts: paired.chunks(2).map(|pair| pair[0] | pair[1]).collect(),
        }
    }

    /// The rights outside `rights` that conflict with one of them.
    pub fn rivals_of(&self, rights: Rights) -> Rights {
        Rights::from_iter(self.conflicts.iter().copied().filter(|pair| pair.meets(rights))) - rights
    }

    /// The rights that can be added to `rights` without a conflict.
    pub fn fitting(&self, rights: Rights) -> Rights {
        Rights::ALL - rights - self.rivals_of(rights)
    }
}
