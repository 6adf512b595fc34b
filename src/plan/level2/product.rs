//! GEMV for any storage: chooses the kernel, and launches it.

use std::ops::Range;

use super::tiling::{CPU_LONGEST_SUM, Extent, Tiling, cpu_block_rows, loads_in_flight};
use super::{is_column_major, symmetric};
use crate::plan::fusion::Fusion;
use crate::plan::level1::partials::Partials;
use crate::plan::level1::{VECTORIZED, map};
use crate::plan::{Files, Kernel, Plan, Source, files, source};
use crate::profile::tuning::Work;
use crate::settings::Family;
use crate::types::Scalar;
use crate::view::{Matrix, Packing, Vector};

/// The stored part of any matrix, and sums over the work-items that share a row.
pub(super) const ROW_SUMS: Files = files!("level2/storage.cl", "level2/row_reduce.cl");
/// From the partial sums of a block of rows to its part of y.
pub(super) const BLOCK_SUMS: Files = files!(
    "common/handover.cl",
    "level1/partials.cl",
    "common/fusion.cl",
    "common/activation.cl",
    "common/epilogue.cl",
    "level2/block_sums.cl"
);
const DENSE: Files = files!("common/scheduling_fence.cl", "level1/vec128.cl", "level2/dense.cl");

static DENSE_COLUMNS: Source = source!("level2_dense_columns":
    "level2/storage.cl", BLOCK_SUMS, DENSE, "level2/dense_columns.cl", "level2/product.cl");
static DENSE_ROWS: Source = source!("level2_dense_rows":
    "level2/storage.cl", BLOCK_SUMS, DENSE, "level2/dense_rows.cl", "level2/product.cl");
static STRUCTURED: Source = source!("level2_structured":
    ROW_SUMS, BLOCK_SUMS, "level2/structured.cl", "level2/product.cl");
static CPU: Source = source!("level2_cpu":
    "level2/storage.cl", BLOCK_SUMS, VECTORIZED, "level2/cpu.cl", "level2/product.cl");

/// y = alpha A x + beta y. A and x have one type, and y may have another. A zero alpha leaves A
/// and x unread, and a zero beta y.
pub fn multiply(plan: &mut Plan, alpha: Scalar, a: Matrix, x: Vector, beta: Scalar, y: Vector) {
    if alpha == Scalar::ZERO {
        return map::scale_or_clear(plan, beta, y);
    }
    let product = Product::whole(alpha, a, x, beta, y);
    if !symmetric::try_add(plan, &product) {
        product.add_to(plan);
    }
}

/// Products of one shape, with the strides of A, x and y from one to the next.
#[derive(Clone, Copy)]
pub struct Batch {
    pub count: usize,
    pub strides: [isize; 3],
    /// With y as the one column of C.
    pub fusion: Fusion,
}

/// `multiply` for each member of a batch, where alpha is not zero.
pub fn multiply_batch(
    plan: &mut Plan,
    alpha: Scalar,
    a: Matrix,
    x: Vector,
    beta: Scalar,
    y: Vector,
    batch: Batch,
) {
    Product::whole(alpha, a, x, beta, y).add_batch_to(plan, batch);
}

/// `multiply` for a submatrix of A, which unlike a block may be of any storage and lie anywhere.
/// x has an element for each column of A, and y for each row of the submatrix.
pub(super) struct Product {
    pub alpha: Scalar,
    pub a: Matrix,
    pub x: Vector,
    pub beta: Scalar,
    pub y: Vector,
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Product {
    fn whole(alpha: Scalar, a: Matrix, x: Vector, beta: Scalar, y: Vector) -> Self {
        Self { alpha, a, x, beta, y, rows: 0..a.rows, cols: 0..a.cols }
    }

    pub fn add_to(&self, plan: &mut Plan) {
        self.add_batch_to(plan, Batch { count: 1, strides: [0; 3], fusion: Fusion::NONE });
    }

    fn add_batch_to(&self, plan: &mut Plan, batch: Batch) {
        plan.tuned_for(Work::Gemv, self.kernel(plan, &batch.fusion), |plan, kernel| {
            self.launch(plan, kernel, batch)
        });
    }

    fn kernel(&self, plan: &Plan, fusion: &Fusion) -> Kernel {
        let typed = |source| {
            let kernel = Partials::kernel(plan, source, self.a.element);
            fusion.define(kernel.with_output(self.y.element))
        };
        let best = if plan.profile.family == Family::Cpu {
            typed(&CPU)
                .define("MAX_BLOCK_ROWS", cpu_block_rows(plan))
                .define("LONGEST_SUM", CPU_LONGEST_SUM)
        } else if self.is_dense() {
            let by_columns = is_column_major(&self.a);
            typed(if by_columns { &DENSE_COLUMNS } else { &DENSE_ROWS })
                .define("IN_FLIGHT", loads_in_flight(plan, self.a.element, by_columns))
        } else {
            typed(&STRUCTURED)
        };
        // The structured kernel is the simplest, and takes any matrix.
        if plan.is_refused_in_all_groups(|| best.clone()) { typed(&STRUCTURED) } else { best }
    }

    fn tiling(&self, plan: &Plan, source: &Source, members: usize) -> Tiling {
        let (rows, cols) = (self.rows.len(), self.cols.len());
        let extent = Extent { rows, cols, width: cols.min(self.a.kl + self.a.ku + 1), members };
        if *source == CPU {
            Tiling::cpu(plan, extent, self.is_dense())
        } else if *source == DENSE_COLUMNS {
            Tiling::dense_columns(plan, self.a.element, extent)
        } else if *source == DENSE_ROWS {
            Tiling::dense_rows(plan, self.a.element, extent)
        } else {
            Tiling::structured(plan, extent)
        }
    }

    /// Whether strides alone find every element of the submatrix.
    fn is_dense(&self) -> bool {
        let Self { a, rows, cols, .. } = self;
        let misses_diagonal = rows.end <= cols.start || cols.end <= rows.start;
        a.is_dense() || (a.packing == Packing::None && misses_diagonal && a.stores(rows, cols))
    }

    fn launch(&self, plan: &mut Plan, kernel: Kernel, Batch { count, strides, fusion }: Batch) {
        let Self { alpha, a, x, beta, y, rows, cols } = self;
        let Tiling { block_rows, threads_per_row, splits, split_cols } =
            self.tiling(plan, kernel.source, count);
        let member_blocks = rows.len().div_ceil(block_rows);
        let batch = [strides[0], strides[1], strides[2], count.cast_signed()];
        let submatrix = [rows.start, rows.end, cols.start, cols.end];
        let tiling = [block_rows, threads_per_row, member_blocks, splits, split_cols, 0, 0, 0];

        let results = member_blocks * count;
        let tasks = results * splits;
        let bytes = if splits == 1 { 0 } else { tasks * block_rows * plan.accumulator.bytes() };
        let partials = Partials { tasks, results, bytes };
        let fusion = fusion.with_stand_in(a.memory);
        partials.launch(
            plan,
            kernel,
            &[&fusion, alpha, a, x, beta, y, &batch, &submatrix, &tiling],
        );
    }
}
