//! The problems that trials run, and their buffers.

use crate::cl::Buffer;
use crate::error::Result;
use crate::plan::fusion::{Fusion, Term};
use crate::plan::gemm::{Problem, is_k_major, leading_dimension, major_extent};
use crate::sandbox::Sandbox;
use crate::small_integers::generate;
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Memory};

/// No kernel tells apart offsets or leading dimensions that differ by a multiple of this.
pub const PERIOD: usize = 64;
/// So many unused rows or columns follow a matrix in its buffer.
const GUARD_LINES: usize = 16;

/// A single dense product with the types, layouts, alignment and epilogue of `original`. Each
/// matrix has unused elements on all sides, and is in no buffer yet.
pub fn resized(original: &Problem, [m, n, k]: [usize; 3]) -> Problem {
    let resize = |x: &Matrix, sizes, offset_bits: usize| {
        let remainders = [x.offset | offset_bits, leading_dimension(x)].map(|x| x % PERIOD);
        padded(x, sizes, remainders)
    };
    let Problem { a, b, c, offset_bits: [a_bits, b_bits], .. } = original;
    let matrices = [resize(a, [m, k], *a_bits), resize(b, [n, k], *b_bits), resize(c, [m, n], 0)];
    Problem { fusion: original.fusion, ..single(matrices) }
}

/// A product with the types and layouts of `like`, whose offsets and leading dimensions are all
/// `remainder` more than aligned ones.
pub fn square(like: [Matrix; 3], side: usize, remainder: usize) -> Problem {
    let in_any_buffer = |x| Matrix { memory: Memory::Caller(0), ..x };
    single(like.map(|x| padded(&in_any_buffer(x), [side; 2], [remainder; 2])))
}

/// The types and layouts of a column-major product without transposes. Pairs are always k-major.
pub fn untransposed(element: ElementType) -> [Matrix; 3] {
    let matrix = |element| Matrix::column_major(Memory::Caller(0), element, 0, [2, 2], 2);
    let output = if element == ElementType::F16 { element } else { element.accumulator() };
    let a =
        if element == ElementType::I8x2 { matrix(element).transpose() } else { matrix(element) };
    [a, matrix(element).transpose(), matrix(output)]
}

/// `remainders` are those of its offset and of its leading dimension.
pub fn padded(like: &Matrix, [rows, cols]: [usize; 2], remainders: [usize; 2]) -> Matrix {
    let column_major = |sizes @ [major, _]: [usize; 2]| {
        let (offset, ld) = (PERIOD + remainders[0], (major + 1).next_multiple_of(PERIOD));
        Matrix::column_major(like.memory, like.element, offset, sizes, ld + remainders[1])
    };
    let dense = match is_k_major(like) {
        true => column_major([cols, rows]).transpose(),
        false => column_major([rows, cols]),
    };
    Matrix { conjugated: like.conjugated, ..dense }
}

fn single([a, b, c]: [Matrix; 3]) -> Problem {
    Problem {
        alpha: Scalar::ONE,
        beta: Scalar::ZERO,
        a,
        b,
        c,
        fusion: Fusion::NONE,
        count: 1,
        strides: [0; 3],
        members: None,
        offset_bits: [0; 2],
        has_implied_elements: false,
    }
}

/// The elements in the buffer of a padded matrix.
pub fn length(x: &Matrix) -> usize {
    let lines = x.rows + x.cols - major_extent(x);
    (x.offset + (lines + GUARD_LINES) * leading_dimension(x)).next_multiple_of(PERIOD)
}

/// What one of the epilogue's terms holds, by its position.
pub fn term_contents(problem: &Problem, position: usize) -> Option<Vec<u8>> {
    let (term, length) =
        (problem.fusion.terms[position]?, [problem.c.rows, problem.c.cols][position % 2]);
    Some(generate(length, term.element, 3 + position as u64))
}

/// Puts A, B and C into new buffers with these contents, and the epilogue's terms into further
/// ones. They must outlive the problem's use.
pub fn upload(
    sandbox: &Sandbox,
    mut problem: Problem,
    contents: [&[u8]; 3],
) -> Result<(Problem, Vec<Buffer>)> {
    let mut buffers: Vec<_> = contents.iter().map(|x| sandbox.buffer(x)).collect::<Result<_>>()?;
    for (x, buffer) in [&mut problem.a, &mut problem.b, &mut problem.c].into_iter().zip(&buffers) {
        x.memory = match x.memory {
            Memory::Unaligned(_) => Memory::Unaligned(buffer.address()),
            _ => Memory::Caller(buffer.address()),
        };
    }
    for position in 0..problem.fusion.terms.len() {
        let Some(bytes) = term_contents(&problem, position) else { continue };
        let (buffer, term) = (sandbox.buffer(&bytes)?, &mut problem.fusion.terms[position]);
        let memory = Memory::Caller(buffer.address());
        *term = term.map(|term| Term { memory, offset: 0, stride: 0, ..term });
        buffers.push(buffer);
    }
    Ok((problem, buffers))
}
