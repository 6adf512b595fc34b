//! CLBlast's copies of matrices and images.

use clblast::{KernelMode, Layout, Transpose};

use super::accumulate;
use crate::failure::Result;
use crate::host::{Matrix, Pointer};
use crate::number::Number;

pub fn copy_matrix<T: Number>(
    layout: Layout,
    op: Transpose,
    m: usize,
    n: usize,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
) -> Result<()> {
    let (a, b) = (a.dense(layout, [m, n])?, b.before(op, layout, [m, n])?);
    accumulate(alpha, [a], 0, b, |queue, [a], b| {
        clblast::omatcopy(queue, layout, op, m, n, alpha, a.matrix(), b.matrix())
    })
}

pub fn unfold<T: Number>(
    mode: KernelMode,
    channels: usize,
    geometry: Geometry,
    im: Pointer<T>,
    col: Pointer<T>,
) -> Result<()> {
    let [im_len, col_len] = lengths(channels, geometry);
    accumulate(1, [im.array(im_len)], 0, col.array(col_len), |queue, [im], col| {
        let [h, w, kh, kw, ph, pw, sh, sw, dh, dw] = geometry;
        let (im, col) = (im.array(), col.array());
        clblast::im2col(queue, mode, channels, h, w, kh, kw, ph, pw, sh, sw, dh, dw, im, col)
    })
}

pub fn fold<T: Number>(
    mode: KernelMode,
    channels: usize,
    geometry: Geometry,
    col: Pointer<T>,
    im: Pointer<T>,
) -> Result<()> {
    let [im_len, col_len] = lengths(channels, geometry);
    accumulate(1, [col.array(col_len)], 1, im.array(im_len), |queue, [col], im| {
        let [h, w, kh, kw, ph, pw, sh, sw, dh, dw] = geometry;
        let (col, im) = (col.array(), im.array());
        clblast::col2im(queue, mode, channels, h, w, kh, kw, ph, pw, sh, sw, dh, dw, col, im)
    })
}

/// The image's size, the kernel's, the padding, the stride and the dilation: each down, and across.
type Geometry = [usize; 10];

/// The elements of the image and of its patches. What overflows is too long for any device.
fn lengths(channels: usize, geometry: Geometry) -> [usize; 2] {
    let mut lengths = [channels; 2];
    for axis in 0..2 {
        let [pixels, taps, pad, stride, dilation] = [0, 2, 4, 6, 8].map(|i| geometry[i + axis]);
        let outputs = (pixels + 2 * pad).saturating_sub(dilation * (taps - 1) + 1) / stride + 1;
        let patches = lengths[1].saturating_mul(taps).saturating_mul(outputs);
        lengths = [lengths[0].saturating_mul(pixels), patches];
    }
    lengths.map(|len| len.min(isize::MAX.cast_unsigned()))
}
