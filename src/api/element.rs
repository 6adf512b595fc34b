//! The five element types, and the sets of them that routines exist for.

use half::f16;
use num_complex::{Complex32, Complex64};

use crate::types::{Precision, Scalars};

pub(super) mod sealed {
    pub trait Sealed: Copy + Default {
        const SCALAR_ONE: Self;

        fn scalar(self) -> num_complex::Complex64;
        fn scalars(values: &[Self]) -> crate::types::Scalars<'_>;
    }
}

/// [`f16`](struct@f16), `f32`, `f64`, [`Complex32`] or [`Complex64`].
pub trait Element: sealed::Sealed {
    /// This type as a run-time value.
    const PRECISION: Precision;
}

/// [`f16`](struct@f16), `f32` or `f64`.
pub trait RealElement: Element {}

/// [`Complex32`] or [`Complex64`].
pub trait ComplexElement: Element {
    /// The type of each part.
    type Real: RealElement;
}

/// Any element but [`f16`](struct@f16).
pub trait WideElement: Element {}

macro_rules! element {
    ($type:ty, $precision:ident, $one:expr) => {
        impl Element for $type {
            const PRECISION: Precision = Precision::$precision;
        }

        impl sealed::Sealed for $type {
            const SCALAR_ONE: Self = $one;

            fn scalar(self) -> Complex64 {
                Self::scalars(&[self]).of(0)
            }

            fn scalars(values: &[Self]) -> Scalars<'_> {
                Scalars::$precision(values)
            }
        }
    };
}

element!(f16, Half, f16::ONE);
element!(f32, Single, 1.0);
element!(f64, Double, 1.0);
element!(Complex32, ComplexSingle, Complex32::ONE);
element!(Complex64, ComplexDouble, Complex64::ONE);

impl RealElement for f16 {}
impl RealElement for f32 {}
impl RealElement for f64 {}

impl ComplexElement for Complex32 {
    type Real = f32;
}

impl ComplexElement for Complex64 {
    type Real = f64;
}

impl WideElement for f32 {}
impl WideElement for f64 {}
impl WideElement for Complex32 {}
impl WideElement for Complex64 {}
