//! A reaction's rate law, for the kinetics families of two desks.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Zero = 0,
    First = 1,
    Second = 2,
}

impl Order {
    pub const ALL: [Self; 3] = [Self::Zero, Self::First, Self::Second];

    /// The function of concentration that is linear in time at this order.
    pub fn linearise(self, concentration: f64) -> f64 {
        match self {
            Self::Zero => concentration,
            Self::First => libm::log(concentration),
            Self::Second => 1.0 / concentration,
        }
    }

    pub fn concentration(self, linearised: f64) -> f64 {
        match self {
            Self::Zero => linearised,
            Self::First => libm::exp(linearised),
            Self::Second => 1.0 / linearised,
        }
    }
}
