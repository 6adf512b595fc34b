//! The GPU family's kernel for a block on the diagonal of a triangular system, which TRSM and TRSV
//! share. A work-group solves as many rows as it has work-items, for a few right-hand sides.

use super::factor::Stack;
use super::handover::Counters;
use super::{Files, Kernel, Plan, Source, files, source};
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Packing};

const SUBSTITUTION: Files = files!(
    "common/fp_barrier.cl",
    "common/divide.cl",
    "solve/system.cl",
    "solve/squares.cl",
    "solve/triangle.cl",
    "solve/top_rows.cl",
    "solve/substitution.cl"
);

static DIAGONAL: Source = Source {
    has_form_for_mesa: true,
    ..source!("solve_diagonal": SUBSTITUTION, "solve/diagonal.cl")
};
static LOOK_AHEAD: Source = Source {
    has_form_for_mesa: true,
    ..source!("solve_look_ahead": "common/handover.cl", SUBSTITUTION, "solve/look_ahead.cl")
};

/// Work-groups that share a compute unit fill each other's waits, up to about this many.
const GROUPS_PER_UNIT: usize = 2;

/// About this many tasks of an update, one after the other, take as long as solving a block.
const UPDATES_PER_UNIT: usize = 4;

/// What a work-group takes at a time.
#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    /// The columns of A.
    panel: usize,
    /// The columns of B.
    cols: usize,
}

impl Shape {
    /// The best for so many systems with `right_hand_sides`, as far as the registers go.
    fn best(plan: &Plan, order: usize, right_hand_sides: usize, systems: usize) -> Self {
        let device = &plan.profile.device;
        let register_bytes = if device.features.has_few_registers { 64 } else { 128 };
        let widest = register_bytes / plan.accumulator.bytes();
        let panel = (widest / plan.accumulator.parts()).clamp(4, 16);
        // Narrow tasks end sooner, as long as the device runs them all at once.
        let is_one_wave = |cols: &usize| {
            let tasks = right_hand_sides.div_ceil(*cols);
            tasks == 1 || tasks * systems <= GROUPS_PER_UNIT * device.compute_units
        };
        let cols = [1, 4].into_iter().find(is_one_wave).unwrap_or(widest);
        let panel = match (cols, device.features.has_few_registers) {
            // Each panel waits for memory once, and one column leaves room for a wider one.
            (1, false) => widest.min(16),
            // Intel's compiler spills that form with a wider panel.
            (4, true) => panel.min(8),
            _ => panel,
        };
        // A batch would pay for idle work-items with each member.
        let rows = if systems == 1 { usize::MAX } else { order.next_power_of_two() };
        Self { rows: rows.min(plan.profile.group_size), panel, cols }
    }

    /// This and ever smaller ones, down to a single element.
    fn steps_down(self) -> impl Iterator<Item = Self> {
        (0..=self.rows.ilog2()).rev().flat_map(move |log| {
            let (rows, panel) = (1 << log, self.panel.min(1 << (log / 2)));
            let cols = self.cols.min(usize::div_ceil(rows, 4));
            [panel, panel.div_ceil(2)].map(|panel| Self { rows, panel, cols })
        })
    }

    /// At least the size of `Workspace` in `substitution.cl`.
    fn local_bytes(self, value: ElementType) -> usize {
        let Self { rows, panel, cols } = self;
        let padding = 8 * 16;
        panel * (rows + 2 * panel + 4 * cols + 9) * value.bytes() + padding
    }
}

pub struct Substitution {
    shape: Shape,
    kernel: Kernel,
}

impl Substitution {
    /// The best for the next launch that fits the device and that the driver has not refused.
    pub fn choose(plan: &Plan, a: &Matrix, right_hand_sides: usize, systems: usize) -> Self {
        let with_kernel = |shape: Shape| {
            let kernel = plan.kernel(&DIAGONAL, a.element).with_group_size(shape.rows);
            let kernel = kernel.define("PANEL", shape.panel).define("COLS", shape.cols);
            Self { shape, kernel: kernel.define("IS_PACKED", a.packing != Packing::None) }
        };
        let fits = |shape: &Shape| {
            shape.local_bytes(plan.accumulator) <= plan.profile.device.local_memory_bytes
        };
        let mut choices = Shape::best(plan, a.rows, right_hand_sides, systems)
            .steps_down()
            .filter(fits)
            .map(with_kernel);
        let accepted = choices.find(|choice| !plan.is_refused(&choice.kernel));
        accepted.unwrap_or_else(|| with_kernel(Shape { rows: 1, panel: 1, cols: 1 }))
    }

    /// The order of the largest block that it solves. It is a power of two.
    pub fn rows(&self) -> usize {
        self.shape.rows
    }

    /// Solves for the unknowns from row `first` of A on. `b` has their rows, which alpha scales.
    pub fn launch(self, plan: &mut Plan, alpha: Scalar, a: Stack, b: Stack, first: usize) {
        let tasks = b.first.cols.div_ceil(self.shape.cols);
        let batch = [a.stride, b.stride, tasks.cast_signed(), 0];
        plan.launch(self.kernel, tasks * b.count, &[&alpha, &a.first, &b.first, &first, &batch]);
    }

    /// Its form for the steps of TRSV, if the next launch may be one.
    pub fn with_look_ahead(&self, plan: &Plan) -> Option<LookAhead> {
        let handover = Some(plan.handover()?);
        let kernel = Kernel { source: &LOOK_AHEAD, handover, ..self.kernel.clone() };
        Some(LookAhead { shape: self.shape, kernel }).filter(|x| !x.is_refused(plan))
    }
}

/// A kernel that updates a vector with the block that was solved last, and solves the next one.
pub struct LookAhead {
    shape: Shape,
    kernel: Kernel,
}

impl LookAhead {
    pub fn is_refused(&self, plan: &Plan) -> bool {
        plan.is_refused(&self.kernel)
    }

    /// The most rows that it should be given. GEMV is faster at updates, so these must be few
    /// enough to end while the next block is solved. It is a power of two.
    pub fn reach(&self, plan: &Plan) -> usize {
        let rows = UPDATES_PER_UNIT * plan.profile.device.compute_units * self.shape.panel;
        1 << rows.max(2 * self.shape.rows).ilog2()
    }

    /// `x` has the rows of A from `first` on. Substitution has just been through `solved` of them:
    /// one whole block, or none.
    pub fn launch(&self, plan: &mut Plan, a: Matrix, x: Matrix, first: usize, solved: usize) {
        let tasks = if solved == 0 { 1 } else { (x.rows - solved).div_ceil(self.shape.panel) };
        let counters = (tasks > 1).then_some(Counters);
        // The counters come with scratch.
        plan.with_scratch(usize::from(counters.is_some()), |plan, _| {
            plan.launch(self.kernel.clone(), tasks, &[&a, &x, &first, &solved, &counters]);
        });
    }
}
