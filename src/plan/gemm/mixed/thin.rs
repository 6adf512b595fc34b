//! Weights, which are A, times a few tokens of another type. Its time is that of reading the
//! weights.

use super::Products;
use super::convert::{Target, with_converted};
use crate::error::Result;
use crate::plan::gemm::{PROBLEM, Problem, is_k_major};
use crate::plan::{Kernel, Plan, Source, source};
use crate::settings::Family;
use crate::view::{ElementType, Matrix, Memory};

static THIN: Source = source!("gemm_thin":
    PROBLEM, "common/prefetch.cl", "gemm/mixed/blocks.cl", "gemm/mixed/thin.cl");

/// With more, a GEMM on a converted copy is faster. A GPU's GEMM gains more over this kernel.
const MOST_GPU_TOKENS: usize = 16;
const MOST_CPU_TOKENS: usize = 40;

/// The weights that a GPU's work-item and a CPU's core take at once. The second suits work-groups
/// of any size.
const GPU_WIDTH: usize = 4;
const CPU_WIDTH: usize = 16;
/// In a larger work-group, adding up the shares of k would show.
const GPU_GROUP_SIZE: usize = 64;

pub fn suits(plan: &Plan, products: &Products) -> bool {
    let [weights, tokens] = products.operands();
    let is_worthwhile = weights.element.block_bytes().is_some()
        || (weights.element.bytes() == 2 && is_k_major(&weights) && weights.rows > tokens.rows);
    let most = if plan.profile.family == Family::Cpu { MOST_CPU_TOKENS } else { MOST_GPU_TOKENS };
    is_worthwhile && tokens.element.is_narrow_float() && tokens.rows <= most
}

pub fn plan(plan: &mut Plan, products: Products) -> Result<()> {
    let ([_, tokens], stride) = (products.operands(), products.strides[1]);
    let is_in_place = match plan.profile.family {
        // It would widen the tokens again for each few rows of the weights.
        Family::Cpu => tokens.col_stride == 1 && tokens.element == ElementType::F32,
        Family::Gpu => is_aligned(&tokens, stride),
    };
    let target = (!is_in_place).then_some(Target { element: ElementType::F32, is_k_major: true });
    with_converted(plan, products, [None, target], &|plan, part| {
        launch(plan, part);
        Ok(())
    })
}

/// Whether each row is made of aligned vectors along k.
fn is_aligned(x: &Matrix, stride: isize) -> bool {
    let row_stride = if x.rows == 1 { 0 } else { x.row_stride };
    let starts = x.offset | row_stride | stride.unsigned_abs();
    x.col_stride == 1
        && starts.is_multiple_of(GPU_WIDTH)
        && !matches!(x.memory, Memory::Unaligned(_))
}

fn launch(plan: &mut Plan, products @ Products { first, count, strides }: Products) {
    let [weights, tokens] = products.operands();
    // The kernel's views have one type, so that of the tokens counts 16-bit words too.
    let words = tokens.element.bytes() / 2;
    let b =
        Matrix { offset: tokens.offset * words, row_stride: tokens.row_stride * words, ..tokens };
    let strides = [strides[0], strides[1] * words.cast_signed(), strides[2]];
    let problem = Problem::strided(first, [weights, b], count, strides);

    let [rows, tokens_at_once] = tile(plan, tokens.rows);
    let weights_are_aligned =
        weights.element.block_bytes().is_none() && is_aligned(&weights, strides[0]);
    let kernel = problem
        .kernel(plan, &THIN)
        .define("ROWS", rows)
        .define("TOKENS", tokens_at_once)
        .define("TOKEN_TYPE", tokens.element.number());
    let kernel = shaped(plan, kernel, rows * tokens_at_once, weights_are_aligned);
    let [down, across] = problem.tile_grid([rows, tokens_at_once]);
    plan.launch(kernel, down * across * count, &[&problem]);
}

/// The rows of the weights and the tokens in a task. A CPU keeps a SIMD vector for each result.
fn tile(plan: &Plan, tokens: usize) -> [usize; 2] {
    match (plan.profile.family, tokens.next_power_of_two()) {
        (Family::Cpu, 4..) => [2, 4],
        (_, 8..) if plan.profile.device.features.has_few_registers => [2, 8],
        (_, tokens) => [4, tokens.min(8)],
    }
}

/// Gives `kernel` its work-group, each of whose work-items leaves `results` in local memory.
fn shaped(plan: &Plan, kernel: Kernel, results: usize, weights_are_aligned: bool) -> Kernel {
    let room = plan.profile.device.local_memory_bytes / (results * size_of::<f32>()) - 1;
    let group_size = kernel.group_size.min(GPU_GROUP_SIZE).min(1 << room.ilog2());
    let with = |width: usize, is_aligned: bool| {
        let kernel = kernel.clone().with_group_size(group_size);
        plan.step_down(kernel.define("WIDTH", width).define("IS_ALIGNED", is_aligned))
    };
    let usual = with(GPU_WIDTH, weights_are_aligned);
    if usual.group_size >= CPU_WIDTH / GPU_WIDTH { usual } else { with(CPU_WIDTH, false) }
}
