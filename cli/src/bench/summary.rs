//! How the ratios to one peer are spread.

use serde::Serialize;

/// A call with a lower ratio counts as slow.
pub const SLOW: f64 = 0.8;

#[derive(Serialize)]
pub struct Summary {
    pub group: &'static str,
    pub peer: &'static str,
    pub calls: usize,
    /// Geometric.
    pub mean: f64,
    pub least: f64,
    /// The workload with the least ratio.
    pub slowest: String,
    pub slow_calls: usize,
}

impl Summary {
    /// Of at least one workload, each with its ratio.
    pub fn of(group: &'static str, peer: &'static str, calls: &[(&str, f64)]) -> Self {
        let ratios = calls.iter().map(|call| call.1);
        let slowest = calls.iter().min_by(|x, y| x.1.total_cmp(&y.1)).expect("there is a call");
        Self {
            group,
            peer,
            calls: calls.len(),
            mean: (ratios.clone().map(f64::ln).sum::<f64>() / calls.len() as f64).exp(),
            least: slowest.1,
            slowest: slowest.0.into(),
            slow_calls: ratios.filter(|&ratio| ratio < SLOW).count(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twice_as_fast_and_half_as_fast_cancel() {
        let Summary { calls, mean, least, slowest, slow_calls, .. } =
            Summary::of("", "", &[("fast", 2.0), ("slow", 0.5), ("even", 1.0)]);
        assert_eq!((calls, mean, least, &slowest[..], slow_calls), (3, 1.0, 0.5, "slow", 1));
    }
}
