//! The shapes in which the tensor-core kernels are compiled, and their speeds on an H100.

use crate::types::Precision;

/// A main loop in `kernels/gemm/nvidia/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    MmaHalf,
    MmaDouble,
    WgmmaHalf,
    TmaHalf,
    WgmmaSplit,
}

use Method::*;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub method: Method,
    /// The rows, columns and depths that a work-group takes at a time.
    pub tile: [usize; 3],
    /// The rows and columns that a warp sums.
    pub warp: [usize; 2],
    pub stages: usize,
    /// The work-groups that a compute unit holds at once.
    pub resident: usize,
    /// In reals, on a compute unit that is full.
    pub multiply_adds_per_ns: f64,
    /// How much longer a work-group takes alone than its share of a full compute unit.
    pub lone_slowdown: f64,
}

const fn shape(
    method: Method,
    tile: [usize; 3],
    warp: [usize; 2],
    stages: usize,
    (resident, multiply_adds_per_ns, lone_slowdown): (usize, f64, f64),
) -> Shape {
    Shape { method, tile, warp, stages, resident, multiply_adds_per_ns, lone_slowdown }
}

const HALF: &[Shape] = &[
    shape(TmaHalf, [256, 128, 64], [256, 16], 4, (1, 3300.0, 1.0)),
    shape(WgmmaHalf, [256, 128, 64], [256, 16], 4, (1, 3100.0, 1.0)),
    shape(WgmmaHalf, [128, 128, 64], [128, 16], 5, (1, 2700.0, 1.0)),
    shape(MmaHalf, [128, 128, 32], [64, 64], 2, (2, 1400.0, 1.4)),
    shape(MmaHalf, [64, 64, 64], [32, 32], 2, (5, 1200.0, 2.0)),
];

/// A stage holds one of the three parts of a value.
const SINGLE: &[Shape] = &[shape(WgmmaSplit, [128, 128, 64], [128, 16], 6, (1, 400.0, 1.0))];

const DOUBLE: &[Shape] = &[
    shape(MmaDouble, [128, 128, 16], [64, 32], 4, (1, 235.0, 1.0)),
    shape(MmaDouble, [128, 64, 16], [32, 32], 4, (2, 222.0, 1.0)),
    shape(MmaDouble, [64, 64, 16], [32, 32], 2, (4, 210.0, 1.3)),
    shape(MmaDouble, [32, 32, 16], [32, 16], 4, (6, 140.0, 1.6)),
];

const COMPLEX_DOUBLE: &[Shape] = &[
    shape(MmaDouble, [64, 64, 8], [32, 16], 3, (1, 238.0, 1.0)),
    shape(MmaDouble, [32, 32, 8], [32, 16], 4, (6, 208.0, 2.0)),
];

const HOPPER: usize = 90;
/// NVIDIA promises no more, less the 1 KiB that aligning the stages costs. That its OpenCL allows
/// far more has been seen on Hopper alone.
const USUAL_LOCAL_BYTES: usize = 47 << 10;

/// The shapes that a GPU of this compute capability can run.
pub fn shapes(capability: usize, precision: Precision) -> impl Iterator<Item = Shape> {
    let shapes = match precision {
        Precision::Half => HALF,
        Precision::Single => SINGLE,
        Precision::Double => DOUBLE,
        Precision::ComplexDouble => COMPLEX_DOUBLE,
        Precision::ComplexSingle => &[],
    };
    shapes.iter().copied().filter(move |shape| {
        let has_instructions = match shape.method {
            MmaHalf => capability >= 80,
            // The chips for graphics take these instructions, but have no tensor cores for them.
            MmaDouble => matches!(capability, 80 | HOPPER | 100),
            WgmmaHalf | TmaHalf | WgmmaSplit => capability == HOPPER,
        };
        let fits = capability == HOPPER || shape.staged_bytes(precision) < USUAL_LOCAL_BYTES;
        has_instructions && fits
    })
}

impl Shape {
    pub fn group_size(&self) -> usize {
        self.tile[0] / self.warp[0] * (self.tile[1] / self.warp[1]) * 32
    }

    /// Starting and storing a tile take about as long as this many depths.
    pub fn overhead_depths(&self) -> usize {
        match self.method {
            WgmmaHalf | TmaHalf => 384,
            MmaHalf => 192,
            MmaDouble | WgmmaSplit => 64,
        }
    }

    /// For the launch that describes the operands to the copy engine.
    pub fn seconds_before(&self) -> f64 {
        if self.method == TmaHalf { 4e-6 } else { 0.0 }
    }

    fn staged_bytes(&self, precision: Precision) -> usize {
        let [rows, cols, depths] = self.tile;
        self.stages * (rows + cols) * depths * precision.element_bytes()
    }
}
