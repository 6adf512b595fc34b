//! The five element types, as a run-time value.

use half::f16;
use num_complex::Complex64;
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Half,
    Single,
    Double,
    ComplexSingle,
    ComplexDouble,
}

use Precision::*;

impl Precision {
    pub const ALL: [Self; 5] = [Single, Double, ComplexSingle, ComplexDouble, Half];

    /// The letter that BLAS puts before a routine's name.
    pub fn letter(self) -> char {
        match self {
            Half => 'h',
            Single => 's',
            Double => 'd',
            ComplexSingle => 'c',
            ComplexDouble => 'z',
        }
    }

    pub fn in_library(self) -> clblast::Precision {
        match self {
            Half => clblast::Precision::Half,
            Single => clblast::Precision::Single,
            Double => clblast::Precision::Double,
            ComplexSingle => clblast::Precision::ComplexSingle,
            ComplexDouble => clblast::Precision::ComplexDouble,
        }
    }

    /// The precision of an element's real part.
    pub fn real(self) -> Self {
        match self {
            ComplexSingle => Single,
            ComplexDouble => Double,
            real => real,
        }
    }

    pub fn is_complex(self) -> bool {
        self != self.real()
    }

    /// The real numbers in one element.
    pub fn parts(self) -> usize {
        1 + usize::from(self.is_complex())
    }

    pub fn bytes(self) -> usize {
        match self {
            Half => 2,
            Single => 4,
            Double | ComplexSingle => 8,
            ComplexDouble => 16,
        }
    }

    /// What one operation may lose, relative to its result; half is computed in single.
    ///
    /// This is twice the unit roundoff. The other half pays for the reference's own rounding in
    /// double, and for tensor cores, which truncate.
    pub fn epsilon(self) -> f64 {
        if self.real() == Double { f64::EPSILON } else { f32::EPSILON.into() }
    }

    /// The nearest number that a part of an element can hold.
    pub fn round(self, value: f64) -> f64 {
        match self.real() {
            Half => f16::from_f32(value as f32).to_f64(),
            Single => f64::from(value as f32),
            _ => value,
        }
    }

    /// The nearest element. A real precision drops the imaginary part.
    pub fn nearest(self, value: Complex64) -> Complex64 {
        let imaginary = if self.is_complex() { self.round(value.im) } else { 0.0 };
        Complex64::new(self.round(value.re), imaginary)
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.letter().fmt(formatter)
    }
}

impl FromStr for Precision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = |precision: &Self| text.eq_ignore_ascii_case(&precision.to_string());
        Self::ALL.into_iter().find(named).ok_or_else(|| "expected s, d, c, z or h".into())
    }
}
