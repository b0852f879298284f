//! Straight lines by ordinary least squares.

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub slope: f64,
    pub intercept: f64,
    pub r_squared: f64,
}

impl Line {
    pub fn fit(points: &[(f64, f64)]) -> Self {
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            points.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / points.len() as f64
        };
        let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
        let covariance = mean(&|x, y| (x - mean_x) * (y - mean_y));
        let slope = covariance / mean(&|x, _| (x - mean_x) * (x - mean_x));
        let r_squared = slope * covariance / mean(&|_, y| (y - mean_y) * (y - mean_y));
        Self { slope, intercept: mean_y - slope * mean_x, r_squared }
    }
}
