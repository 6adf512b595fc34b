//! Random products, from those that last no longer than a launch to those that fill the device.

use fastrand::Rng;

use crate::plan::gemm::{Batch, Product};
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Memory};

/// The most that an operand has.
pub const OPERAND_BYTES: usize = 128 << 20;
/// For each compute unit and each byte that an element has less than 32. Larger products tell
/// nothing new, and take long.
const MOST_MULTIPLY_ADDS: usize = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// m, n and k.
    pub sizes: [usize; 3],
    pub count: usize,
    pub transposed: [bool; 2],
    pub reads_c: bool,
}

impl Shape {
    pub fn draw(random: &mut Rng, element: ElementType, compute_units: usize) -> Self {
        let most_work = MOST_MULTIPLY_ADDS * compute_units * 128 / element.bytes().pow(2).max(8);
        let fits = |shape: &Self| {
            let largest = shape.elements().into_iter().max().unwrap_or(0) * shape.count;
            largest * element.bytes() <= OPERAND_BYTES
                && shape.sizes.iter().product::<usize>() * shape.count <= most_work * 4
        };
        std::iter::repeat_with(|| Self::any(random)).find(fits).expect("the draws do not end")
    }

    fn any(random: &mut Rng) -> Self {
        // Real sizes are often round.
        let step = [1, 8, 64][random.usize(..3)];
        let kind = random.usize(..11);
        let mut size = |least, most| log_uniform(random, least, most).next_multiple_of(step);
        let (sizes, count) = match kind {
            0..6 => ([size(32, 8192), size(32, 8192), size(32, 8192)], 1),
            6 => ([size(1024, 16_384), size(512, 8192), size(512, 8192)], 1),
            7 | 8 => {
                let (long, k) = (size(512, 16_384), size(512, 8192));
                let short = log_uniform(random, 2, 128);
                (if kind == 7 { [long, short, k] } else { [short, long, k] }, 1)
            }
            9 => ([size(16, 256), size(16, 256), size(8192, 131_072)], 1),
            _ => {
                let side = log_uniform(random, 4, 160);
                ([side; 3], (1 << 22) / (side * side))
            }
        };
        let [a, b, reads_c] = [(); 3].map(|()| random.bool());
        Self { sizes, count, transposed: [a, b], reads_c }
    }

    /// Of one member's A, B and C.
    fn elements(&self) -> [usize; 3] {
        let [m, n, k] = self.sizes;
        [m * k, k * n, m * n]
    }

    pub fn product(&self, element: ElementType, [a, b, c]: [Memory; 3]) -> (Product, Batch<'_>) {
        let ([m, n, k], [a_is_transposed, b_is_transposed]) = (self.sizes, self.transposed);
        let matrix = |memory, rows, cols, is_transposed| match is_transposed {
            true => Matrix::column_major(memory, element, 0, [cols, rows], cols).transpose(),
            false => Matrix::column_major(memory, element, 0, [rows, cols], rows),
        };
        let (a, b) = (matrix(a, m, k, a_is_transposed), matrix(b, k, n, b_is_transposed));
        // C does not grow from call to call.
        let beta = if self.reads_c { -Scalar::ONE } else { Scalar::ZERO };
        let product = Product::new(Scalar::ONE, a, b, beta, matrix(c, m, n, false));
        (product, Batch::strided(self.count, self.elements().map(usize::cast_signed)))
    }
}

fn log_uniform(random: &mut Rng, least: usize, most: usize) -> usize {
    (least as f64 * (most as f64 / least as f64).powf(random.f64())).round() as usize
}
