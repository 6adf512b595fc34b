//! The solves give what division gives, although a GPU multiplies by reciprocals where it can.

use oxblast_verify::Complex64;

use crate::trial::{Trial, trials, two_to};

/// Spans more than one launch on any device.
const ORDER: usize = 300;
/// Among ordinary rows, in the first launch and in a later one.
const ODD_ROWS: [usize; 2] = [21, 277];

/// Solves a lower triangle with this diagonal and zeros below it. TRSM gets `b` in two columns.
fn quotients(trial: &mut Trial, b: &[f64], diagonal: &[f64]) -> Vec<Complex64> {
    let mut a = vec![0.0; ORDER * ORDER];
    a.iter_mut().step_by(ORDER + 1).zip(diagonal).for_each(|(place, value)| *place = *value);
    trial.choose("triangle", "Triangle", "Lower").choose("diagonal", "Diagonal", "NonUnit");
    trial.choose("a_transpose", "Transpose", "No").size("a_ld", ORDER).operand("a", &a);
    let (first, [x]) = if trial.routine() == "Trsm" {
        trial.choose("side", "Side", "Left").scalar("alpha", 1.0);
        trial.size("m", ORDER).size("n", 2).size("b_ld", ORDER);
        (ORDER, trial.operand("b", &b.repeat(2)).run(["b"]))
    } else {
        (0, trial.x(b).run(["x"]))
    };
    (first..first + ORDER).map(|at| x.get(at)).collect()
}

/// Every quotient is 3 but that in `row`.
fn with_odd_row(trial: &mut Trial, row: usize, above: f64, below: f64) -> Vec<Complex64> {
    let (mut b, mut diagonal) = ([6.0; ORDER], [2.0; ORDER]);
    (b[row], diagonal[row]) = (above, below);
    let x = quotients(trial, &b, &diagonal);
    assert!(x[..row].iter().all(|&x| x == 3.0.into()), "{trial}: {above} / {below} in row {row}");
    x
}

#[test]
fn a_real_quotient_that_is_a_whole_number_is_exact() {
    let diagonal: Vec<_> = (1..=ORDER).map(|i| i as f64).collect();
    let b: Vec<_> = diagonal.iter().map(|divisor| 7.0 * divisor).collect();
    for mut trial in trials(&["Trsv", "Trsm"]).into_iter().filter(|t| !t.precision().is_complex()) {
        let x = quotients(&mut trial, &b, &diagonal);
        assert_eq!(x.iter().position(|x| x.re != 7.0), None, "{trial}");
    }
}

#[test]
fn a_diagonal_element_may_have_no_normal_reciprocal() {
    for mut trial in trials(&["Trsv", "Trsm"]) {
        let (smallest, largest) = trial.exponents();
        for (exponent, row) in [smallest, largest - 1].into_iter().zip(ODD_ROWS) {
            let x = with_odd_row(&mut trial, row, 2.0 * two_to(exponent), 3.0 * two_to(exponent));
            trial.assert_close(x[row].re, 2.0 / 3.0);
            assert!(x[row + 1..].iter().all(|&x| x == 3.0.into()), "{trial}");
        }
    }
}

#[test]
fn zeros_and_infinities_divide_as_usual() {
    const INFINITY: f64 = f64::INFINITY;
    for mut trial in trials(&["Trsv", "Trsm"]).into_iter().filter(|t| !t.precision().is_complex()) {
        for row in ODD_ROWS {
            for (above, below) in [(1.0, 0.0), (1.0, INFINITY), (-INFINITY, 3.0)] {
                let x = with_odd_row(&mut trial, row, above, below);
                assert_eq!(x[row].re, above / below, "{trial}: {above} / {below} in row {row}");
            }
        }
    }
}
