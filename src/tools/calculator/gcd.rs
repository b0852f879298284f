//! Lehmer's greatest common divisor. `num-bigint`'s takes a pass over both numbers for every bit or two,
//! even against 1, which lets a long expression of large fractions take many times longer.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

/// Leaves room in an `i64` for the cofactors, which are no larger.
const LEADING_BITS: u64 = 61;

pub fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    let (mut large, mut small) = (a.abs(), b.abs());
    if large < small {
        std::mem::swap(&mut large, &mut small);
    }
    while !small.is_zero() {
        (large, small) = match leading_steps(&large, &small) {
            Some([(a, b), (c, d)]) => (&large * a + &small * b, &large * c + &small * d),
            None => {
                let remainder = large % &small;
                (small, remainder)
            }
        };
    }
    large
}

/// As many of Euclid's steps as the leading bits decide, as one matrix (Knuth, 4.5.2, algorithm L).
fn leading_steps(large: &BigInt, small: &BigInt) -> Option<[(i64, i64); 2]> {
    let shift = large.bits().saturating_sub(LEADING_BITS);
    let (mut x, mut y) = ((large >> shift).to_i64()?, (small >> shift).to_i64()?);
    let (mut a, mut b, mut c, mut d) = (1, 0, 0, 1);
    while y + c != 0 && y + d != 0 {
        let quotient = (x + a) / (y + c);
        if quotient != (x + b) / (y + d) {
            break;
        }
        (a, b, c, d) = (c, d, a - quotient * c, b - quotient * d);
        (x, y) = (y, x - quotient * y);
    }
    (b != 0).then_some([(a, b), (c, d)])
}
