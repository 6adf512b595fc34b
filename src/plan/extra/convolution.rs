//! im2col and col2im, and convolution as im2col followed by a batched GEMM.

use std::ops::Range;

use crate::error::Result;
use crate::plan::gemm::{self, Batch, Product};
use crate::plan::panels::pieces;
use crate::plan::{Argument, Pass, Plan, Source, source};
use crate::types::Scalar;
use crate::validate::convolution::{Axis, Geometry};
use crate::view::{ElementType, Matrix, Vector};

static IM2COL: Source = source!("im2col": "extra/geometry.cl", "extra/im2col.cl");
static COL2IM: Source = source!("col2im": "extra/geometry.cl", "extra/col2im.cl");

/// The rows that a work-item of im2col fills. They amortise the divisions that find its
/// coordinates.
const ITEM_ROWS: usize = 16;

/// All matrices are row-major without gaps. A row is an image, a kernel, or what one kernel makes
/// of one image.
#[derive(Clone, Copy)]
pub struct Convolution {
    pub geometry: Geometry,
    pub images: Matrix,
    pub kernels: Matrix,
    pub results: Matrix,
}

/// Each row of `images` gets an equal number of the rows of `columns`. They hold the block of the
/// image's whole im2col matrix that starts at `corner`.
pub fn im2col(
    plan: &mut Plan,
    geometry: Geometry,
    images: Matrix,
    corner: [usize; 2],
    columns: Matrix,
) {
    let item_cols = item_cols(plan);
    let kernel = plan
        .kernel(&IM2COL, images.element)
        .define("ITEM_ROWS", ITEM_ROWS)
        .define("ITEM_COLS", item_cols);
    let kernel = plan.step_down(kernel);
    let items_down = (columns.rows / images.rows).div_ceil(ITEM_ROWS) * images.rows;
    let tasks = (items_down * columns.cols.div_ceil(item_cols)).div_ceil(kernel.group_size);
    plan.launch(kernel, tasks, &[&geometry, &images, &corner, &columns]);
}

/// Adds each element of `columns` to the pixel of `image` that `im2col` would take it from.
pub fn col2im(plan: &mut Plan, geometry: Geometry, columns: Matrix, image: Vector) {
    let kernel =
        plan.step_down(plan.kernel(&COL2IM, image.element).define("ITEM_COLS", item_cols(plan)));
    let tasks = image.len.div_ceil(item_cols(plan) * kernel.group_size);
    plan.launch(kernel, tasks, &[&geometry, &columns, &image]);
}

/// Takes as many images at a time as scratch holds im2col matrices, or else a part of one.
pub fn convolve(plan: &mut Plan, convolution: Convolution) -> Result<()> {
    let Convolution { geometry, images, kernels, .. } = convolution;
    let (patch_size, outputs) = (geometry.patch_size(), geometry.outputs());
    if is_pointwise(geometry.down) && is_pointwise(geometry.across) {
        // Such an image is its own im2col matrix.
        let rows = images.rows * patch_size;
        let columns = Matrix { rows, cols: outputs, row_stride: outputs, ..images };
        let all = Part { images: 0..images.rows, k_range: 0..patch_size, outputs: 0..outputs };
        return multiply(plan, kernels, &all, columns, all.first_result(convolution));
    }
    let capacity = plan.panel_capacity(images.element);
    let kc = patch_size.min(capacity);
    for outputs in pieces(outputs, capacity / kc) {
        for images in pieces(images.rows, capacity / (kc * outputs.len())) {
            let part = Part { images, k_range: 0..patch_size, outputs: outputs.clone() };
            let result = part.first_result(convolution);
            if kc == patch_size {
                im2col_and_multiply(plan, convolution, &part, result)?;
                continue;
            }
            // Only a patch of millions is cut, and then half rounds more than once. The part is
            // one output of one image.
            plan.accumulate_in_scratch(result, |plan, accumulators| {
                pieces(patch_size, kc).try_for_each(|k_range| {
                    im2col_and_multiply(
                        plan,
                        convolution,
                        &Part { k_range, ..part.clone() },
                        accumulators,
                    )
                })
            })?;
        }
    }
    Ok(())
}

/// The same block of the im2col matrices of some images.
#[derive(Clone)]
struct Part {
    images: Range<usize>,
    k_range: Range<usize>,
    outputs: Range<usize>,
}

impl Part {
    /// What the kernels make of its first image. The other images' results follow without a gap.
    fn first_result(&self, Convolution { kernels, results, .. }: Convolution) -> Matrix {
        let first = self.images.start * kernels.rows;
        results.block(first..first + kernels.rows, self.outputs.clone())
    }
}

fn im2col_and_multiply(
    plan: &mut Plan,
    convolution: Convolution,
    part: &Part,
    first_result: Matrix,
) -> Result<()> {
    let images = convolution.images.block(part.images.clone(), 0..convolution.images.cols);
    plan.with_panel(
        [images.rows * part.k_range.len(), part.outputs.len()],
        images,
        |plan, panel| {
            im2col(
                plan,
                convolution.geometry,
                images,
                [part.k_range.start, part.outputs.start],
                panel,
            );
            multiply(plan, convolution.kernels, part, panel, first_result)
        },
    )
}

/// Applies the kernels to `part`, whose blocks lie one below the other in `columns`.
fn multiply(
    plan: &mut Plan,
    kernels: Matrix,
    part: &Part,
    columns: Matrix,
    c: Matrix,
) -> Result<()> {
    let a = kernels.block(0..kernels.rows, part.k_range.clone());
    let b = columns.block(0..part.k_range.len(), 0..columns.cols);
    let beta = if part.k_range.start == 0 { Scalar::ZERO } else { Scalar::ONE };
    let stride_of = |x: Matrix| (x.rows * x.row_stride) as isize;
    let batch = Batch::strided(part.images.len(), [0, stride_of(b), stride_of(c)]);
    gemm::batched(plan, Product::new(Scalar::ONE, a, b, beta, c), &batch)
}

fn is_pointwise(axis: Axis) -> bool {
    axis.taps == 1 && axis.pad == 0 && axis.outputs == axis.pixels
}

/// The consecutive elements that one work-item writes. On a GPU it is one, for coalescing.
fn item_cols(plan: &Plan) -> usize {
    if plan.profile.group_size == 1 { 512 } else { 1 }
}

/// As `AXIS(down), AXIS(across)`.
impl Pass for Geometry {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        for Axis { pixels, taps, pad, stride, dilation, outputs } in [self.down, self.across] {
            [pixels, taps, pad, stride, dilation, outputs, usize::from(self.is_flipped), 0]
                .pass(accumulator, arguments);
        }
    }
}
