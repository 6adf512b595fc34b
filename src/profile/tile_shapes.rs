//! The shapes in which the portable GPU kernel is compiled, and how fast each is.

use super::Profile;
use crate::types::Precision;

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

const fn shape(
    tile: [usize; 3],
    item: [usize; 2],
    run: usize,
    resident: usize,
    speed: f64,
    lone: f64,
) -> TileShape {
    TileShape { tile, item, run, resident, multiply_adds_per_ns: speed, lone_slowdown: lone }
}

// The speeds are those of an H100. Only their ratios matter, and those hold roughly elsewhere.
const FOUR_BYTES: &[TileShape] = &[
    shape([128, 128, 16], [8, 8], 4, 1, 193.0, 1.0),
    shape([128, 64, 16], [8, 8], 4, 3, 186.0, 1.08),
    shape([64, 64, 16], [8, 4], 4, 5, 160.0, 1.45),
    shape([32, 32, 32], [4, 4], 4, 10, 115.0, 2.2),
    shape([128, 32, 32], [8, 4], 4, 4, 135.0, 1.5),
    shape([32, 128, 32], [4, 8], 4, 4, 135.0, 1.5),
    shape([128, 16, 32], [4, 4], 4, 4, 88.0, 1.6),
    shape([16, 128, 32], [4, 4], 4, 4, 88.0, 1.6),
];

const EIGHT_BYTES: &[TileShape] = &[
    shape([64, 64, 8], [8, 4], 2, 3, 120.0, 1.4),
    shape([32, 32, 16], [4, 4], 2, 8, 90.0, 2.2),
    shape([128, 8, 16], [4, 2], 2, 4, 35.0, 1.6),
    shape([8, 128, 16], [2, 4], 2, 4, 35.0, 1.6),
];

const SIXTEEN_BYTES: &[TileShape] =
    &[shape([64, 32, 8], [4, 4], 1, 2, 90.0, 1.2), shape([16, 16, 16], [2, 2], 1, 8, 50.0, 3.0)];

/// The shapes that fit the device. There is always one.
pub fn tile_shapes(profile: &Profile, precision: Precision) -> impl Iterator<Item = TileShape> {
    let shapes = match precision.value_bytes() {
        4 => FOUR_BYTES,
        8 => EIGHT_BYTES,
        _ => SIXTEEN_BYTES,
    };
    let (group_size, local_bytes) = (profile.group_size, profile.facts.local_memory_bytes);
    let fits = move |shape: &TileShape| {
        shape.group_size() <= group_size
            && 2 * shape.stage_values() * precision.value_bytes() <= local_bytes
    };
    let last_resort =
        (!shapes.iter().any(fits)).then(|| smallest(group_size, shapes[0].run.min(2)));
    shapes.iter().copied().filter(fits).chain(last_resort)
}

/// Needs one work-item and the 1 KiB of local memory that every device has, and uses more if it can.
fn smallest(group_size: usize, run: usize) -> TileShape {
    let side = if group_size >= 4 { 4 } else { 2 };
    shape([side, side, 4], [2, 2], run, 8, 5.0, 4.0)
}

impl TileShape {
    pub fn group_size(&self) -> usize {
        self.tile[0] / self.item[0] * (self.tile[1] / self.item[1])
    }

    /// `STAGE_SIZE` in `kernels/gemm/tiled_feed.cl`.
    pub fn stage_values(&self) -> usize {
        let [rows, cols, depths] = self.tile;
        depths * (rows + cols + 2 * self.run)
    }
}
