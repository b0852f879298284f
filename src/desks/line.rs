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

/// A point, and its weight in a fit.
pub type Weighted = (f64, f64, f64);

impl Line {
    /// Minimises the sum of each weight times its point's squared residual.
    pub fn fit_weighted(points: &[Weighted]) -> Self {
        let (mut total, mut sum_x, mut sum_y) = (0.0, 0.0, 0.0);
        for &(x, y, weight) in points {
            total += weight;
            sum_x += weight * x;
            sum_y += weight * y;
        }
        Self::fit_through((sum_x / total, sum_y / total), points)
    }

    /// As `fit_weighted`, among the lines that pass through `pivot`, about which R² is taken too.
    pub fn fit_through(pivot: (f64, f64), points: &[Weighted]) -> Self {
        let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
        for &(x, y, weight) in points {
            let (x, y) = (x - pivot.0, y - pivot.1);
            xx += weight * x * x;
            xy += weight * x * y;
            yy += weight * y * y;
        }
        let slope = xy / xx;
        Self { slope, intercept: pivot.1 - slope * pivot.0, r_squared: slope * xy / yy }
    }

    pub fn at(self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_of_two_is_a_point_given_twice() {
        let weighted = Line::fit_weighted(&[(0.0, 1.0, 2.0), (1.0, 4.0, 1.0), (3.0, 5.0, 1.0)]);
        let repeated = Line::fit(&[(0.0, 1.0), (0.0, 1.0), (1.0, 4.0), (3.0, 5.0)]);
        assert!((weighted.slope - repeated.slope).abs() < 1e-12);
        assert!((weighted.intercept - repeated.intercept).abs() < 1e-12);
        assert!((weighted.r_squared - repeated.r_squared).abs() < 1e-12);
    }

    #[test]
    fn a_line_through_a_pivot_keeps_it() {
        let line = Line::fit_through((1.0, 2.0), &[(2.0, 3.0, 1.0), (3.0, 9.0, 1.0)]);
        assert_eq!((line.at(1.0), line.slope), (2.0, 3.0));
    }
}
