//! What seeded cases cannot show of level 3: ill-conditioned solves, and half sums that cancel.

mod buffers;

use buffers::Fixture;
use clblast::Diagonal::NonUnit;
use clblast::Layout::{ColMajor, RowMajor};
use clblast::Triangle::{Lower, Upper};
use clblast::{Complex32, Complex64, Matrix, Side, Transpose, Triangle, WideElement, f16};
use oxblast_verify::{Precision, settings};

/// Spans several blocks of the diagonal, and ends inside one.
const ORDER: usize = 299;
const RIGHT_HAND_SIDES: usize = 3;
const MAX_ROUNDINGS: f64 = 16.0;

/// An element type, and the way to it from the type that residuals are computed in and back.
struct Elements<T> {
    precision: Precision,
    narrow: fn(Complex64) -> T,
    widen: fn(T) -> Complex64,
}

fn fixtures() -> impl Iterator<Item = (&'static str, Fixture<'static>)> {
    settings::families().iter().map(|(family, target)| (family.as_str(), Fixture::on(target)))
}

/// A column-major triangle whose inverse grows by nearly a third with each row.
fn ill_conditioned(triangle: Triangle) -> impl Iterator<Item = Complex64> {
    (0..ORDER * ORDER).map(move |at| match (at % ORDER, at / ORDER) {
        (i, j) if i == j => Complex64::new(0.7, 0.1),
        (i, j) if (i > j) == (triangle == Lower) => Complex64::new(-0.21, -0.03),
        _ => Complex64::ZERO,
    })
}

/// The terms of element `at` of A X, for column-major matrices.
fn terms<'a>(a: &'a [Complex64], x: &'a [Complex64], at: usize) -> impl Iterator<Item = Complex64> {
    (0..ORDER).map(move |k| a[at % ORDER + k * ORDER] * x[at / ORDER * ORDER + k])
}

impl<T: WideElement + Default> Elements<T> {
    fn solves_leave_small_residuals(&self) {
        for (family, fixture) in fixtures() {
            if !fixture.target.supports(self.precision) {
                return settings::report_skip("TRSM residuals: the device has no double precision");
            }
            for triangle in [Lower, Upper] {
                let worst = self.residuals(&fixture, triangle).into_iter().max_by(f64::total_cmp);
                let worst = worst.unwrap();
                assert!(worst <= MAX_ROUNDINGS, "{family}, {triangle:?}: {worst} roundings");
            }
        }
    }

    /// In roundings. B comes from a modest solution, which is where an inverse would lose most.
    fn residuals(&self, fixture: &Fixture, triangle: Triangle) -> Vec<f64> {
        let widen = |values: &[T]| values.iter().copied().map(self.widen).collect::<Vec<_>>();
        let positions = 0..ORDER * RIGHT_HAND_SIDES;
        let a: Vec<T> = ill_conditioned(triangle).map(self.narrow).collect();
        let wide_a = widen(&a);
        let modest: Vec<_> = positions.clone().map(|at| Complex64::cis(at as f64)).collect();
        let product = positions.clone().map(|at| terms(&wide_a, &modest, at).sum());
        let b: Vec<T> = product.map(self.narrow).collect();

        let (a_buffer, b_buffer) = (fixture.upload(&a), fixture.upload(&b));
        let call = clblast::trsm(
            &fixture.queue,
            ColMajor,
            Side::Left,
            triangle,
            Transpose::No,
            NonUnit,
            ORDER,
            RIGHT_HAND_SIDES,
            (self.narrow)(Complex64::ONE),
            Matrix::new(&a_buffer, ORDER),
            Matrix::new(&b_buffer, ORDER),
        );
        let (x, b) = (widen(&fixture.after(call, &b_buffer)), widen(&b));
        let roundings = |at: usize| {
            let scale = b[at].norm() + terms(&wide_a, &x, at).map(Complex64::norm).sum::<f64>();
            let residual = b[at] - terms(&wide_a, &x, at).sum::<Complex64>();
            // Clearing the sign makes a NaN rank as the worst.
            (residual.norm() / scale / self.precision.epsilon()).abs()
        };
        positions.map(roundings).collect()
    }
}

