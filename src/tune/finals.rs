//! Which parameters to keep, given the times of the last race.

use super::timing::Timing;

/// A contender that failed has no timing.
pub struct Finals {
    pub default: Timing,
    /// What was in effect before the search.
    pub before: Option<Timing>,
    pub best: Option<Timing>,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Default,
    Before,
    Best,
}

impl Finals {
    /// Only a clear gain is worth a change.
    pub fn verdict(&self) -> Verdict {
        let beats_before = |timing: &Timing| self.before.is_none_or(|x| timing.clearly_beats(&x));
        if self.best.is_some_and(|best| best.clearly_beats(&self.default) && beats_before(&best)) {
            Verdict::Best
        } else if beats_before(&self.default) {
            Verdict::Default
        } else {
            Verdict::Before
        }
    }

    pub fn best_is_no_loss(&self) -> bool {
        self.best.is_some_and(|best| !self.default.clearly_beats(&best))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finals(before: Option<f64>, best: Option<f64>) -> Finals {
        let timing = |seconds| Timing::of(vec![seconds]);
        Finals { default: timing(100.0), before: before.map(timing), best: best.map(timing) }
    }

    #[test]
    fn only_a_clear_gain_changes_anything() {
        for (before, best, verdict) in [
            (Some(100.0), Some(90.0), Verdict::Best),
            (Some(100.0), Some(97.0), Verdict::Before),
            (Some(100.0), None, Verdict::Before),
            (Some(80.0), Some(78.0), Verdict::Before),
            (Some(80.0), Some(70.0), Verdict::Best),
            (Some(500.0), Some(97.0), Verdict::Default),
            (Some(103.0), Some(120.0), Verdict::Before),
            (None, Some(120.0), Verdict::Default),
        ] {
            assert_eq!(finals(before, best).verdict(), verdict, "{before:?} {best:?}");
        }
    }

    #[test]
    fn a_winner_that_fails_or_loses_on_the_second_sample_is_a_loss() {
        let is_kept = |best| finals(Some(100.0), best).best_is_no_loss();
        assert_eq!([Some(103.0), Some(110.0), None].map(is_kept), [true, false, false]);
    }
}
