//! Averages of values, of which there must be at least one.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn log2_of_linear_mean(log2: &[f64]) -> f64 {
    libm::log2(log2.iter().map(|&value| libm::exp2(value)).sum::<f64>() / log2.len() as f64)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    let count = values.len();
    let (lower, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 { upper } else { (lower.iter().copied().fold(f64::MIN, f64::max) + upper) / 2.0 }
}
