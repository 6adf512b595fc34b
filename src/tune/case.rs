//! What a search is for, and the sample calls that represent it.

use crate::error::Result;
use crate::plan::gemm::{self, Batch, Product};
use crate::plan::level2::update::{self, Term};
use crate::plan::{Plan, extra, level1, level2};
use crate::profile::tuning::{Choice, Class, Rule, Scope, Sizes, Subject, Work};
use crate::types::Scalar;
use crate::view::{Matrix, Memory};

/// The calls that one rule would serve.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub subject: Subject,
    pub scope: Scope,
    /// What candidates are timed on.
    pub sample: Sample,
    /// Another call in the scope, with ragged edges.
    second: Sample,
}

/// One call. Every work is described as a product: AXPY is m by 1 by 1, DOT 1 by 1 by k, and so on.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub sizes: Sizes,
    /// For A and for B.
    pub transposed: [bool; 2],
}

impl Case {
    pub fn of_class(subject: Subject, class: Class, is_cpu: bool) -> Self {
        // A GPU needs more work to show its speed than a CPU can do in a moment.
        let scale = if is_cpu { 1 } else { 2 };
        let (long, odd) = (2048 * scale, 1531 * scale + 1);
        let [sizes, second] = match class {
            Class::Small => [[128, 128, 128, 1], [51, 67, 83, 1]],
            Class::Medium => [[512, 512, 512, 1], [349 * scale, 383 * scale + 1, 367 * scale, 1]],
            Class::Large => [[long / 2, long / 2, long / 2, 1], [1031 * scale, 1049, 1021, 1]],
            Class::Tall => [[long, 16, long / 2, 1], [odd, 27, odd / 2, 1]],
            Class::Wide => [[16, long, long / 2, 1], [27, odd, odd / 2, 1]],
            Class::Deep => [[64, 64, 8 * long, 1], [93, 101, 4 * odd, 1]],
            Class::Batch => [[64, 64, 64, long / 16], [19, 23, 29, odd / 4]],
        };
        let sample = Sample { sizes, transposed: [false; 2] };
        let second = Sample { sizes: second, transposed: [true, false] };
        Self { subject, scope: Scope::Class(class), sample, second }
    }

    /// Further samples on which the best candidate must be right, and no slower.
    pub fn confirmations(&self) -> Vec<Sample> {
        if self.scope != Scope::Any {
            return vec![self.second];
        }
        // A rule without a shape serves every size, and both transposes.
        let of_side = |side: usize, is_transposed| {
            let sizes = match self.subject.work {
                Work::Axpy => [side * side, 1, 1, 1],
                Work::Dot => [1, 1, side * side, 1],
                Work::Gemv => [side, 1, side, 1],
                _ => [side, side, 1, 1],
            };
            Sample { sizes, transposed: [is_transposed, false] }
        };
        vec![of_side(201, false), of_side(2047, false), of_side(2047, true)]
    }

    pub fn rule(&self, choice: Option<Choice>) -> Rule {
        Rule { subject: self.subject, scope: self.scope, choice }
    }

    pub fn of_sample(subject: Subject, sample: Sample) -> Self {
        let scope = if subject.work == Work::Gemm { Scope::Near(sample.sizes) } else { Scope::Any };
        let ragged = |size: usize| if size > 8 { (size - size / 8) | 1 } else { size };
        Self {
            subject,
            scope,
            sample,
            second: Sample { sizes: sample.sizes.map(ragged), ..sample },
        }
    }
}

impl Sample {
    /// The rows and columns of A, of B, and of C, which is the result.
    pub fn dimensions(&self, work: Work) -> [[usize; 2]; 3] {
        let [m, n, k, _] = self.sizes;
        if work == Work::Omatcopy { [[m, n], [1, 1], [m, n]] } else { [[m, k], [k, n], [m, n]] }
    }

    /// Each buffer holds one matrix for each member of the batch, without gaps.
    pub fn plan(&self, plan: &mut Plan, subject: Subject, buffers: [Memory; 3]) -> Result<()> {
        let (work, element) = (subject.work, subject.precision.element());
        let dimensions = self.dimensions(work);
        let [a, b, c] = [0, 1, 2].map(|operand| {
            let (memory, [rows, cols]) = (buffers[operand], dimensions[operand]);
            match self.transposed.get(operand) {
                Some(true) => {
                    Matrix::column_major(memory, element, 0, [cols, rows], cols).transpose()
                }
                _ => Matrix::column_major(memory, element, 0, [rows, cols], rows),
            }
        });
        let (column, row) = (Matrix::first_column, |x: Matrix| x.transpose().first_column());
        // C is read, and yet does not grow from call to call.
        let (alpha, beta) = (Scalar::ONE, -Scalar::ONE);
        let product = Product::new(alpha, a, b, beta, c);
        match (work, self.sizes[3]) {
            (Work::Gemm, 1) => gemm::gemm(plan, product)?,
            (Work::Gemm, count) => {
                let strides = dimensions.map(|[rows, cols]| (rows * cols) as isize);
                gemm::batched(plan, product, &Batch::strided(count, strides))?;
            }
            (Work::Axpy, _) => level1::map::add(plan, alpha, column(a), column(c)),
            (Work::Dot, _) => level1::reduce::dot(plan, row(a), column(b), column(c)),
            (Work::Gemv, _) => {
                level2::product::multiply(plan, alpha, a, column(b), beta, column(c))
            }
            (Work::Ger, _) => {
                update::update(plan, c, Term { alpha, x: column(a), y: row(b) }, None)
            }
            (Work::Omatcopy, _) => extra::copy(plan, alpha, a, c),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_samples_lie_in_the_scope() {
        let sgemm = "sgemm".parse().unwrap();
        let classes =
            [true, false].map(|is_cpu| Class::ALL.map(|x| Case::of_class(sgemm, x, is_cpu)));
        let named = [[1, 8, 9, 1], [11_008, 12, 4096, 1], [16, 16, 16, 1000]]
            .map(|sizes| Case::of_sample(sgemm, Sample { sizes, transposed: [false; 2] }));
        for case in classes.as_flattened().iter().chain(&named) {
            for sample in [case.sample, case.second] {
                assert!(case.scope.distance(sample.sizes).is_some(), "{case:?}");
            }
        }
    }
}
