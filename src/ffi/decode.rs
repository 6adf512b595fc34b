//! From C's values to ours.

use std::ffi::{CStr, c_char, c_int};

use half::f16;
use num_complex::{Complex32, Complex64};
use opencl3::types::{cl_event, cl_half};

use crate::cl::Event;
use crate::error::{Error, Result};
use crate::types::{Enumeration, Scalar, Scalars};
use crate::validate;

/// OpenCL's complex single, which opencl3 lacks.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct cl_float2 {
    pub s: [f32; 2],
}

/// OpenCL's complex double, which opencl3 lacks.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct cl_double2 {
    pub s: [f64; 2],
}

/// A scalar as C has it.
pub trait CScalar: Copy {
    /// The same bits, with no more alignment than C++'s complex numbers have.
    type Element;

    fn scalars(values: &[Self::Element]) -> Scalars<'_>;

    fn scalar(self) -> Scalar {
        // SAFETY: the element has the same layout.
        Self::scalars(&[unsafe { (&raw const self).cast::<Self::Element>().read() }]).of(0)
    }
}

macro_rules! c_scalars {
    ($($c_type:ty: $element:ty as $precision:ident),+) => {$(
        impl CScalar for $c_type {
            type Element = $element;

            fn scalars(values: &[$element]) -> Scalars<'_> {
                Scalars::$precision(values)
            }
        }
    )+};
}

c_scalars!(cl_half: f16 as Half, f32: f32 as Single, f64: f64 as Double);
c_scalars!(cl_float2: Complex32 as ComplexSingle, cl_double2: Complex64 as ComplexDouble);

pub fn enumeration<E: Enumeration>(name: &str, value: c_int) -> Result<E> {
    E::from_value(value).ok_or_else(|| {
        let known: Vec<_> = E::ALL.iter().map(|known| known.c_name().to_string_lossy()).collect();
        Error::InvalidValue(format!("{name} is {value}, and must be one of {}", known.join(", ")))
    })
}

/// An array with one value for each batch.
pub unsafe fn list<'a, T>(name: &str, values: *const T, batch_count: usize) -> Result<&'a [T]> {
    validate::batch_count(batch_count)?;
    if values.is_null() {
        return Err(null_pointer(name));
    }
    // SAFETY: the caller's contract.
    Ok(unsafe { std::slice::from_raw_parts(values, batch_count) })
}

pub unsafe fn scalars<'a, T: CScalar<Element: 'a>>(
    name: &str,
    values: *const T,
    batch_count: usize,
) -> Result<Scalars<'a>> {
    // SAFETY: the caller's contract, and the element has the same layout.
    unsafe { list(name, values.cast(), batch_count) }.map(T::scalars)
}

/// `None` if there cannot be such an array. OpenCL counts its lists in 32 bits.
pub unsafe fn array<'a, T>(values: *const T, count: usize) -> Option<&'a [T]> {
    let exists = !values.is_null() && i32::try_from(count).is_ok();
    match count {
        0 => Some(&[]),
        // SAFETY: the caller's contract.
        _ => exists.then(|| unsafe { std::slice::from_raw_parts(values, count) }),
    }
}

pub unsafe fn events(wait_list: *const cl_event, count: usize) -> Result<Vec<Event>> {
    // SAFETY: the caller's contract.
    unsafe {
        let handles = array(wait_list, count).ok_or(Error::InvalidWaitList)?;
        handles.iter().map(|&event| Event::retain(event)).collect()
    }
}

pub unsafe fn text(name: &str, text: *const c_char) -> Result<String> {
    if text.is_null() {
        return Err(null_pointer(name));
    }
    // SAFETY: the caller's contract.
    Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

pub fn null_pointer(name: &str) -> Error {
    Error::InvalidValue(format!("{name} is null"))
}
