//! Products and solves with a triangular matrix.

use super::{sided_sizes, stored_triangle};
use crate::storage::{Form, Matrix, Operand};
use crate::{builder::CaseBuilder, expectation::Rule, sum::Sum};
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
    fn new(builder: &mut CaseBuilder) -> Self {
        if builder.has("side") {
            let (order, rectangle) = sided_sizes(builder);
            let (a, output) =
                (builder.place("a", builder.triangular(order)), builder.place("b", rectangle));
            Self {
                alpha: builder.scalar("alpha"),
                a,
                output,
                a_is_left: builder.is("side", "Left"),
            }
        } else {
            let n = builder.order("n");
            let (name, form) = stored_triangle(builder, builder.triangular(n));
            let (a, output) = (builder.place(name, form), builder.place("x", Form::vector(n)));
            Self { alpha: Complex64::ONE, a, output, a_is_left: true }
        }
    }

    fn op_a(&self, builder: &CaseBuilder) -> Matrix {
        builder.op("a_transpose", builder.load(&self.a))
    }

    /// The product of `a` with what the output holds now.
    fn apply(&self, builder: &CaseBuilder, a: &Matrix) -> Sum {
        let x = builder.load(&self.output);
        if self.a_is_left { Sum::product(a, &x) } else { Sum::product(&x, a) }
    }
}

pub fn multiply(builder: &mut CaseBuilder) {
    let system = System::new(builder);
    builder.fill(&system.a, system.alpha);
    builder.fill(&system.output, system.alpha);
    let product = system.apply(builder, &system.op_a(builder));
    builder.expect(&system.output, product.scaled(system.alpha));
}

pub fn solve(builder: &mut CaseBuilder) {
    let system = System::new(builder);
    if system.alpha != Complex64::ZERO {
        fill_solvable(builder, &system.a);
    }
    expect_solution(builder, &system);
}

pub fn solve_batch(builder: &mut CaseBuilder) {
    let count = builder.batch_count();
    let (order, rectangle) = sided_sizes(builder);
    let triangles = builder.place_batch("a", builder.triangular(order), count);
    let outputs = builder.place_batch("b", rectangle, count);
    let (alpha, a_is_left) = (builder.scalar("alpha"), builder.is("side", "Left"));
    // Members may share an input, so all are filled before any is loaded.
    for a in triangles.iter().filter(|_| alpha != Complex64::ZERO) {
        fill_solvable(builder, a);
    }
    for (a, output) in triangles.into_iter().zip(outputs) {
        expect_solution(builder, &System { alpha, a, output, a_is_left });
    }
}

fn expect_solution(builder: &mut CaseBuilder, system: &System) {
    if system.alpha == Complex64::ZERO {
        let zeros = Sum::of(builder.load(&system.output)).scaled(system.alpha);
        return builder.expect(&system.output, zeros);
    }
    let a = system.op_a(builder);

    // The right-hand side comes from a modest solution, which is where an explicit inverse fails.
    let mut fraction = builder.fractions();
    system.output.store(&mut builder.buffers, |_, _| fraction());
    let b = system.apply(builder, &a).value;
    system.output.store(&mut builder.buffers, |row, column| b[(row, column)]);
    let b = builder.load(&system.output) * system.alpha;
    builder.require(&system.output, Rule::Solves { a, b, a_is_left: system.a_is_left });
}

/// Fills a triangle whose solutions stay finite, half of the time with one ill-conditioned block.
pub fn fill_solvable(builder: &mut CaseBuilder, a: &Operand) {
    let order = a.form.rows;
    let start = builder.random.usize(..=order.saturating_sub(ILL_CONDITIONED_ORDER));
    let block = if builder.rarely(2) { start..start + ILL_CONDITIONED_ORDER } else { 0..0 };
    let damping = 1.0 / ((a.form.kl + a.form.ku + 1) as f64).sqrt();
    let mut fraction = builder.fractions();
    a.store(&mut builder.buffers, |row, column| {
        let value = fraction();
        match (block.contains(&row) && block.contains(&column), row == column) {
            (true, true) => Complex64::from(0.75) + value / 64.0,
            (true, false) => Complex64::from(-0.875) + value / 64.0,
            (false, true) => value + value.re.signum(),
            (false, false) => value * damping,
        }
    });
}
