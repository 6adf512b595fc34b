//! Routines on a matrix and vectors. Each plan takes a matrix of any storage.

pub mod product;
mod symmetric;
#[cfg(test)]
mod tests;
mod tiling;
pub mod triangular;
pub mod update;

use crate::view::Matrix;

/// If both strides are 1, the longer side counts. As in `storage.cl`.
fn is_column_major(a: &Matrix) -> bool {
    a.row_stride == 1 && (a.col_stride != 1 || a.rows >= a.cols)
}
