//! Cholesky and LU factorizations, and the solves with their factors.

use super::triangular::fill_solvable;
use crate::storage::{Form, Matrix, Operand, Structure, adjoint};
use crate::{builder::CaseBuilder, expectation::Rule, factors, sum::Sum};
use ndarray::s;
use num_complex::Complex64;

pub fn potrf(builder: &mut CaseBuilder) {
    let (count, n) = (builder.batch_count(), builder.order("n"));
    let members = builder.place_batch("a", builder.triangle(n, Structure::Hermitian), count);
    for (input, info) in
        members.into_iter().zip(builder.place_batch("info", Form::vector(1), count))
    {
        let factor = any_matrix(builder, n, n);
        let mut a = Sum::product(&factor, &adjoint(&factor)).value;
        // Any less, and rounding could make an ill-conditioned one indefinite.
        let margin = 16.0 * n as f64 * builder.precision().epsilon();
        a.diag_mut().mapv_inplace(|element| element * (1.0 + margin));
        let failure = builder.rarely(5).then(|| builder.random.usize(..n));
        if let Some(step) = failure {
            a[(step, step)] = builder.pick(&[-1.0, 0.0, f64::NAN]).into();
        }
        input.store(&mut builder.buffers, |row, column| a[(row, column)]);

        let order = failure.unwrap_or(n);
        let leading = builder.load(&input).slice(s![..order, ..order]).to_owned();
        let output =
            Operand { form: Form { structure: Structure::General, ..input.form }, ..input };
        builder.require(&output, Rule::Cholesky(leading));
        builder.require(&info, Rule::Index(failure.map_or(0, |step| step + 1)));
    }
}

pub fn getrf(builder: &mut CaseBuilder) {
    let (count, [m, n]) = (builder.batch_count(), builder.sizes(["m", "n"]));
    let members = builder.place_batch("a", Form::general(m, n), count);
    let pivots = builder.place_batch("pivots", Form::vector(m.min(n)), count);
    let infos = builder.place_batch("info", Form::vector(1), count);
    for ((output, pivots), info) in members.into_iter().zip(pivots).zip(infos) {
        let (mut a, scales) = (any_matrix(builder, m, n), scales(builder, n));
        // A column of zeros stays one, whatever the rounding.
        let zeros = builder.rarely(5).then(|| builder.random.usize(..m.min(n)));
        zeros.into_iter().for_each(|column| a.column_mut(column).fill(Complex64::ZERO));
        output.store(&mut builder.buffers, |row, column| a[(row, column)] * scales[column]);

        builder.require(&pivots, Rule::Any);
        builder.require(&output, Rule::Lu { a: builder.load(&output), pivots });
        builder.require(&info, Rule::Index(zeros.map_or(0, |column| column + 1)));
    }
}

pub fn potrs(builder: &mut CaseBuilder) {
    let (count, n, [nrhs]) = (builder.batch_count(), builder.order("n"), builder.sizes(["nrhs"]));
    let members = builder.place_batch("a", builder.triangle(n, Structure::General), count);
    let outputs = builder.place_batch("b", Form::general(n, nrhs), count);
    // Members may share an input, so all are filled before any is loaded.
    members.iter().for_each(|factor| fill_solvable(builder, factor));
    for (factor, output) in members.iter().zip(outputs) {
        let factor = builder.load(factor);
        let lower = if builder.is("triangle", "Lower") { factor } else { adjoint(&factor) };
        expect_solution(builder, vec![lower.clone(), adjoint(&lower)], &output);
    }
}

pub fn getrs(builder: &mut CaseBuilder) {
    let (count, n, [nrhs]) = (builder.batch_count(), builder.order("n"), builder.sizes(["nrhs"]));
    let members = builder.place_batch("a", Form::general(n, n), count);
    let all_pivots = builder.place_batch("pivots", Form::vector(n), count);
    let outputs = builder.place_batch("b", Form::general(n, nrhs), count);
    for (both, pivots) in members.iter().zip(&all_pivots) {
        for form in [Form { ku: 0, ..both.form }, Form { kl: 0, ..both.form }] {
            fill_solvable(builder, &Operand { form, ..both.clone() });
        }
        for (step, _, position) in pivots.elements() {
            builder.buffers[pivots.buffer].set_index(position, builder.random.usize(step..n) + 1);
        }
    }
    for ((both, pivots), output) in members.iter().zip(all_pivots).zip(outputs) {
        let [mut lower, upper] = factors::split(&builder.load(both));
        for step in (0..n).rev() {
            let other = builder.buffers[pivots.buffer].index(pivots.position(step, 0)) as usize - 1;
            (0..n).for_each(|column| lower.swap((step, column), (other, column)));
        }
        let mut factors = [lower, upper].map(|x| builder.op("a_transpose", x)).to_vec();
        if !builder.is("a_transpose", "No") {
            factors.reverse();
        }
        expect_solution(builder, factors, &output);
    }
}

/// The right-hand side comes from a modest solution.
fn expect_solution(builder: &mut CaseBuilder, factors: Vec<Matrix>, output: &Operand) {
    let x = fractions(builder, output.form.rows, output.form.columns);
    let b = factors.iter().rev().fold(Sum::of(x), Sum::multiplied_by).value;
    output.store(&mut builder.buffers, |row, column| b[(row, column)]);
    builder.require(output, Rule::SolvesInTurn { factors, b: builder.load(output) });
}

/// At times it is close to a matrix of half its rank, and at times its rows are badly scaled.
fn any_matrix(builder: &mut CaseBuilder, rows: usize, columns: usize) -> Matrix {
    let mut matrix = fractions(builder, rows, columns);
    if builder.rarely(3) {
        let rank = rows.min(columns).div_ceil(2);
        let low_rank =
            Sum::product(&fractions(builder, rows, rank), &fractions(builder, rank, columns));
        matrix = matrix * (builder.precision().epsilon() * 65_536.0) + low_rank.value;
    }
    for (mut row, scale) in matrix.rows_mut().into_iter().zip(scales(builder, rows)) {
        row.mapv_inplace(|element| element * scale);
    }
    matrix
}

fn fractions(builder: &mut CaseBuilder, rows: usize, columns: usize) -> Matrix {
    let (mut fraction, precision) = (builder.fractions(), builder.precision());
    Matrix::from_shape_simple_fn((rows, columns), || precision.nearest(fraction()))
}

/// Ones, or at times powers of two that lie up to twelve orders of magnitude apart.
fn scales(builder: &mut CaseBuilder, count: usize) -> Vec<f64> {
    let most = if builder.rarely(3) { 20 } else { 0 };
    (0..count).map(|_| 2f64.powi(builder.random.i32(-most..=most))).collect()
}
