//! Every read and write of the caller's memory.
#![allow(unsafe_code)]

use std::slice;

use num_complex::Complex;

use super::footprint::Footprint;
use crate::number::Number;

/// Operands may overlap, so they are never held as references.
#[derive(Clone, Copy)]
pub struct Pointer<T>(*mut T);

/// The elements of an operand that a call references.
#[derive(Clone, Copy)]
pub struct Region<T> {
    pub(super) start: Pointer<T>,
    pub footprint: Footprint,
}

impl<T: Copy> Pointer<T> {
    /// # Safety
    /// The routine that gets it may read every element that BLAS says it reads, and write those
    /// that BLAS says it writes. A routine asks for no others.
    pub unsafe fn new(address: *mut T) -> Self {
        Self(address)
    }

    pub fn offset(self, elements: isize) -> Self {
        Self(self.0.wrapping_offset(elements))
    }

    pub fn get(self) -> T {
        // SAFETY: the contract of `new`.
        unsafe { self.0.read() }
    }

    pub fn set(self, value: T) {
        // SAFETY: the contract of `new`.
        unsafe { self.0.write(value) }
    }

    pub fn array(self, len: usize) -> Region<T> {
        Region { start: self, footprint: Footprint::vector(len, 1) }
    }
}

impl<T> Pointer<Complex<T>> {
    pub(super) fn real_part(self) -> Pointer<T> {
        Pointer(self.0.cast())
    }
}

impl<T: Number> Region<T> {
    /// Lends the elements as the device is to have them, with zeros for those not referenced.
    pub fn read<R>(self, reader: impl FnOnce(&[T]) -> R) -> R {
        let len = self.footprint.device_len;
        if self.footprint.is_contiguous() {
            // SAFETY: all of these are referenced, and nothing writes to them meanwhile.
            return reader(unsafe { slice::from_raw_parts(self.start.0, len) });
        }
        let mut gathered = vec![T::zero(); len];
        for run in self.footprint.runs() {
            let to = gathered[run.device..][..run.len].as_mut_ptr();
            // SAFETY: a run's elements are referenced.
            unsafe { self.start.offset(run.host).0.copy_to_nonoverlapping(to, run.len) };
        }
        reader(&gathered)
    }

    /// Has `writer` give the elements as the device has them, and keeps those that are referenced.
    pub fn write<E>(self, writer: impl FnOnce(&mut [T]) -> Result<(), E>) -> Result<(), E> {
        let len = self.footprint.device_len;
        if self.footprint.is_contiguous() {
            // SAFETY: all of these are referenced, and nothing else uses them meanwhile.
            return writer(unsafe { slice::from_raw_parts_mut(self.start.0, len) });
        }
        let mut gathered = vec![T::zero(); len];
        writer(&mut gathered)?;
        for run in self.footprint.runs() {
            let from = gathered[run.device..][..run.len].as_ptr();
            // SAFETY: a run's elements are referenced.
            unsafe { self.start.offset(run.host).0.copy_from_nonoverlapping(from, run.len) };
        }
        Ok(())
    }
}
