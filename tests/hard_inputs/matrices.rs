//! Products and solves.

use oxblast_verify::{Complex64, HostBuffer, Precision};

use crate::trial::{Trial, trials, two_to};

fn reals(buffer: &HostBuffer) -> Vec<f64> {
    (0..buffer.length()).map(|position| buffer.get(position).re).collect()
}

/// Gives a trial the lower triangle of order `n`, in its routine's storage. A band has `k`
/// diagonals below the main one, and the other storages have all.
fn lower_triangle(trial: &mut Trial, n: usize, k: usize, element: impl Fn(usize, usize) -> f64) {
    let element = |i, j| if (j..n).contains(&i) { element(i, j) } else { f64::NAN };
    let columns = |rows: &dyn Fn(usize) -> std::ops::Range<usize>| -> Vec<f64> {
        (0..n).flat_map(|j| rows(j).map(move |i| (i, j))).map(|(i, j)| element(i, j)).collect()
    };
    match &trial.routine()[1..2] {
        "b" => trial.size("k", k).size("a_ld", k + 1).operand("a", &columns(&|j| j..j + k + 1)),
        "p" => trial.operand("ap", &columns(&|j| j..n)),
        _ => trial.size("a_ld", n).operand("a", &columns(&|_| 0..n)),
    };
    trial.choose("triangle", "Triangle", "Lower").choose("diagonal", "Diagonal", "NonUnit");
    trial.choose("a_transpose", "Transpose", "No");
}

#[test]
fn a_long_row_of_halves_loses_no_term_and_does_not_drift() {
    for trial in trials(&["Gemv"]).iter_mut().filter(|t| t.precision() == Precision::Half) {
        trial.choose("a_transpose", "Transpose", "No").scalar("alpha", 1.0).scalar("beta", 0.0);
        for (n, term) in [(40_000, 1.0), (1 << 22, Precision::Half.round(0.003))] {
            trial.size("m", 2).x(&vec![1.0; n]).operand("a", &vec![term; 2 * n]);
            trial.operand("y", &[f64::NAN; 2]);
            for (layout, ld) in [("ColMajor", 2), ("RowMajor", n)] {
                trial.choose("layout", "Layout", layout).size("a_ld", ld);
                assert_eq!(reals(&trial.run(["y"])[0]), [n as f64 * term; 2], "{trial}");
            }
        }
    }
}

#[test]
fn an_infinite_element_of_x_spoils_only_the_rows_that_use_it() {
    let n = 70;
    for mut trial in trials(&["Trmv", "Tbmv", "Tpmv", "Trsv", "Tbsv", "Tpsv"]) {
        lower_triangle(&mut trial, n, 3, |i, j| if i == j { 1.0 } else { 0.5 });
        let mut x = vec![0.0; n];
        x[37] = f64::INFINITY;
        let after = reals(&trial.x(&x).run(["x"])[0]);
        assert!(after[..37] == x[..37] && !after[37].is_finite(), "{trial}: {after:?}");
    }
}

#[test]
fn a_large_symmetric_matrix_passes_an_infinity_on_and_reads_only_its_triangle() {
    let n = 601;
    for mut trial in trials(&["Symv", "Spmv"]) {
        lower_triangle(&mut trial, n, n, |_, _| 1.0);
        trial.scalar("alpha", 1.0).scalar("beta", 0.0).operand("y", &vec![f64::NAN; n]);
        // In a tile on the diagonal, and in the last one, which is not full.
        for (position, value) in [(0, 1.0), (37, f64::INFINITY), (n - 1, f64::INFINITY)] {
            let mut x = vec![1.0; n];
            x[position] = value;
            let y = reals(&trial.x(&x).run(["y"])[0]);
            assert_eq!(y, vec![x.iter().sum(); n], "{trial}");
        }
    }
}

#[test]
fn each_member_of_a_batch_with_one_row_or_column_gets_its_own_operands() {
    let (len, k, count) = (131, 67, 9);
    let digits = |length: usize| (0..length).map(|i| (i * i % 7 % 3) as f64).collect::<Vec<_>>();
    for mut trial in trials(&["GemmStridedBatched"]) {
        trial.choose("a_transpose", "Transpose", "No").choose("b_transpose", "Transpose", "No");
        trial.scalar("alpha", 2.0).scalar("beta", -1.0).size("k", k).size("batch_count", count);
        for (m, n) in [(len, 1), (1, len)] {
            trial.size("m", m).size("n", n).size("a_ld", m).size("b_ld", k).size("c_ld", m);
            let strides = [m * k + 1, k * n + 2, m * n + 3];
            let [a, b, c] = strides.map(|stride| digits(count * stride));
            for (name, stride) in ["a_stride", "b_stride", "c_stride"].into_iter().zip(strides) {
                trial.size(name, stride);
            }
            let mut expected = c.clone();
            for (member, at) in (0..count).flat_map(|member| (0..len).map(move |at| (member, at))) {
                let [a_start, b_start, c_start] = strides.map(|stride| member * stride);
                let term = |p| a[a_start + at % m + p * m] * b[b_start + p + at / m * k];
                expected[c_start + at] = 2.0 * (0..k).map(term).sum::<f64>() - c[c_start + at];
            }
            trial.operand("a", &a).operand("b", &b).operand("c", &c);
            assert!(reals(&trial.run(["c"])[0]) == expected, "{trial}");
        }
    }
}

