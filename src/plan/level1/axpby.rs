//! AXPBY, whose scalars may come from buffers.

use super::{VECTORIZED, shortest_span};
use crate::plan::{Argument, Pass, Plan, Source, source};
use crate::profile::tuning::Work;
use crate::types::Scalar;
use crate::view::{ElementType, Vector};

static AXPBY: Source = source!("level1_axpby":
    "common/fp_barrier.cl", "common/divide.cl", VECTORIZED, "level1/axpby.cl");

/// `given` times a quotient of two stored values, each of which is 1 if it is absent.
pub struct Factor {
    pub given: Scalar,
    pub numerator: Option<Vector>,
    pub denominator: Option<Vector>,
}

/// y = alpha x + beta y.
pub fn plan(plan: &mut Plan, alpha: Factor, x: Vector, beta: Factor, y: Vector) {
    plan.tuned_for(Work::Axpy, plan.kernel(&AXPBY, y.element), |plan, kernel| {
        let span = shortest_span(plan);
        plan.launch(kernel, y.len.div_ceil(span), &[&span, &x, &alpha, &beta, &y]);
    });
}

/// As `FACTOR(name)`.
impl Pass for Factor {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        for part in [&self.given as &dyn Pass, &self.numerator, &self.denominator] {
            part.pass(accumulator, arguments);
        }
    }
}
