//! The types that the operands of [`gemm_ex`](super::gemm_ex) may hold.

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::Element;
use crate::view::ElementType;

pub(super) mod sealed {
    pub trait Sealed: Copy + std::fmt::Debug + Sync {
        const TYPE: super::ElementType;
    }
}

/// An [`Element`], [`bf16`], `i8`, `i32`, [`Q4_0`] or [`Q8_0`].
pub trait Storage: sealed::Sealed {
    /// The type of alpha and beta if C holds this one.
    type Scalar: Element;
}

/// One byte of GGUF's Q4_0 blocks, so offsets and strides count bytes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Q4_0(pub u8);

/// One byte of GGUF's Q8_0 blocks.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Q8_0(pub u8);

macro_rules! storage {
    ($($type:ty: $element:ident with $scalar:ty),+) => {$(
        impl sealed::Sealed for $type {
            const TYPE: ElementType = ElementType::$element;
        }

        impl Storage for $type {
            type Scalar = $scalar;
        }
    )+};
}

storage!(f16: F16 with f16, f32: F32 with f32, f64: F64 with f64);
storage!(Complex32: C32 with Complex32, Complex64: C64 with Complex64);
storage!(bf16: Bf16 with f32, i8: I8 with f32, i32: I32 with f32);
storage!(Q4_0: Q4_0 with f32, Q8_0: Q8_0 with f32);
