//! A share in its helper's staging buffer, and the pieces in which it travels.
//!
//! The buffer holds A, B and the result, each in the layout of the original. A helper that works in
//! the host's memory reads A and B in place.

use super::{Helper, Share};
use crate::plan::gemm::Product;
use crate::plan::panels;
use crate::plan::{Plan, Source, source};
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Memory};

static ADD_SHARE: Source = source!("add_share": "gemm/shares/add.cl");
static CLAIM_INPUTS: Source = source!("claim_inputs": "gemm/shares/claim.cl");

/// Both sides of a staged matrix are padded to this, which aligns it and its rows or columns.
const PADDED_SIDE: usize = 32;

/// A smaller piece reaches the helper sooner, and each costs two commands.
const MAX_PIECE_BYTES: usize = 8 << 20;

const TASK_ROWS: usize = 1024;

impl Share {
    pub fn staging_bytes(&self) -> usize {
        bytes_for(&self.product, &self.helper, self.product.c.cols)
    }

    /// The product that the helper computes. A comes first, so later rounds find it where it was.
    pub fn staged_in(&self, memory: Memory) -> Product {
        let Product { alpha, mut a, mut b, c, .. } = self.product;
        let mut used = 0;
        let mut place = |like: Matrix, element: ElementType| {
            let (stored, offset) = (as_stored(like), used / element.bytes());
            let (sides, ld) = ([stored.rows, stored.cols], padded(stored.rows));
            used += ld * padded(stored.cols) * element.bytes();
            let staged = Matrix::column_major(memory, element, offset, sides, ld);
            let staged = Matrix { conjugated: like.conjugated, ..staged };
            if like.row_stride == 1 { staged } else { staged.transpose() }
        };
        if self.helper.link_bytes_per_ns.is_some() {
            (a, b) = (place(a, a.element), place(b, b.element));
        }
        Product::new(alpha, a, b, Scalar::ZERO, place(c, result_element(&self.product)))
    }
}

/// A half is rounded once, after beta C has been added.
pub(super) fn result_element(Product { beta, c, .. }: &Product) -> ElementType {
    if *beta == Scalar::ZERO { c.element } else { c.element.accumulator() }
}

pub(super) fn most_columns(product: &Product, helper: &Helper) -> usize {
    let [for_a, with_more] = [0, PADDED_SIDE].map(|columns| bytes_for(product, helper, columns));
    helper.most_staging_bytes.saturating_sub(for_a) / (with_more - for_a) * PADDED_SIDE
}

fn bytes_for(product @ Product { a, .. }: &Product, helper: &Helper, columns: usize) -> usize {
    let [m, n, k] = [a.rows, columns, a.cols].map(padded);
    let inputs = helper.link_bytes_per_ns.map_or(0, |_| (m + n) * k * a.element.bytes());
    inputs + m * n * result_element(product).bytes()
}

fn padded(side: usize) -> usize {
    side.next_multiple_of(PADDED_SIDE)
}

fn as_stored(matrix: Matrix) -> Matrix {
    if matrix.row_stride == 1 { matrix } else { matrix.transpose() }
}

pub fn piece_bytes(helper: &Helper) -> usize {
    MAX_PIECE_BYTES.min(helper.most_staging_bytes / 8)
}

/// Cuts a matrix and its copy alike, into column-major blocks. One of `from` has at most `bytes`.
pub fn pieces(from: Matrix, to: Matrix, bytes: usize) -> impl Iterator<Item = [Matrix; 2]> {
    let (both @ [from, _], elements) = ([from, to].map(as_stored), bytes / from.element.bytes());
    panels::pieces(from.rows, elements).flat_map(move |rows| {
        let cols = panels::pieces(from.cols, elements / rows.len());
        cols.map(move |cols| both.map(|matrix| matrix.block(rows.clone(), cols.clone())))
    })
}

/// C = share + beta C, where both have one layout.
pub fn add(plan: &mut Plan, share: Matrix, beta: Scalar, c: Matrix) {
    let [share, c] = [share, c].map(as_stored);
    let kernel = plan.kernel(&ADD_SHARE, share.element).with_output(c.element);
    let kernel = plan.step_down(kernel.define("TASK_ROWS", TASK_ROWS));
    plan.launch(kernel, c.rows.div_ceil(TASK_ROWS) * c.cols, &[&share, &beta, &c]);
}

/// Comes before A and B are copied from. If they lie on another card, Intel's driver fetches them
/// for a kernel, but not for a copy that had to wait for a user event.
pub fn claim_inputs(plan: &mut Plan, Product { a, b, .. }: Product) {
    let kernel = plan.kernel(&CLAIM_INPUTS, plan.accumulator).with_group_size(1);
    plan.launch(kernel, 1, &[&a.memory, &b.memory]);
}
