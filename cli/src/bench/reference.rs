//! Single elements of a problem's result, computed on the host.

use super::data::Data;
use super::problem::{Problem, ROTATION};
use crate::workload::{Operation, Structure, Transpose, Workload};
use oxblast_verify::Complex64;
use rayon::prelude::*;
use std::ops::{Add, Range};

/// Shorter sums are not shared among threads.
const LONG_SUM: usize = 1 << 16;

/// An element of the output.
#[derive(Clone, Copy)]
pub struct Coordinate {
    pub member: usize,
    pub row: usize,
    pub column: usize,
}

/// A value, with what bounds its rounding errors.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub value: Complex64,
    pub magnitude: f64,
    pub terms: usize,
}

/// What an element must hold after a call. For a solve, it is what `product` must give back there.
pub fn expected(problem: &Problem, at: Coordinate) -> Sum {
    let workload @ Workload { routine, n, transposes, .. } = &problem.workload;
    let Coordinate { member, row, column } = at;
    let matrix = |name, transpose| elements(workload, name, problem.data(name), member, transpose);
    let vector = |name| {
        let x = matrix(name, Transpose::No);
        move |index| x(index, 0)
    };
    let old = matrix(workload.output(), Transpose::No)(row, column);
    let unscaled = match workload.operation {
        Operation::Product => product(problem, problem.data(nth_operand(workload, 1)), at),
        Operation::Factor => unreachable!("factors have a check of their own"),
        Operation::Solve => Sum { terms: workload.order(), ..old.into() },
        Operation::Update | Operation::TwoSidedUpdate => update(problem, at),
        Operation::Copy => matrix(nth_operand(workload, 0), transposes[0])(row, column).into(),
        Operation::Hadamard => (vector("x")(row) * vector("y")(row)).into(),
        Operation::Rotation => {
            Sum::from(ROTATION[0] * old) + Sum::from(-ROTATION[1] * vector("x")(row))
        }
        Operation::Dot => {
            let (x, y) = (vector("x"), vector("y"));
            sum(0..*n, |i| if *routine == "Dotc" { x(i).conj() } else { x(i) } * y(i))
        }
        Operation::Norm => {
            let x = vector("x");
            let norm = sum(0..*n, |i| x(i).norm_sqr().into()).value.sqrt();
            Sum { terms: *n, ..norm.into() }
        }
        Operation::AbsoluteSum => {
            let x = vector("x");
            sum(0..*n, |i| x(i).l1_norm().into())
        }
        Operation::Sum => sum(0..*n, vector("x")),
        Operation::Search => Complex64::from(problem.extreme() as f64).into(),
    };
    Sum { value: problem.scalar("alpha") * unscaled.value, ..unscaled }
        + Sum::from(problem.scalar("beta") * old)
}

/// An element of the product of A, on its side, with a second operand that holds `data`.
pub fn product(problem: &Problem, data: &Data, at: Coordinate) -> Sum {
    let workload @ Workload { transposes, is_right, .. } = &problem.workload;
    let (Coordinate { member, row, column }, name) = (at, nth_operand(workload, 0));
    let a = elements(workload, name, problem.data(name), member, transposes[0]);
    let b = elements(workload, nth_operand(workload, 1), data, member, transposes[1]);
    let form = workload.operand(name);
    let k = if transposes[0] == Transpose::No { form.columns } else { form.rows };
    // No element further from the diagonal is stored or mirrored.
    let (reach, diagonal) = (form.band[0].max(form.band[1]), if *is_right { column } else { row });
    sum(diagonal.saturating_sub(reach)..k.min(diagonal + reach + 1), |inner| match is_right {
        true => b(row, inner) * a(inner, column),
        false => a(row, inner) * b(inner, column),
    })
}

fn update(problem: &Problem, Coordinate { row, column, .. }: Coordinate) -> Sum {
    let workload @ Workload { routine, k, transposes, .. } = &problem.workload;
    let first = nth_operand(workload, 0);
    let second = Some(nth_operand(workload, 1)).filter(|name| *name != workload.output());
    let [x, y] = [first, second.unwrap_or(first)]
        .map(|name| elements(workload, name, problem.data(name), 0, transposes[0]));
    let conjugates = workload.structure == Structure::Hermitian || *routine == "Gerc";
    let adjoint = |value: Complex64| if conjugates { value.conj() } else { value };
    let one_side = sum(0..*k, |inner| x(row, inner) * adjoint(y(column, inner)));
    match workload.operation {
        Operation::Update => one_side,
        _ => one_side + sum(0..*k, |inner| y(row, inner) * adjoint(x(column, inner))),
    }
}

fn nth_operand(workload: &Workload, n: usize) -> &'static str {
    workload.operands().nth(n).expect("the routine has so many operands")
}

/// Any element of an operand's `transpose`, stored or implied.
pub fn elements<'a>(
    workload: &Workload,
    name: &str,
    data: &'a Data,
    member: usize,
    transpose: Transpose,
) -> impl Fn(usize, usize) -> Complex64 + Sync + use<'a> {
    let (operand, is_unit) = (workload.operand(name), workload.is_unit);
    let stored = move |row, column| data.get(operand.position(member, row, column));
    let element = move |row, column| match operand.structure {
        Structure::Triangular if row == column && is_unit => Complex64::ONE,
        Structure::Hermitian if row == column => stored(row, row).re.into(),
        _ if operand.stores(row, column) => stored(row, column),
        Structure::Symmetric if operand.stores(column, row) => stored(column, row),
        Structure::Hermitian if operand.stores(column, row) => stored(column, row).conj(),
        _ => Complex64::ZERO,
    };
    move |row, column| match transpose {
        Transpose::No => element(row, column),
        Transpose::Yes => element(column, row),
        Transpose::Conjugate => element(column, row).conj(),
    }
}

fn sum(indices: Range<usize>, term: impl Fn(usize) -> Complex64 + Sync) -> Sum {
    let terms = indices.into_par_iter().with_min_len(LONG_SUM).map(|index| term(index).into());
    terms.reduce(Sum::default, Sum::add)
}

impl From<Complex64> for Sum {
    fn from(value: Complex64) -> Self {
        Self { value, magnitude: value.l1_norm(), terms: 1 }
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            magnitude: self.magnitude + other.magnitude,
            terms: self.terms + other.terms,
        }
    }
}
