//! Writes the tables and the figures that several families show.

use std::fmt::{self, Display};

/// A CSV file. No generated field needs quoting, so each row comes already joined.
pub fn csv_text(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

/// A count of hundredths, such as cents, with two decimals.
pub fn hundredths(count: i64) -> String {
    let sign = if count < 0 { "-" } else { "" };
    format!("{sign}{}.{:02}", count.abs() / 100, count.abs() % 100)
}

/// A whole count of a unit's last decimal place, shown with all of its `places`.
pub struct Decimal {
    pub count: i64,
    pub places: u32,
}

impl Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.places == 0 {
            return self.count.fmt(formatter);
        }
        let sign = if self.count < 0 { "-" } else { "" };
        let (size, unit, width) = (self.count.abs(), 10_i64.pow(self.places), self.places as usize);
        write!(formatter, "{sign}{}.{:0width$}", size / unit, size % unit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hundredths_keep_their_zeros_and_their_sign() {
        assert_eq!([0, 5, 120, 123_400, -5].map(hundredths), ["0.00", "0.05", "1.20", "1234.00", "-0.05"]);
    }

    #[test]
    fn a_decimal_shows_all_of_its_places() {
        let shown = [0, 1, 3].map(|places| Decimal { count: -50, places }.to_string());
        assert_eq!(shown, ["-50", "-5.0", "-0.050"]);
    }
}
