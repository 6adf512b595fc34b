//! What lies outside a triangle takes no part in a result.

use oxblast_verify::Precision;

use crate::trial::{Trial, trials};

/// Multiplies by a triangle of ones, in one of the eight ways. B is ones too, but for one element
/// in each line along which the sums run, which is `odd`.
fn assert_trmm_spoils_what_it_must(trial: &mut Trial, way: usize, order: usize, odd: f64) {
    const LINES: usize = 37;
    let [is_left, is_lower, is_transposed] = [1, 2, 4].map(|bit| way & bit != 0);
    let (m, n) = if is_left { (order, LINES) } else { (LINES, order) };
    trial.choose("side", "Side", if is_left { "Left" } else { "Right" });
    trial.choose("triangle", "Triangle", if is_lower { "Lower" } else { "Upper" });
    trial.choose("a_transpose", "Transpose", if is_transposed { "Yes" } else { "No" });
    trial.choose("diagonal", "Diagonal", if way.is_multiple_of(3) { "Unit" } else { "NonUnit" });
    trial.size("m", m).size("n", n).size("a_ld", order).size("b_ld", m).scalar("alpha", 2.0);

    let place = |at: usize| if is_left { (at / m, at % m) } else { (at % m, at / m) };
    // Both ends are among them, and the last line has none.
    let odd_one = |line: usize| (line < LINES - 1).then(|| line * (order - 1) / (LINES - 2));
    let element = |(line, along)| if odd_one(line) == Some(along) { odd } else { 1.0 };
    let b: Vec<f64> = (0..m * n).map(place).map(element).collect();
    let [result] = trial.operand("a", &vec![1.0; order * order]).operand("b", &b).run(["b"]);

    let sums_earlier_ones = is_lower ^ is_transposed == is_left;
    for (at, (line, along)) in (0..m * n).map(|at| (at, place(at))) {
        let terms = if sums_earlier_ones { 0..along + 1 } else { along..order };
        let is_spoiled = odd_one(line).is_some_and(|odd_one| terms.contains(&odd_one));
        let expected = if is_spoiled { odd } else { 2.0 * terms.len() as f64 };
        let got = result.get(at);
        // As in BLAS, a complex product with an infinity has a NaN for its other part.
        let is_right = (got.re == expected || got.re.is_nan() && expected.is_nan())
            && (is_spoiled || got.im == 0.0);
        assert!(is_right, "{trial}: {got} for {expected} at {along} in line {line}");
    }
}

#[test]
fn a_nan_or_an_infinity_in_b_spoils_only_the_results_of_trmm_that_depend_on_it() {
    for mut trial in trials(&["Trmm"]) {
        // Each layout of a tiled product costs a compile, so only one precision gets them all.
        let tiled_ways = if trial.precision() == Precision::Single { 0..8 } else { 3..4 };
        let small = (0..8).flat_map(|way| [(way, 2), (way, 12)]);
        for (way, order) in small.chain(tiled_ways.map(|way| (way, 601))) {
            for odd in [f64::NAN, f64::NEG_INFINITY] {
                assert_trmm_spoils_what_it_must(&mut trial, way, order, odd);
            }
        }
    }
}

#[test]
fn a_nan_in_b_spoils_only_the_later_unknowns_of_trsm() {
    let (order, odd_one) = (150, 70);
    let identity: Vec<_> = (0..order * order).map(|at| f64::from(at % (order + 1) == 0)).collect();
    let b: Vec<_> = (0..order).map(|i| if i == odd_one { f64::NAN } else { 3.0 }).collect();
    for mut trial in trials(&["Trsm"]) {
        trial.choose("side", "Side", "Left").choose("a_transpose", "Transpose", "No");
        trial.size("m", order).size("n", 2).size("a_ld", order).size("b_ld", order);
        trial.scalar("alpha", 1.0).operand("a", &identity).operand("b", &b.repeat(2));
        for (triangle, earlier) in [("Lower", 0..odd_one), ("Upper", odd_one + 1..order)] {
            let [x] = trial.choose("triangle", "Triangle", triangle).run(["b"]);
            assert!(earlier.clone().all(|i| x.get(i) == 3.0.into()), "{trial}");
            assert!(x.get(odd_one).is_nan(), "{trial}");
        }
    }
}

#[test]
fn a_nan_in_a_spoils_only_its_own_row_of_trmm() {
    let (order, nan_row, infinite_row) = (40, 20, 30);
    let a: Vec<_> =
        (0..order * order).map(|at| if at == nan_row { f64::NAN } else { 1.0 }).collect();
    for mut trial in trials(&["Trmm"]) {
        trial.choose("side", "Side", "Left").choose("a_transpose", "Transpose", "No");
        trial.choose("triangle", "Triangle", "Lower").choose("diagonal", "Diagonal", "NonUnit");
        trial.size("m", order).size("n", 1).size("a_ld", order).size("b_ld", order);
        let mut b = vec![1.0; order];
        b[infinite_row] = f64::INFINITY;
        let [result] = trial.scalar("alpha", 1.0).operand("a", &a).operand("b", &b).run(["b"]);
        for (i, got) in (0..order).map(|i| (i, result.get(i).re)) {
            let expected: f64 = b[..=i].iter().sum();
            let is_right = if i == nan_row { got.is_nan() } else { got == expected };
            assert!(is_right, "{trial}: {got} in row {i}");
        }
    }
}