#[test]
fn ill_conditioned_solves_leave_a_residual_of_a_few_roundings() {
    // Each row of the inverse is over twice the last, so multiplying by it would lose every digit.
    let (n, k) = (64, 63);
    for mut trial in trials(&["Trsv", "Tbsv", "Tpsv"]) {
        let precision = trial.precision();
        let a = |i, j| precision.round(if i == j { 0.7 } else { -0.9 });
        let terms = |x: &[f64], i| (0..=i).map(|j| a(i, j) * x[j]).collect::<Vec<_>>();
        let wanted: Vec<f64> = (0..n).map(|i| (i as f64).cos()).collect();
        let b: Vec<f64> = (0..n).map(|i| precision.round(terms(&wanted, i).iter().sum())).collect();
        lower_triangle(&mut trial, n, k, a);
        let x = reals(&trial.x(&b).run(["x"])[0]);
        for (i, b) in b.iter().enumerate() {
            let residual = b - terms(&x, i).iter().sum::<f64>();
            let size = b.abs() + terms(&x, i).iter().map(|term| term.abs()).sum::<f64>();
            let roundings = residual.abs() / size / precision.epsilon();
            assert!(roundings <= 8.0, "{trial}: {roundings} in row {i}");
        }
    }
}

#[test]
fn a_band_is_solved_across_launches() {
    let n = 70_000;
    for mut trial in trials(&["Tbsv"]) {
        // The solution is the running sum of the right-hand side, from one end or the other.
        lower_triangle(&mut trial, n, 1, |i, j| if i == j { 1.0 } else { -1.0 });
        let mut counting: Vec<f64> = (1..=n).map(|i| i as f64).collect();
        for transpose in ["No", "Yes"] {
            let [x] =
                trial.choose("a_transpose", "Transpose", transpose).x(&vec![1.0; n]).run(["x"]);
            assert!(reals(&x) == counting, "{trial}");
            counting.reverse();
        }
    }
}

#[test]
fn a_vector_longer_than_a_block_of_scratch_is_multiplied_in_place() {
    let n = (1 << 22) + 100;
    for trial in trials(&["Tbmv"]).iter_mut().filter(|t| t.precision() == Precision::ComplexDouble)
    {
        // Each element gains its neighbour's old value, and would gain more from a new one.
        lower_triangle(trial, n, 1, |_, _| 1.0);
        for (transpose, alone) in [("No", 0), ("Yes", n - 1)] {
            let [x] =
                trial.choose("a_transpose", "Transpose", transpose).x(&vec![1.0; n]).run(["x"]);
            let wrong = (0..n).find(|&i| x.get(i).re != if i == alone { 1.0 } else { 2.0 });
            assert_eq!(wrong, None, "{trial}");
        }
    }
}

#[test]
fn a_complex_diagonal_may_be_near_either_end_of_the_range() {
    for mut trial in trials(&["Trsv", "Trsm"]).into_iter().filter(|t| t.precision().is_complex()) {
        let (smallest, largest) = trial.exponents();
        let unknown = if trial.routine() == "Trsm" { "b" } else { "x" };
        if unknown == "b" {
            trial.size("m", 1).scalar("alpha", 1.0);
        }
        trial.choose("diagonal", "Diagonal", "NonUnit").choose("a_transpose", "Transpose", "No");
        let of = |re, im, exponent| Complex64::new(re, im) * two_to(exponent);
        let quotient = |trial: &mut Trial, given: Complex64, diagonal: Complex64| {
            trial.size("n", 1).operand("a", &[diagonal]).operand(unknown, &[given]);
            trial.run([unknown])[0].get(0)
        };
        let huge = of(1.0, 1.0, largest);
        for (given, expected) in [(huge, Complex64::ONE), (huge.re.into(), of(0.5, -0.5, 0))] {
            assert_eq!(quotient(&mut trial, given, huge), expected, "{trial}");
        }
        for (above, below) in [(smallest, smallest), (-60, smallest), (smallest, -60)] {
            let solved = quotient(&mut trial, of(1.0, 3.0, above), of(2.0, 1.0, below));
            trial.assert_close(solved.re, two_to(above - below));
            trial.assert_close(solved.im, two_to(above - below));
        }
    }
}

#[test]
fn a_member_of_a_batch_that_adds_nothing_keeps_its_bits() {
    for mut trial in trials(&["GemmBatched"]) {
        trial.size("m", 1).size("n", 1).size("k", 1).size("batch_count", 2);
        trial.sizes("a_offsets", &[0, 0]).sizes("b_offsets", &[0, 0]).sizes("c_offsets", &[0, 1]);
        trial.operand("a", &[2.0]).operand("b", &[3.0]).operand("c", &[-0.0, -0.0]);
        for (alpha, expected) in [(1.0, 6.0), (0.0, -0.0)] {
            trial.scalars("alphas", &[0.0, alpha]).scalars("betas", &[1.0, 1.0]);
            let bits: Vec<_> = reals(&trial.run(["c"])[0]).into_iter().map(f64::to_bits).collect();
            assert_eq!(bits, [-0.0, expected].map(f64::to_bits), "{trial}");
        }
    }
}
