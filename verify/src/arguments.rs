//! The arguments of a call as plain data, under their names in C.

use crate::HostBuffer;
use half::f16;
use num_complex::Complex64;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A value of one of the enums, or any other `int`.
    Choice(i32),
    Size(usize),
    Scalar(Complex64),
    Sizes(Vec<usize>),
    Scalars(HostBuffer),
    /// A position in the list of buffers that goes with the arguments.
    Buffer(usize),
    /// A null buffer or array.
    Null,
}

/// The getters panic if the argument is missing or of another kind.
#[derive(Clone, Debug, Default)]
pub struct Arguments(Vec<(String, Value)>);

impl Arguments {
    pub fn set(&mut self, name: &str, value: Value) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name.to_owned(), value)),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    pub fn choice(&self, name: &str) -> i32 {
        let Some(&Value::Choice(value)) = self.get(name) else { panic!("no enum {name}") };
        value
    }

    pub fn size(&self, name: &str) -> usize {
        let Some(&Value::Size(value)) = self.get(name) else { panic!("no size {name}") };
        value
    }

    pub fn scalar(&self, name: &str) -> Complex64 {
        let Some(&Value::Scalar(value)) = self.get(name) else { panic!("no scalar {name}") };
        value
    }

    /// Which buffer holds an operand such as `a`.
    pub fn buffer(&self, operand: &str) -> usize {
        let Some(&Value::Buffer(buffer)) = self.field(operand, "_buffer") else {
            panic!("no buffer for {operand}")
        };
        buffer
    }

    /// The argument named `operand` + `suffix`, found without allocating, since calls are timed.
    pub(crate) fn field(&self, operand: &str, suffix: &str) -> Option<&Value> {
        let found = self.0.iter().find(|(known, _)| known.strip_suffix(suffix) == Some(operand));
        found.map(|(_, value)| value)
    }

    pub(crate) fn scalar_in_c<T: CScalar>(&self, name: &str) -> T {
        T::from_scalar(self.scalar(name))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Choice(value) => write!(formatter, "{value}"),
            Self::Size(value) => write!(formatter, "{}", value.cast_signed()),
            Self::Scalar(value) if value.im == 0.0 => write!(formatter, "{}", value.re),
            Self::Scalar(value) => write!(formatter, "{value}"),
            Self::Sizes(values) if values.len() <= 8 => write!(formatter, "{values:?}"),
            Self::Sizes(_) | Self::Scalars(_) => write!(formatter, "[...]"),
            Self::Buffer(buffer) => write!(formatter, "#{buffer}"),
            Self::Null => write!(formatter, "null"),
        }
    }
}

/// `cl_float2`.
#[repr(C, align(8))]
pub(crate) struct Float2(f32, f32);

/// `cl_double2`.
#[repr(C, align(16))]
pub(crate) struct Double2(f64, f64);

/// A type in which C takes a scalar by value.
pub(crate) trait CScalar {
    fn from_scalar(value: Complex64) -> Self;
}

impl CScalar for u16 {
    fn from_scalar(value: Complex64) -> Self {
        f16::from_f64(value.re).to_bits()
    }
}

impl CScalar for f32 {
    fn from_scalar(value: Complex64) -> Self {
        value.re as f32
    }
}

impl CScalar for f64 {
    fn from_scalar(value: Complex64) -> Self {
        value.re
    }
}

impl CScalar for Float2 {
    fn from_scalar(value: Complex64) -> Self {
        Self(value.re as f32, value.im as f32)
    }
}

impl CScalar for Double2 {
    fn from_scalar(value: Complex64) -> Self {
        Self(value.re, value.im)
    }
}
