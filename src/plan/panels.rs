//! Matrices in scratch, and how work of any size is cut into panels that fit there.

use std::ops::Range;

use super::{Plan, extra};
use crate::error::Result;
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Memory};

/// What stays free for the products that read a panel.
const RESERVED_BYTES: usize = 56 << 20;
/// Leading dimensions are multiples of this many elements, so that GEMM may use vector loads.
pub(super) const LD_ALIGNMENT: usize = 8;
/// Smaller ones are not padded, so that padding adds less than an eighth to a panel.
const SMALLEST_PADDED_LD: usize = 8 * LD_ALIGNMENT;
/// Panels end where GEMM's tiles do.
pub(super) const TILE_SIDE: usize = 128;

impl Plan {
    /// How many elements the panels that exist at one time may have together.
    pub(super) fn panel_capacity(&self, element: ElementType) -> usize {
        elements_that_fit(self.scratch_left().saturating_sub(RESERVED_BYTES), element)
    }

    /// Lends a dense matrix in scratch to the launches that `add` adds. It has the type and the
    /// layout of `like`, since copies are fastest between matrices of one layout.
    pub(super) fn with_panel<T>(
        &mut self,
        [rows, cols]: [usize; 2],
        like: Matrix,
        add: impl FnOnce(&mut Self, Matrix) -> T,
    ) -> T {
        let is_row_major = like.col_stride == 1;
        let (major_extent, minor_extent) = if is_row_major { (cols, rows) } else { (rows, cols) };
        let alignment = if major_extent < SMALLEST_PADDED_LD { 1 } else { LD_ALIGNMENT };
        let (ld, bytes) = (major_extent.next_multiple_of(alignment), like.element.bytes());
        self.with_scratch(ld * minor_extent * bytes, |plan, scratch| {
            let offset = scratch.byte_offset / bytes;
            let panel = Matrix::column_major(
                Memory::Scratch,
                like.element,
                offset,
                [major_extent, minor_extent],
                ld,
            );
            add(plan, if is_row_major { panel.transpose() } else { panel })
        })
    }

    /// Has `add` compute `c` in scratch, and copies it out. Sums of several passes read what the
    /// passes before have written, which a write-only buffer does not allow.
    pub(super) fn accumulate_in_scratch(
        &mut self,
        c: Matrix,
        add: impl FnOnce(&mut Self, Matrix) -> Result<()>,
    ) -> Result<()> {
        self.with_panel([c.rows, c.cols], c, |plan, panel| {
            add(plan, Matrix { kl: c.kl, ku: c.ku, mirror: c.mirror, ..panel })?;
            extra::copy(plan, Scalar::ONE, panel, c);
            Ok(())
        })
    }
}

/// How many elements fit in panels of so many bytes, with room for their padding.
pub(super) fn elements_that_fit(bytes: usize, element: ElementType) -> usize {
    bytes / 9 * 8 / element.bytes()
}

/// Cuts `0..length` into few pieces of like size, none longer than `limit`.
pub(super) fn pieces(length: usize, limit: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let unit = if limit < length && limit >= TILE_SIDE { TILE_SIDE } else { 1 };
    let count = length.div_ceil(limit / unit * unit);
    let size = length.div_ceil(count).next_multiple_of(unit);
    (0..length).step_by(size).map(move |start| start..length.min(start + size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_the_length_within_the_limit() {
        for length in [1, 127, 128, 1000, 4097] {
            for limit in [1, 100, 128, 300, 1000, 5000] {
                assert!(pieces(length, limit).flatten().eq(0..length));
                assert!(pieces(length, limit).all(|piece| piece.len() <= limit));
            }
        }
    }

    #[test]
    fn pieces_are_whole_tiles_and_of_like_size() {
        assert!(pieces(4100, 4096).eq([0..2176, 2176..4100]));
    }
}
