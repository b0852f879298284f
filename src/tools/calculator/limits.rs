//! What one call may ask for.

pub const MAX_CHARS: usize = 500;
pub const MAX_DEPTH: usize = 32;
pub const MAX_ITEMS: usize = 200;
/// For a numerator or a denominator.
pub const MAX_BITS: u64 = 4096;
/// The largest power of ten within `MAX_BITS`.
pub const MAX_DECIMAL_PLACES: u64 = 1233;
