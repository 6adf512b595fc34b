//! The types that a buffer may hold. `kernels/common/element.cl` loads and stores them.

use crate::types::Precision;

/// Its name in upper case is the one that kernels know it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    F16,
    Bf16,
    F32,
    F64,
    /// Complex, with two `F32`.
    C32,
    /// Complex, with two `F64`.
    C64,
    /// The index that AMAX and its kin give.
    U32,
    I32,
    I8,
    /// Two `I8`, for k and k + 1. GEMM kernels take int8 only in this form.
    I8x2,
    /// GGUF's blocks. The columns of such a view count weights, but its offset and the stride of
    /// its rows count 16-bit words.
    Q4_0,
    Q8_0,
}

/// The weights in a block of `Q4_0` or `Q8_0`.
pub const BLOCK_WEIGHTS: usize = 32;

use ElementType::*;

impl ElementType {
    pub fn bytes(self) -> usize {
        match self {
            I8 => 1,
            F16 | Bf16 | I8x2 | Q4_0 | Q8_0 => 2,
            F32 | U32 | I32 => 4,
            F64 | C32 => 8,
            C64 => 16,
        }
    }

    /// The type that kernels compute in. The narrow types are only stored.
    pub fn accumulator(self) -> Self {
        match self {
            F16 | Bf16 | Q4_0 | Q8_0 => F32,
            I8 | I8x2 => I32,
            _ => self,
        }
    }

    /// The bytes of a block, for the types that have blocks.
    pub fn block_bytes(self) -> Option<usize> {
        match self {
            Q4_0 => Some(18),
            Q8_0 => Some(34),
            _ => None,
        }
    }

    /// Whether it is fp32, half or bfloat16, which mix freely.
    pub fn is_narrow_float(self) -> bool {
        matches!(self, F32 | F16 | Bf16)
    }

    /// The value of its name in a kernel, for one of those three and for blocks.
    pub fn number(self) -> usize {
        match self {
            F16 => 5,
            Bf16 => 6,
            Q4_0 => 10,
            Q8_0 => 11,
            _ => 1,
        }
    }

    /// The precision whose tuning rules serve inputs of this type.
    pub fn tuned_as(self) -> Precision {
        match self {
            F16 | Bf16 | I8 | I8x2 | Q4_0 | Q8_0 => Precision::Half,
            F32 | U32 | I32 => Precision::Single,
            F64 => Precision::Double,
            C32 => Precision::ComplexSingle,
            C64 => Precision::ComplexDouble,
        }
    }

    /// The number of reals in one element.
    pub fn parts(self) -> usize {
        if self.is_complex() { 2 } else { 1 }
    }

    pub fn is_complex(self) -> bool {
        matches!(self, C32 | C64)
    }

    pub fn is_double(self) -> bool {
        matches!(self, F64 | C64)
    }
}
