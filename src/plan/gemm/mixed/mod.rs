//! Products whose A and B differ in type, or are int8 or in blocks. GEMM kernels take two operands
//! of one type, unless a vendor has one for blocks, so the others are converted in scratch. With
//! few tokens that would take most of the time, so `gemm_thin` reads the weights as they lie.

mod convert;
#[cfg(test)]
mod tests;
mod thin;

use self::convert::{Target, with_converted};
use super::{Batch, Problem, Product, is_k_major, select};
use crate::error::Result;
use crate::plan::Plan;
use crate::settings::Family;
use crate::types::Scalar;
use crate::view::ElementType::{self, *};
use crate::view::{Matrix, Memory};

/// Some rows of both operands must fit in scratch.
pub const LONGEST_CONVERTED_K: usize = 1 << 19;
/// So many products of -128 and -128 still fit in an int32.
pub const LONGEST_INT8_K: usize = i32::MAX as usize / (128 * 128);

/// Products of one shape. The strides are those of A, B and C.
#[derive(Clone, Copy)]
pub struct Products {
    pub first: Product,
    pub count: usize,
    pub strides: [isize; 3],
}

impl Products {
    fn transpose(self) -> Self {
        let [a, b, c] = self.strides;
        Self { first: self.first.transpose(), strides: [b, a, c], ..self }
    }

    /// A and the transpose of B, so that k counts the columns of both.
    fn operands(&self) -> [Matrix; 2] {
        [self.first.a, self.first.b.transpose()]
    }

    fn with_operands(self, [a, b]: [Matrix; 2], [a_stride, b_stride]: [isize; 2]) -> Self {
        let first = Product { a, b: b.transpose(), ..self.first };
        Self { first, strides: [a_stride, b_stride, self.strides[2]], ..self }
    }
}

/// For any types that `GemmEx` allows together.
pub fn plan(plan: &mut Plan, mut products: Products) -> Result<()> {
    let Product { alpha, a, b, .. } = products.first;
    if a.element == b.element && a.element != I8 {
        return of_one_type(plan, products);
    }
    if alpha == Scalar::ZERO {
        // They are not read, so any type will do.
        (products.first.a.element, products.first.b.element) = (F32, F32);
        return of_one_type(plan, products);
    }
    if a.element == I8 {
        return of_int8(plan, products);
    }
    // The kernels that take blocks have them as B.
    let by_weights =
        if a.element.block_bytes().is_some() { products.transpose() } else { products };
    let Products { first, count, strides } = by_weights;
    let problem = Problem::strided(first, by_weights.operands(), count, strides);
    if problem.has_blocks()
        && let Some(chosen) = select::remembered_choice(plan, &problem)
    {
        return chosen.launch(plan, &problem);
    }
    if let Some(oriented) =
        [products, products.transpose()].into_iter().find(|x| thin::suits(plan, x))
    {
        return thin::plan(plan, oriented);
    }
    let element = common_type(plan, a.element, b.element);
    let targets = products
        .operands()
        .map(|x| (x.element != element).then_some(Target { element, is_k_major: is_k_major(&x) }));
    with_converted(plan, products, targets, &of_one_type)
}

fn of_one_type(plan: &mut Plan, Products { first, count, strides }: Products) -> Result<()> {
    super::batched(plan, first, &Batch::strided(count, strides))
}

/// fp32 holds every value of each type. Blocks are rounded to the other operand's 16-bit type
/// instead, if that lets matrix instructions multiply them.
fn common_type(plan: &Plan, a: ElementType, b: ElementType) -> ElementType {
    let instructions = plan.profile.device.features.matrix_instructions;
    let has_instruction = |x| instructions.iter().any(|it| it.inputs.contains(&x));
    match (a, b) {
        (Q4_0 | Q8_0, tokens) | (tokens, Q4_0 | Q8_0)
            if plan.profile.family == Family::Gpu && has_instruction(tokens) =>
        {
            tokens
        }
        _ => F32,
    }
}

/// An operand that does not consist of aligned pairs along k is copied into that form.
fn of_int8(plan: &mut Plan, products: Products) -> Result<()> {
    plan.accumulator = I32;
    let (operands, strides) = (products.operands(), products.strides);
    let targets = [0, 1].map(|which| {
        let x @ Matrix { offset, cols, row_stride, .. } = operands[which];
        let is_even = (offset | cols | row_stride | strides[which].unsigned_abs()) % 2 == 0;
        // With one pair in each row, the view would no longer say that it is k-major.
        let has_pairs = is_even && row_stride > 2 && !matches!(x.memory, Memory::Unaligned(_));
        (!has_pairs).then_some(Target { element: I8, is_k_major: true })
    });
    with_converted(plan, products, targets, &|plan, part| {
        let as_pairs = |x: Matrix| Matrix {
            element: I8x2,
            offset: x.offset / 2,
            cols: x.cols.div_ceil(2),
            row_stride: x.row_stride / 2,
            ..x
        };
        let [a_stride, b_stride, _] = part.strides.map(|stride| stride / 2);
        of_one_type(plan, part.with_operands(part.operands().map(as_pairs), [a_stride, b_stride]))
    })
}
