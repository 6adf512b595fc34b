//! Hooke and Jeeves's pattern search, over whole numbers that move by factors. It needs no
//! derivatives, and follows the valleys in which one number makes up for another.

use crate::profile::tuning::Parameter;

/// A move must gain so much, so that a number which few samples depend on stays as it is.
const LEAST_GAIN: f64 = 1e-3;

pub struct Search<F> {
    pub point: Vec<usize>,
    pub loss: f64,
    loss_at: F,
}

impl<F: Fn(&[usize]) -> f64> Search<F> {
    pub fn new(point: Vec<usize>, loss_at: F) -> Self {
        Self { loss: loss_at(&point), point, loss_at }
    }

    /// Moves each number in turn while that gains, and then all of them on in the same direction.
    /// Returns whether any has moved.
    pub fn step(&mut self, factor: f64) -> bool {
        let start = self.point.clone();
        for position in 0..start.len() {
            for factor in [factor, 1.0 / factor] {
                while self.try_scaling(|x| if x == position { factor } else { 1.0 }) {}
            }
        }
        let end = self.point.clone();
        while self.try_scaling(|x| end[x] as f64 / start[x] as f64) {}
        end != start
    }

    fn try_scaling(&mut self, factor_of: impl Fn(usize) -> f64) -> bool {
        let scaled = |(position, &value): (usize, &usize)| {
            let (factor, any) = (factor_of(position), Parameter::required("", &[]));
            let round = if factor > 1.0 { f64::ceil } else { f64::floor };
            any.check(round(value as f64 * factor) as usize).unwrap_or(value)
        };
        let point: Vec<_> = self.point.iter().enumerate().map(scaled).collect();
        let loss = (self.loss_at)(&point);
        let gains = loss < self.loss - LEAST_GAIN;
        if gains {
            (self.point, self.loss) = (point, loss);
        }
        gains
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_valley_and_leaves_idle_numbers_alone() {
        let loss = |x: &[usize]| {
            let [a, b] = [x[0] as f64 / 3000.0, x[1] as f64 / 500.0].map(f64::ln);
            1000.0 * (a + b).powi(2) + 100.0 * (a - b).powi(2)
        };
        let mut search = Search::new(vec![500, 3000, 7], loss);
        for factor in [1.2, 1.01] {
            while search.step(factor) {}
        }
        let [a, b, idle] = search.point[..] else { unreachable!() };
        assert!(a.abs_diff(3000) < 100 && b.abs_diff(500) < 20 && idle == 7, "{a}, {b}, {idle}");
    }
}