#[test]
fn strsm_leaves_a_few_roundings() {
    let (narrow, widen) = (|z: Complex64| z.re as f32, |x: f32| f64::from(x).into());
    Elements { precision: Precision::Single, narrow, widen }.solves_leave_small_residuals();
}

#[test]
fn dtrsm_leaves_a_few_roundings() {
    let (narrow, widen) = (|z: Complex64| z.re, Complex64::from);
    Elements { precision: Precision::Double, narrow, widen }.solves_leave_small_residuals();
}

#[test]
fn ctrsm_leaves_a_few_roundings() {
    let narrow = |z: Complex64| Complex32::new(z.re as f32, z.im as f32);
    let widen = |z: Complex32| Complex64::new(z.re.into(), z.im.into());
    Elements { precision: Precision::ComplexSingle, narrow, widen }.solves_leave_small_residuals();
}

#[test]
fn ztrsm_leaves_a_few_roundings() {
    let (narrow, widen) = (|z| z, |z| z);
    Elements { precision: Precision::ComplexDouble, narrow, widen }.solves_leave_small_residuals();
}

#[test]
fn ctrsm_divides_by_numbers_whose_squares_do_not_fit() {
    let diagonals = [Complex32::new(3e25, 4e25), Complex32::new(4e-25, -3e-25)];
    for (family, fixture) in fixtures() {
        for diagonal in diagonals {
            let solution = Complex32::new(2.0, -1.0);
            let (a, b) = (fixture.upload(&[diagonal]), fixture.upload(&[diagonal * solution]));
            let (queue, one, op) = (&fixture.queue, Complex32::ONE, Transpose::No);
            let (a, x) = (Matrix::new(&a, 1), Matrix::new(&b, 1));
            let call =
                clblast::trsm(queue, ColMajor, Side::Left, Lower, op, NonUnit, 1, 1, one, a, x);
            let got = fixture.after(call, &b)[0];
            assert!((got - solution).norm() < 1e-5, "{family}: {got} for {diagonal}");
        }
    }
}

#[test]
fn hsyr2k_rounds_once() {
    for (family, fixture) in fixtures() {
        // Below the diagonal, A B^T is 4097, which half cannot hold, and B A^T is -4096.
        let a = fixture.upload(&[64.0, 0.0, 64.0, 1.0].map(f16::from_f32));
        let b = fixture.upload(&[64.0, 1.0, -64.0, 0.0].map(f16::from_f32));
        let result = fixture.upload(&[f16::ZERO; 4]);
        let [a, b, c] = [&a, &b, &result].map(|buffer| Matrix::new(buffer, 2));
        let (queue, op) = (&fixture.queue, Transpose::No);
        let call = clblast::syr2k(queue, RowMajor, Lower, op, 2, 2, f16::ONE, a, b, f16::ZERO, c);
        let expected = [8192.0, 0.0, 1.0, -8192.0].map(f16::from_f32);
        assert_eq!(fixture.after(call, &result), expected, "{family}");
    }
}

#[test]
fn htrmm_rounds_once() {
    // The last row starts and ends with numbers that cancel, beside which half loses the ones.
    let mut a = vec![f16::ONE; ORDER * ORDER];
    a[(ORDER - 1) * ORDER] = f16::from_f32(32768.0);
    a[ORDER * ORDER - 1] = f16::from_f32(-32768.0);
    for (family, fixture) in fixtures() {
        let (a, result) = (fixture.upload(&a), fixture.upload(&[f16::ONE; ORDER]));
        let (a, b) = (Matrix::new(&a, ORDER), Matrix::new(&result, 1));
        let (queue, side, op) = (&fixture.queue, Side::Left, Transpose::No);
        let call =
            clblast::trmm(queue, RowMajor, side, Lower, op, NonUnit, ORDER, 1, f16::ONE, a, b);
        assert_eq!(
            fixture.after(call, &result)[ORDER - 1].to_f32(),
            (ORDER - 2) as f32,
            "{family}"
        );
    }
}
