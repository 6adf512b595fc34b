//! The shapes in which the portable GPU kernel is compiled, and how fast each is.

use super::tuning::Choice;
use crate::types::Precision;

/// The widest load that every buffer is aligned for.
const VECTOR_BYTES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct TileShape {
    /// The rows, columns and depths that a work-group takes at a time.
    pub tile: [usize; 3],
    /// The rows and columns that a work-item sums.
    pub item: [usize; 2],
    /// The values that move as one vector.
    pub run: usize,
    /// The work-groups that a compute unit holds at once.
    pub resident: usize,
    /// In reals, on a compute unit that is full.
    pub multiply_adds_per_ns: f64,
    /// How much longer a work-group takes alone than its share of a full compute unit.
    pub lone_slowdown: f64,
}

impl TileShape {
    pub fn chosen(choice: &Choice, precision: Precision) -> Self {
        Self::new(choice.values(), precision)
    }

    /// Needs one work-item and the 1 KiB of local memory that every device has, and uses more if
    /// it can.
    pub fn last_resort(group_size: usize, precision: Precision) -> Self {
        let side = if group_size >= 4 && precision != Precision::ComplexDouble { 4 } else { 2 };
        Self::new([side, side, 4, 2, 2, 8, 5, 400], precision)
    }

    fn new(values: [usize; 8], precision: Precision) -> Self {
        let [tile_m, tile_n, tile_k, item_m, item_n, resident, speed, lone_percent] = values;
        Self {
            tile: [tile_m, tile_n, tile_k],
            item: [item_m, item_n],
            run: (VECTOR_BYTES / precision.value_bytes()).min(item_m).min(item_n),
            resident,
            multiply_adds_per_ns: speed as f64,
            lone_slowdown: lone_percent as f64 / 100.0,
        }
    }

    pub fn group_size(&self) -> usize {
        self.tile[0] / self.item[0] * (self.tile[1] / self.item[1])
    }

    /// The local memory of `kernels/gemm/tiled.cl` with so many stages, in values.
    pub fn local_values(&self, stages: usize) -> usize {
        let [rows, cols, depths] = self.tile;
        let sheet = cols / self.item[1] * (rows + self.run);
        sheet.max(stages * depths * (rows + cols + 2 * self.run))
    }
}
