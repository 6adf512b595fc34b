//! Converts the operands of a batch in scratch: many members at a time if they are small, and else
//! a panel of one.

use std::ops::Range;

use super::Products;
use crate::error::Result;
use crate::plan::gemm::Product;
use crate::plan::panels::pieces;
use crate::plan::{Plan, Source, source};
use crate::settings::Family;
use crate::view::{ElementType, Matrix, Memory};

static CONVERT: Source = source!("gemm_convert": "gemm/mixed/blocks.cl", "gemm/mixed/convert.cl");

/// The elements that a work-item converts at once. The lines of a copy are padded to whole runs.
const RUN: usize = 16;

/// What an operand is to become.
#[derive(Clone, Copy)]
pub struct Target {
    pub element: ElementType,
    pub is_k_major: bool,
}

type Multiply<'a> = &'a dyn Fn(&mut Plan, Products) -> Result<()>;

/// Has `multiply` plan the products in parts, in which A and B have been converted if they have a
/// target.
pub fn with_converted(
    plan: &mut Plan,
    products: Products,
    targets: [Option<Target>; 2],
    multiply: Multiply,
) -> Result<()> {
    let (operands, sharers) = (products.operands(), targets.iter().flatten().count());
    let (mut heights, mut members) = (operands.map(|x| x.rows), products.count);
    for which in 0..2 {
        let (Some(target), x) = (targets[which], operands[which]) else { continue };
        let room = plan.panel_capacity(target.element) / sharers;
        let most_rows = room / x.cols.next_multiple_of(RUN) / RUN * RUN;
        heights[which] = x.rows.min(most_rows);
        if products.strides[which] != 0 {
            members = members.min((most_rows / x.rows.next_multiple_of(RUN)).max(1));
        }
    }
    for members in pieces(products.count, members) {
        for rows in pieces(operands[0].rows, heights[0]) {
            let band = part_of(products, members.clone(), rows);
            with_a_converted(plan, band, targets[0], &|plan, band| {
                pieces(operands[1].rows, heights[1]).try_for_each(|cols| {
                    let block = part_of(band.transpose(), 0..band.count, cols);
                    with_a_converted(plan, block, targets[1], &|plan, block| {
                        multiply(plan, block.transpose())
                    })
                })
            })?;
        }
    }
    Ok(())
}

/// Some rows of C, in some members.
fn part_of(products: Products, members: Range<usize>, rows: Range<usize>) -> Products {
    let Product { mut a, mut b, mut c, fusion, .. } =
        products.first.block(rows, 0..products.first.c.cols);
    for (x, stride) in [&mut a, &mut b, &mut c].into_iter().zip(products.strides) {
        x.offset = x.offset.wrapping_add_signed(members.start.cast_signed() * stride);
    }
    let fusion = fusion.starting_at([0, 0], members.start);
    let first = Product { a, b, c, fusion, ..products.first };
    Products { first, count: members.len(), ..products }
}

fn with_a_converted(
    plan: &mut Plan,
    products: Products,
    target: Option<Target>,
    multiply: Multiply,
) -> Result<()> {
    let Some(Target { element, is_k_major }) = target else { return multiply(plan, products) };
    let ([a, b], [a_stride, b_stride, _]) = (products.operands(), products.strides);
    let oriented = |x: Matrix| if is_k_major { x.transpose() } else { x };
    let (from, count) = (oriented(a), if a_stride == 0 { 1 } else { products.count });
    let ld = from.rows.next_multiple_of(RUN);
    let length = ld * from.cols;
    plan.with_scratch(count * length * element.bytes(), |plan, scratch| {
        let offset = scratch.byte_offset / element.bytes();
        let to = Matrix::column_major(Memory::Scratch, element, offset, [from.rows, from.cols], ld);

        let kernel = plan.kernel(&CONVERT, from.element).with_output(element).define("WIDTH", RUN);
        let kernel = plan.step_down(kernel);
        let is_cpu = plan.profile.family == Family::Cpu;
        let task_runs = if is_cpu { plan.profile.span.div_ceil(RUN) } else { kernel.group_size };
        let batch = [a_stride.cast_unsigned(), length, count, task_runs];
        plan.launch(kernel, (count * length / RUN).div_ceil(task_runs), &[&from, &to, &batch]);

        let stride = if a_stride == 0 { 0 } else { length.cast_signed() };
        multiply(plan, products.with_operands([oriented(to), b], [stride, b_stride]))
    })
}
