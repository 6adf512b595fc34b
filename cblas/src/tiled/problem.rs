//! A level-3 call as plain data.

use clblast::{Diagonal, Layout, Side, Transpose, Triangle};

use crate::failure::Result;
use crate::host::{Matrix, swapped_if};
use crate::number::Number;
use crate::offload::Demand;

/// C = alpha (a product of A and B) + beta C.
#[derive(Clone, Copy)]
pub struct Problem<T> {
    pub kind: Kind,
    pub layout: Layout,
    /// C is m by n, and the product sums over k.
    pub sizes: [usize; 3],
    pub alpha: T,
    pub beta: T,
    /// A, B and C. A routine with two matrices has one of them as B too.
    pub operands: [Matrix<T>; 3],
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// GEMM, or GEMMT if only a triangle of C counts.
    General { ops: [Transpose; 2], triangle: Option<Triangle> },
    /// SYMM and HEMM.
    Mirrored { symmetry: Symmetry, side: Side, triangle: Triangle },
    /// SYRK and HERK.
    RankK { symmetry: Symmetry, triangle: Triangle, op: Transpose },
    /// SYR2K and HER2K.
    Rank2K { symmetry: Symmetry, triangle: Triangle, op: Transpose },
    /// TRMM and TRSM, which work on C in place.
    Triangular { solves: bool, side: Side, triangle: Triangle, op: Transpose, diagonal: Diagonal },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Symmetry {
    Plain,
    Hermitian,
}

impl Symmetry {
    /// What makes one triangle of the other.
    pub fn mirror(self) -> Transpose {
        match self {
            Self::Plain => Transpose::Yes,
            Self::Hermitian => Transpose::Conjugate,
        }
    }
}

impl Kind {
    pub const PLAIN_PRODUCT: Self = Self::General { ops: [Transpose::No; 2], triangle: None };

    /// The part of C that counts, if not all of it does.
    pub fn triangle_of_c(self) -> Option<Triangle> {
        match self {
            Self::General { triangle, .. } => triangle,
            Self::RankK { triangle, .. } | Self::Rank2K { triangle, .. } => Some(triangle),
            Self::Mirrored { .. } | Self::Triangular { .. } => None,
        }
    }
}

impl<T: Number> Problem<T> {
    /// Checks the leading dimensions, in Netlib's order.
    pub fn checked(self) -> Result<Self> {
        for (matrix, shape) in self.operands.into_iter().zip(self.shapes()) {
            matrix.dense(self.layout, shape)?;
        }
        Ok(self)
    }

    /// BLAS forbids it, but it may happen to work in the program's, and would not in tiles.
    pub fn overwrites_an_input(&self) -> bool {
        let (operands @ [.., c], shapes @ [.., of_c]) = (self.operands, self.shapes());
        let inputs = if matches!(self.kind, Kind::Triangular { .. }) { 1 } else { 2 };
        !self.has_no_product()
            && (0..inputs).any(|i| c.overlaps(of_c, operands[i], shapes[i], self.layout))
    }

    /// The rows and columns of A, B and C, as they are stored.
    fn shapes(&self) -> [[usize; 2]; 3] {
        let [m, n, k] = self.sizes;
        let stored = |op, shape| swapped_if(op != Transpose::No, shape);
        let [a, b] = match self.kind {
            Kind::General { ops: [a_op, b_op], .. } => [stored(a_op, [m, k]), stored(b_op, [k, n])],
            Kind::RankK { op, .. } | Kind::Rank2K { op, .. } => [stored(op, [n, k]); 2],
            Kind::Mirrored { .. } | Kind::Triangular { .. } => [[k, k], [m, n]],
        };
        [a, b, [m, n]]
    }

    /// Whether C is only scaled, and A and B are not read.
    pub fn has_no_product(&self) -> bool {
        self.alpha.is_zero() || self.sizes[2] == 0
    }

    pub fn changes_nothing(&self) -> bool {
        self.sizes[..2].contains(&0) || self.has_no_product() && self.beta.is_one()
    }

    pub fn demand(&self) -> Demand {
        Demand {
            sizes: if self.has_no_product() { [0; 3] } else { self.sizes },
            reads_c: !self.beta.is_zero(),
            flops: self.flops(),
            bytes: self.bytes(),
            latencies: 1.0,
            probe: self.kind,
        }
    }

    /// Real additions and multiplications.
    pub fn flops(&self) -> f64 {
        let per_term = match self.kind {
            Kind::General { triangle: None, .. } | Kind::Mirrored { .. } | Kind::Rank2K { .. } => 2,
            _ => 1,
        };
        let terms: f64 = self.sizes.iter().map(|&size| size as f64).product();
        terms * f64::from(if T::IS_COMPLEX { 4 * per_term } else { per_term })
    }

    /// What travels to the device and back, if each tile does so once.
    pub fn bytes(&self) -> f64 {
        let [m, n, k] = self.sizes.map(|size| size as f64);
        let inputs = match self.kind {
            Kind::General { .. } | Kind::Rank2K { .. } => (m + n) * k,
            Kind::RankK { .. } => n * k,
            Kind::Mirrored { .. } => k * k / 2.0 + m * n,
            Kind::Triangular { .. } => k * k / 2.0,
        };
        let output = if self.kind.triangle_of_c().is_some() { m * n / 2.0 } else { m * n };
        let trips = if self.beta.is_zero() { 1.0 } else { 2.0 };
        (inputs + trips * output) * size_of::<T>() as f64
    }
}
