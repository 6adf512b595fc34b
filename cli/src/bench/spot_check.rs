//! A check of some hundred elements of a result, cheap enough for the largest workloads.

use super::data::Data;
use super::factor_check;
use super::problem::Problem;
use super::reference::{self, Coordinate, Sum};
use crate::workload::{Operation, Workload};
use anyhow::{Result, ensure};
use fastrand::Rng;
use oxblast_verify::{Complex64, HostBuffer, Precision};
use rayon::prelude::*;

const MOST_ELEMENTS: usize = 256;
/// Fewer elements are checked when each is a long sum.
const MOST_TERMS: usize = 1_000_000;
/// An output of more elements is read only where it is checked.
const READ_WHOLE: usize = 1 << 18;

pub struct SpotCheck<'a> {
    problem: &'a Problem,
    expected: Vec<(Coordinate, Sum)>,
}

impl<'a> SpotCheck<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        if problem.layer.is_some() || problem.workload.operation == Operation::Factor {
            return Self { problem, expected: Vec::new() };
        }
        let workload @ Workload { batch, .. } = &problem.workload;
        let output = workload.operand(workload.output());
        let last =
            Coordinate { member: batch - 1, row: output.rows - 1, column: output.columns - 1 };
        let mut expected = vec![(last, reference::expected(problem, last))];
        let count = (MOST_TERMS / expected[0].1.terms).min(batch * output.rows * output.columns);
        expected.par_extend((1..count.min(MOST_ELEMENTS)).into_par_iter().map(|seed| {
            let mut random = Rng::with_seed(seed as u64);
            let [member, row, column] =
                [*batch, output.rows, output.columns].map(|end| random.usize(..end));
            let [row, column] =
                if output.stores(row, column) { [row, column] } else { [column, row] };
            let at = Coordinate { member, row, column };
            (at, reference::expected(problem, at))
        }));
        Self { problem, expected }
    }

    /// Checks the output after one call. `read` fills bytes from a byte offset in its buffer.
    pub fn check(&self, mut read: impl FnMut(usize, &mut [u8]) -> Result<()>) -> Result<()> {
        if let Some(case) = &self.problem.layer {
            let mut after = vec![0; case.matrices[2].bytes.len()];
            read(0, &mut after)?;
            return Ok(case.compare_sample(&after)?);
        }
        let workload @ Workload { operation, .. } = &self.problem.workload;
        let (output, before) =
            (workload.operand(workload.output()), self.problem.data(workload.output()));
        let precision = before.period.precision();
        let mut elements = |first, length| {
            let mut period = HostBuffer::zeros(precision, length);
            read(first * precision.bytes(), period.bytes_mut()).map(|()| Data { period, length })
        };
        if *operation == Operation::Search {
            let (got, expected) =
                (elements(workload.offset, 1)?.period.index(0), self.problem.extreme());
            ensure!(got as usize == expected, "wrong result: index {got}, not {expected}");
            return Ok(());
        }
        if *operation == Operation::Factor {
            return factor_check::check(self.problem, &elements(0, before.length)?);
        }
        let is_read_whole = *operation == Operation::Solve || before.length <= READ_WHOLE;
        let whole = is_read_whole.then(|| elements(0, before.length)).transpose()?;
        let got: Vec<Sum> = match &whole {
            Some(solution) if *operation == Operation::Solve => (self.expected.par_iter())
                .map(|&(at, _)| reference::product(self.problem, solution, at))
                .collect(),
            _ => (self.expected.iter())
                .map(|(at, _)| {
                    let position = output.position(at.member, at.row, at.column);
                    let value = match &whole {
                        Some(whole) => whole.get(position),
                        None => elements(position, 1)?.get(0),
                    };
                    // These write only a real part.
                    let is_real = matches!(operation, Operation::Norm | Operation::AbsoluteSum);
                    Ok(if is_real { Complex64::from(value.re) } else { value }.into())
                })
                .collect::<Result<_>>()?,
        };
        for (&(at, expected), got) in self.expected.iter().zip(got) {
            ensure!(
                agree(precision, got, expected),
                "wrong result: {:.6}, not {:.6}, at [{}, {}]",
                got.value,
                expected.value,
                at.row,
                at.column
            );
        }
        Ok(())
    }
}

fn agree(precision: Precision, got: Sum, expected: Sum) -> bool {
    // Errors in terms of both signs cancel; those in a growing total add up at random.
    let drift = 4.0 * (expected.terms as f64).sqrt() * expected.value.l1_norm();
    let tolerance = precision.epsilon() * (32.0 * (expected.magnitude + got.magnitude) + drift);
    let is_near = |got: f64, value: f64| {
        (precision.round(value - tolerance)..=precision.round(value + tolerance)).contains(&got)
    };
    tolerance.is_finite()
        && is_near(got.value.re, expected.value.re)
        && is_near(got.value.im, expected.value.im)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::routines;

    #[test]
    fn an_untouched_output_fails() {
        let others = ["hgemm:9:batch=2", "sgemm:600x600x2", "sdot:3000000"].map(String::from);
        for text in routines().map(|(name, _)| format!("{name}:9")).chain(others) {
            let problem = Problem::new(Workload::parse(&text).unwrap());
            let untouched = problem.buffers[problem.output_buffer()].whole();
            let read = |offset, bytes: &mut [u8]| {
                bytes.copy_from_slice(&untouched.bytes()[offset..][..bytes.len()]);
                Ok(())
            };
            assert!(SpotCheck::new(&problem).check(read).is_err(), "{text}");
        }
    }
}
