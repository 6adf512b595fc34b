//! The making of rotations.

use crate::trial::{trials, two_to};

#[test]
fn a_rotation_is_right_over_the_whole_range() {
    for mut trial in trials(&["Rotg"]) {
        let (least, most) = trial.exponents();
        for unit in (least..most - 2).step_by(13).chain([most - 2]).map(two_to) {
            trial.operand("sa", &[3.0 * unit]).operand("sb", &[-4.0 * unit]);
            let results = trial.run(["sa", "sb", "sc", "ss"]);
            for (got, expected) in results.iter().zip([-5.0 * unit, -1.0 / 0.6, -0.6, 0.8]) {
                trial.assert_close(got.get(0).re, expected);
            }
        }
    }
}

#[test]
fn a_rotation_is_right_even_if_its_length_overflows() {
    for mut trial in trials(&["Rotg"]) {
        let huge = 1.5 * two_to(trial.exponents().1);
        let [r, cosine] = trial.operand("sa", &[huge]).operand("sb", &[huge]).run(["sa", "sc"]);
        assert_eq!(r.get(0).re, f64::INFINITY, "{trial}");
        trial.assert_close(cosine.get(0).re, 0.5f64.sqrt());
    }
}

#[test]
fn nan_reaches_a_rotation() {
    for mut trial in trials(&["Rotg"]) {
        for (a, b) in [(f64::NAN, 1.0), (1.0, f64::NAN)] {
            let results = trial.operand("sa", &[a]).operand("sb", &[b]).run(["sa", "sc", "ss"]);
            assert!(results.iter().all(|result| result.get(0).re.is_nan()), "{trial}");
        }
    }
}

#[test]
fn an_infinite_weight_is_not_rescaled_for_ever() {
    for mut trial in trials(&["Rotmg"]) {
        for name in ["sd2", "sx1", "sy1"] {
            trial.operand(name, &[1.0]);
        }
        assert_eq!(trial.operand("sd1", &[f64::INFINITY]).number("sd1"), f64::INFINITY, "{trial}");
    }
}
