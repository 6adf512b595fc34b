//! The kernels for one of LU's panels.

use super::{BALLOT_BYTES, Integers, SHARED_GROUP_SIZE, TEAMS, values_in_registers};
use crate::plan::{Files, Kernel, Plan, Source, files, source};
use crate::settings::Family;
use crate::view::Matrix;

const PIVOTING: Files = files!("common/fp_barrier.cl", "common/divide.cl", "factor/pivot.cl");
static IN_MEMORY: Source = source!("lu_panel": TEAMS, PIVOTING, "factor/lu.cl");
static IN_REGISTERS: Source =
    source!("lu_registers": TEAMS, PIVOTING, "factor/search.cl", "factor/lu_registers.cl");
static BY_STEPS: Source =
    source!("lu_step": TEAMS, PIVOTING, "factor/search.cl", "factor/lu_step.cl");

/// The sizes of team that the kernels are built for.
const TEAM_SIZES: [usize; 6] = [4, 8, 16, 32, 64, 256];
const LARGEST_TEAM: usize = TEAM_SIZES[TEAM_SIZES.len() - 1];
/// In memory, a GPU's work-item keeps the loads of so many rows in flight, and a CPU so many bytes
/// of sums.
const GPU_STRIP: usize = 4;
const CPU_STRIP_BYTES: usize = 128;
/// In registers, a work-item has at most so many columns and rows.
const WIDEST_SLAB: usize = 16;
const MOST_ROWS: usize = 32;
/// With less, the loads of one work-group take longer than a launch for each step.
const NARROWEST_SLAB: usize = 2;
/// Each number of rows costs a compile, and fewer than these would save little.
const FEWEST_OF_SEVERAL_ROWS: usize = 4;
/// Every work-group of a step reads the `Nominee` of each task of the one before.
const MOST_NOMINEES: usize = 256;
const NOMINEE_BYTES: usize = 16;

pub struct PanelKernel {
    pub kernel: Kernel,
    pub team: usize,
    /// Whether it exchanges the rows of the panel's own columns.
    pub exchanges: bool,
}

/// The columns of a slab that a GPU's work-group has room for, if a panel has so many rows.
fn slab_width(plan: &Plan, rows: usize) -> usize {
    let own_rows = rows.div_ceil(plan.profile.group_size).next_power_of_two();
    if own_rows > MOST_ROWS { 0 } else { values_in_registers(plan) / own_rows }
}

/// The columns in a GPU's panel of so many rows. Each slab reads all earlier ones again, and each
/// panel costs four launches.
pub fn gpu_width(plan: &Plan, rows: usize) -> usize {
    match slab_width(plan, rows) {
        ..NARROWEST_SLAB => 16,
        slab => (4 * slab).min(32),
    }
}

/// Factorizes a panel with a launch for each column, if it is too tall for one work-group's
/// registers, and tells whether it did. It leaves the exchanges, and `info`, to later launches.
pub fn by_steps(plan: &mut Plan, panel: Matrix, first: usize, pivots: Integers) -> bool {
    let run = (values_in_registers(plan) / 4).clamp(2, WIDEST_SLAB);
    let kernel = plan
        .kernel(&BY_STEPS, panel.element)
        .define("LARGEST_TEAM", LARGEST_TEAM)
        .define("RUN", run);
    let tasks = panel.rows.div_ceil(LARGEST_TEAM).min(MOST_NOMINEES);
    let bytes = 2 * tasks * NOMINEE_BYTES + panel.rows * size_of::<i32>();
    let is_taken = plan.profile.family == Family::Gpu
        && panel.rows > LARGEST_TEAM
        && slab_width(plan, panel.rows) < NARROWEST_SLAB
        && bytes <= plan.scratch_left()
        && !plan.is_refused_in_all_groups(|| kernel.clone());
    if is_taken {
        plan.with_scratch(bytes, |plan, state| {
            for step in -1..panel.cols.cast_signed() {
                let (kernel, step) = (plan.step_down(kernel.clone()), step.cast_unsigned());
                plan.launch(kernel, tasks, &[&panel, &[first, step], &Some(pivots), &state]);
            }
        });
    }
    is_taken
}

impl PanelKernel {
    /// For one of the panels of A, which may have up to `width` columns.
    pub fn choose(plan: &Plan, a: &Matrix, panel: &Matrix, width: usize) -> Self {
        // By the whole matrix, so that its panels share their compiled variants.
        let team = TEAM_SIZES.into_iter().find(|&team| team >= a.rows).unwrap_or(LARGEST_TEAM);
        Self::in_registers(plan, a, panel, team.min(plan.profile.group_size), width)
            .unwrap_or_else(|| Self::in_memory(plan, panel, team))
    }

    fn in_registers(
        plan: &Plan,
        a: &Matrix,
        panel: &Matrix,
        team: usize,
        width: usize,
    ) -> Option<Self> {
        let fewest_rows = if a.rows <= team { 1 } else { FEWEST_OF_SEVERAL_ROWS };
        let rows = panel.rows.div_ceil(team).next_power_of_two().max(fewest_rows);
        // Each step works on a whole slab, so a few columns are best taken in narrow ones.
        let widest = if a.cols <= 16 {
            4
        } else if a.cols <= 32 {
            8
        } else {
            WIDEST_SLAB
        };
        let slab = (values_in_registers(plan) / rows).min(widest).min(team);
        let steps = width.min(a.rows).next_power_of_two().max(slab);
        let group_size = team.max(SHARED_GROUP_SIZE).min(plan.profile.group_size);
        let kernel = plan
            .kernel(&IN_REGISTERS, panel.element)
            .with_group_size(group_size)
            .define("LARGEST_TEAM", team)
            .define("ROWS", rows)
            .define("WIDTH", slab)
            .define("MOST_STEPS", steps)
            .define("IS_COLUMN_MAJOR", panel.row_stride == 1);
        let local_bytes = group_size / team * (steps + 1) * (slab * plan.accumulator.bytes() + 16);
        let fits = slab > 0
            && rows <= MOST_ROWS
            && steps <= team
            && local_bytes <= plan.profile.device.local_memory_bytes;
        (fits && !plan.is_refused(&kernel)).then_some(Self { kernel, team, exchanges: rows == 1 })
    }

    fn in_memory(plan: &Plan, panel: &Matrix, team: usize) -> Self {
        let (team, strip) = match plan.profile.family {
            Family::Cpu => (1, CPU_STRIP_BYTES / plan.accumulator.bytes()),
            Family::Gpu => (team, if team == LARGEST_TEAM { GPU_STRIP } else { 1 }),
        };
        let room = 1 << (plan.profile.device.local_memory_bytes / BALLOT_BYTES).ilog2();
        let kernel = plan
            .kernel(&IN_MEMORY, panel.element)
            .with_group_size(plan.profile.group_size.min(team.max(SHARED_GROUP_SIZE)).min(room))
            .define("LARGEST_TEAM", team)
            .define("STRIP", strip)
            .define("IS_COLUMN_MAJOR", panel.row_stride == 1);
        Self { kernel: plan.step_down(kernel), team, exchanges: true }
    }
}
