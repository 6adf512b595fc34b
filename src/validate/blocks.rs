//! Weights in GGUF's blocks. A caller counts them in bytes, since a tensor may lie anywhere in a
//! model's file.

use super::Check;
use crate::arguments::RawStrided;
use crate::error::{Error, Result};
use crate::types::{Layout, Transpose};
use crate::view::{BLOCK_WEIGHTS, ElementType, Matrix};

/// As `Check::strided`, for a matrix of so many rows of k weights.
pub fn strided(
    raw: RawStrided,
    element: ElementType,
    count: usize,
    [rows, k]: [usize; 2],
    has_contiguous_rows: bool,
) -> Result<(Matrix, isize)> {
    let operand = raw.buffer.operand;
    if !has_contiguous_rows {
        return Err(Error::InvalidValue(format!(
            "{operand} is in {element:?} blocks, which must lie along k: change {operand}_transpose"
        )));
    }
    if !k.is_multiple_of(BLOCK_WEIGHTS) {
        let text = format!("k is {k}, and {element:?} needs a multiple of {BLOCK_WEIGHTS}");
        return Err(Error::InvalidDimension(text));
    }
    let row_bytes = k / BLOCK_WEIGHTS * element.block_bytes().expect("the type has blocks");
    let (bytes, stride) = Check::new(ElementType::I8).strided(
        raw,
        count,
        Layout::RowMajor,
        Transpose::No,
        [rows, row_bytes],
    )?;
    let Matrix { offset, row_stride, .. } = bytes;
    if !(raw.buffer.origin | offset | row_stride | stride.unsigned_abs()).is_multiple_of(2) {
        let text = format!("each row of {operand} must start on an even byte, as its scales do");
        return Err(Error::InvalidValue(text));
    }
    let view = Matrix { element, offset: offset / 2, cols: k, row_stride: row_stride / 2, ..bytes };
    Ok((view, stride / 2))
}
