//! The factorizations choose and judge their pivots as LAPACK does.

use oxblast_verify::Precision;

use crate::trial::trials;

/// Each row is 1 or -1 in a run of columns. Every minor is then 1, 0 or -1, so all steps are exact
/// and nearly all have a tie.
fn runs_of_signs([m, n]: [usize; 2]) -> Vec<f64> {
    let (mut a, mut random) = (vec![0.0; m * n], fastrand::Rng::with_seed(0));
    for row in 0..m {
        let (first, sign) = (random.usize(..n), if random.bool() { 1.0 } else { -1.0 });
        // In a tall matrix the first pivots then lie far down, and far apart.
        let first = if random.usize(..m) < 4 * n { first } else { first.max(n / 2) };
        (first..=random.usize(first..n)).for_each(|column| a[row + column * m] = sign);
    }
    a
}

/// Gives the pivots.
fn factorize(a: &mut [f64], [m, n]: [usize; 2]) -> Vec<usize> {
    let step = |k: usize| {
        let pivot = (k..m).find(|row| a[row + k * m] != 0.0).unwrap_or(k);
        (0..n).for_each(|column| a.swap(k + column * m, pivot + column * m));
        for row in k + 1..m {
            a[row + k * m] *= a[k + k * m];
            (k + 1..n).for_each(|j| a[row + j * m] -= a[row + k * m] * a[k + j * m]);
        }
        pivot + 1
    };
    (0..n).map(step).collect()
}

/// On a GPU a work-item has one row of the first, several of the second, and the third takes a
/// launch for each step.
#[test]
fn a_tie_goes_to_the_first_row() {
    for mut trial in trials(&["Getrf"]).into_iter().filter(|t| t.precision() == Precision::Single) {
        for shape @ [m, n] in [[40, 40], [300, 40], [8300, 20]] {
            let mut expected = runs_of_signs(shape);
            trial.size("m", m).size("n", n).size("a_ld", m).size("batch_count", 1);
            trial.operand("a", &expected).operand("pivots", &vec![0.0; n]);
            let [factors, pivots] = trial.run(["a", "pivots"]);
            let pivots: Vec<_> = (0..n).map(|step| pivots.index(step) as usize).collect();
            assert_eq!(pivots, factorize(&mut expected, shape), "{trial}");
            assert_eq!((0..m * n).find(|&at| factors.get(at).re != expected[at]), None, "{trial}");
        }
    }
}

#[test]
fn cholesky_finds_a_pivot_that_is_exactly_zero() {
    for mut trial in trials(&["Potrf"]).into_iter().filter(|t| t.precision() == Precision::Double) {
        trial.size("n", 2).size("a_ld", 2).size("batch_count", 1);
        for root in [3.0, 6.0, 7.0] {
            let [info] = trial.operand("a", &[root * root, root, root, 1.0]).run(["info"]);
            assert_eq!(info.index(0), 2, "{trial}, with a root of {root}");
        }
    }
}
