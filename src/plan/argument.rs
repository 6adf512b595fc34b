//! How values and views become kernel arguments.

use super::Scratch;
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Memory, Mirror, Packing, Vector};

/// One argument of `clSetKernelArg`.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Memory(Memory),
    Table(Table),
    /// Those of the hand-over.
    Counters,
    /// A pointer that the kernel never follows. No finished launch has one.
    Unused,
    Bytes {
        bytes: [u8; 64],
        len: usize,
    },
}

/// Host data that a plan uploads, as its position in `Plan::tables`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Table(pub usize);

impl Argument {
    /// A vector of the first `count` of `parts`.
    fn vector<const SIZE: usize, const N: usize>(parts: [[u8; SIZE]; N], count: usize) -> Self {
        let mut bytes = [0; 64];
        bytes[..SIZE * N].copy_from_slice(parts.as_flattened());
        Self::Bytes { bytes, len: SIZE * count }
    }

    fn longs<const N: usize>(values: [i64; N]) -> Self {
        Self::vector(values.map(i64::to_ne_bytes), N)
    }
}

/// Not every driver takes a null buffer, so the one before it stands in for each unused one. That
/// is the output, which a driver that tracks writes by argument must not take for stale.
pub(super) fn fill_unused(arguments: &mut [Argument]) {
    let mut last = None;
    for argument in arguments {
        match argument {
            Argument::Memory(memory) => last = Some(*memory),
            Argument::Unused => *argument = Argument::Memory(last.expect("an operand comes first")),
            _ => {}
        }
    }
}

/// Something that can be passed to a kernel.
pub trait Pass {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>);
}

/// One after the other.
impl Pass for &[&dyn Pass] {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        self.iter().for_each(|part| part.pass(accumulator, arguments));
    }
}

/// As an `index`.
impl Pass for usize {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(Argument::longs([*self as i64]));
    }
}

/// As a `long2`, `long4` or `long8`.
impl<const N: usize> Pass for [usize; N] {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        const { assert!(matches!(N, 2 | 4 | 8)) };
        arguments.push(Argument::longs(self.map(|value| value as i64)));
    }
}

/// As a `long4`.
impl Pass for [isize; 4] {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(Argument::longs(self.map(|value| value as i64)));
    }
}

/// As an `int`.
impl Pass for bool {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(Argument::vector([i32::from(*self).to_ne_bytes()], 1));
    }
}

/// As a `value`.
impl Pass for Scalar {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        let (parts, count) = ([self.re, self.im], accumulator.parts());
        arguments.push(match accumulator.is_double() {
            true => Argument::vector(parts.map(f64::to_ne_bytes), count),
            false => Argument::vector(parts.map(|part| (part as f32).to_ne_bytes()), count),
        });
    }
}

/// As a `global` pointer.
impl Pass for Memory {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(Argument::Memory(*self));
    }
}

/// As a `global` pointer.
impl Pass for Option<Table> {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(self.map_or(Argument::Unused, Argument::Table));
    }
}

/// As `SCRATCH(name)`.
impl Pass for Option<Scratch> {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(self.map_or(Argument::Unused, |_| Argument::Memory(Memory::Scratch)));
        self.map_or(0, |scratch| scratch.byte_offset).pass(accumulator, arguments);
    }
}

/// As `SCRATCH(name)`.
impl Pass for Scratch {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        Some(*self).pass(accumulator, arguments);
    }
}

/// As `VECTOR(name)`.
impl Pass for Option<Vector> {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        match self {
            Some(vector) => vector.pass(accumulator, arguments),
            None => arguments.extend([Argument::Unused, Argument::longs([0; 4])]),
        }
    }
}

/// As `VECTOR(name)`.
impl Pass for Vector {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        let view =
            [self.offset as i64, self.len as i64, self.stride as i64, i64::from(self.conjugated)];
        arguments.extend([Argument::Memory(self.memory), Argument::longs(view)]);
    }
}

/// As `MATRIX(name)`.
impl Pass for Matrix {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        // In the order of the bits in view.cl.
        let traits = [
            self.conjugated,
            self.unit_diagonal,
            self.mirror != Mirror::None,
            self.mirror == Mirror::Hermitian,
            self.packing != Packing::None,
            matches!(self.packing, Packing::GrowingRows | Packing::ShrinkingRows),
            matches!(self.packing, Packing::ShrinkingColumns | Packing::ShrinkingRows),
        ];
        let traits = traits.iter().rev().fold(0, |bits, &set| bits << 1 | usize::from(set));
        self.memory.pass(accumulator, arguments);
        [
            self.offset,
            self.rows,
            self.cols,
            self.row_stride,
            self.col_stride,
            self.kl,
            self.ku,
            traits,
        ]
        .pass(accumulator, arguments);
    }
}
