//! Products and solves with a triangular matrix.

use super::{sided_sizes, stored_triangle};
use crate::storage::{Form, Matrix, Operand};
use crate::{draft::Draft, expectation::Rule, sum::Sum};
use num_complex::Complex64;

/// Enough to magnify an error several hundred thousand times, and no more.
const ILL_CONDITIONED_ORDER: usize = 16;

/// The operands, placed but not filled. A vector is a matrix with A on its left and alpha 1.
struct System {
    alpha: Complex64,
    a: Operand,
    output: Operand,
    a_is_left: bool,
}

impl System {
    fn new(draft: &mut Draft) -> Self {
        if draft.has("side") {
            let (order, rectangle) = sided_sizes(draft);
            let (a, output) =
                (draft.place("a", draft.triangular(order)), draft.place("b", rectangle));
            Self { alpha: draft.scalar("alpha"), a, output, a_is_left: draft.is("side", "Left") }
        } else {
            let n = draft.order("n");
            let (name, form) = stored_triangle(draft, draft.triangular(n));
            let (a, output) = (draft.place(name, form), draft.place("x", Form::vector(n)));
            Self { alpha: Complex64::ONE, a, output, a_is_left: true }
        }
    }

    fn op_a(&self, draft: &Draft) -> Matrix {
        draft.op("a_transpose", draft.load(&self.a))
    }

    /// The product of `a` with what the output holds now.
    fn apply(&self, draft: &Draft, a: &Matrix) -> Sum {
        let x = draft.load(&self.output);
        if self.a_is_left { Sum::product(a, &x) } else { Sum::product(&x, a) }
    }
}

pub fn multiply(draft: &mut Draft) {
    let system = System::new(draft);
    draft.fill(&system.a, system.alpha);
    draft.fill(&system.output, system.alpha);
    let product = system.apply(draft, &system.op_a(draft));
    draft.expect(&system.output, product.scaled(system.alpha));
}

pub fn solve(draft: &mut Draft) {
    let system = System::new(draft);
    if system.alpha == Complex64::ZERO {
        let zeros = Sum::of(draft.load(&system.output)).scaled(system.alpha);
        return draft.expect(&system.output, zeros);
    }
    fill_solvable(draft, &system.a);
    let a = system.op_a(draft);

    // The right-hand side comes from a modest solution, which is where an explicit inverse fails.
    let mut fraction = draft.fractions();
    system.output.store(&mut draft.buffers, |_, _| fraction());
    let b = system.apply(draft, &a).value;
    system.output.store(&mut draft.buffers, |row, column| b[(row, column)]);
    let b = draft.load(&system.output) * system.alpha;
    draft.require(&system.output, Rule::Solves { a, b, a_is_left: system.a_is_left });
}

/// Fills a triangle whose solutions stay finite, half of the time with one ill-conditioned block.
fn fill_solvable(draft: &mut Draft, a: &Operand) {
    let order = a.form.rows;
    let start = draft.random.usize(..=order.saturating_sub(ILL_CONDITIONED_ORDER));
    let block = if draft.rarely(2) { start..start + ILL_CONDITIONED_ORDER } else { 0..0 };
    let damping = 1.0 / ((a.form.below + a.form.above + 1) as f64).sqrt();
    let mut fraction = draft.fractions();
    a.store(&mut draft.buffers, |row, column| {
        let value = fraction();
        match (block.contains(&row) && block.contains(&column), row == column) {
            (true, true) => Complex64::from(0.75) + value / 64.0,
            (true, false) => Complex64::from(-0.875) + value / 64.0,
            (false, true) => value + value.re.signum(),
            (false, false) => value * damping,
        }
    });
}
