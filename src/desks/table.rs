//! Writes the tables and the figures that several families show.

/// A CSV file. No generated field needs quoting, so each row comes already joined.
pub fn csv_text(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

/// A count of hundredths, such as cents, with two decimals.
pub fn hundredths(count: i64) -> String {
    let sign = if count < 0 { "-" } else { "" };
    format!("{sign}{}.{:02}", count.abs() / 100, count.abs() % 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hundredths_keep_their_zeros_and_their_sign() {
        assert_eq!([0, 5, 120, 123_400, -5].map(hundredths), ["0.00", "0.05", "1.20", "1234.00", "-0.05"]);
    }
}
