//! Every read and write of the caller's memory.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{slice, thread};

use num_complex::Complex;
use once_cell::sync::Lazy;

use super::footprint::{Footprint, Run};
use crate::failure::{Failure, Result};
use crate::number::Number;
use crate::pool::{Pool, lock};

/// Less than this is copied before another thread has woken up.
const BYTES_PER_TASK: usize = 128 << 10;
/// One thread copies at a fraction of the memory's speed, and more than these add little.
const MAX_THREADS: usize = 8;

/// They help the thread that needs a copy.
static HELPERS: Lazy<Option<Mutex<Pool>>> = Lazy::new(|| {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    Pool::new("oxblast-copy", cores.min(MAX_THREADS) - 1, 1 << 20).ok().map(Mutex::new)
});

/// Operands may overlap, so they are never held as references.
#[derive(Clone, Copy)]
pub struct Pointer<T>(*mut T);

// SAFETY: the caller lends its operands to the call, and waits while other threads work on them.
unsafe impl<T: Send> Send for Pointer<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send> Sync for Pointer<T> {}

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

    pub(super) fn address(self) -> *mut T {
        self.0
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

/// LAPACK's pivots or its `info`.
#[derive(Clone, Copy)]
pub struct Integers(Pointer<u8>);

impl Integers {
    /// # Safety
    /// As for `Pointer::new`, and `write` is told their true width.
    pub unsafe fn new(address: *mut c_void) -> Self {
        Self(Pointer(address.cast()))
    }

    pub fn write(self, values: &[i32], bits: u32) {
        for (position, &value) in (0..).zip(values) {
            match bits {
                64 => Pointer(self.0.0.cast::<i64>()).offset(position).set(value.into()),
                _ => Pointer(self.0.0.cast::<i32>()).offset(position).set(value),
            }
        }
    }
}

impl<T> Pointer<Complex<T>> {
    pub(super) fn real_part(self) -> Pointer<T> {
        Pointer(self.0.cast())
    }
}

/// These may start threads, which must inherit the signal mask that `device::run` gives.
impl<T: Number> Region<T> {
    /// Lends the elements as the device is to have them, with zeros for those not referenced.
    pub fn read<R>(self, reader: impl FnOnce(&[T]) -> Result<R>) -> Result<R> {
        if self.footprint.is_contiguous() {
            // SAFETY: all of these are referenced, and nothing writes to them meanwhile.
            return reader(unsafe {
                slice::from_raw_parts(self.start.0, self.footprint.device_len)
            });
        }
        reader(&self.to_vec()?)
    }

    pub fn panel(self, lines: Range<usize>) -> Self {
        let (offset, footprint) = self.footprint.panel(lines);
        Self { start: self.start.offset(offset), footprint }
    }

    pub fn to_vec(self) -> Result<Vec<T>> {
        let mut values = zeros(self.footprint.device_len)?;
        self.gather(&mut values);
        Ok(values)
    }

    /// Copies the referenced elements to the places that they have on the device.
    pub fn gather(self, values: &mut [T]) {
        let values = Pointer(values[..self.footprint.device_len].as_mut_ptr());
        self.for_each_run(|Run { host, device, len }| {
            let (from, to) = (self.start.offset(host), values.offset(device.cast_signed()));
            // SAFETY: a run's elements are referenced, and runs lie apart within `device_len`.
            unsafe { from.0.copy_to_nonoverlapping(to.0, len) }
        });
    }

    /// The reverse of `gather`.
    pub fn scatter(self, values: &[T]) {
        self.scatter_and_inspect(values, |_| ());
    }

    /// Also tells whether all were finite, which costs little while they are in the cache.
    pub fn scatter_finite(self, values: &[T]) -> bool {
        let is_finite = AtomicBool::new(true);
        self.scatter_and_inspect(values, |run| {
            if !are_finite(run) {
                is_finite.store(false, Relaxed);
            }
        });
        is_finite.into_inner()
    }

    /// Whether all that `scatter` would write is finite.
    pub fn is_finite_in(self, values: &[T]) -> bool {
        let is_finite = AtomicBool::new(true);
        self.for_each_run(|Run { device, len, .. }| {
            is_finite.fetch_and(are_finite(&values[device..][..len]), Relaxed);
        });
        is_finite.into_inner()
    }

    fn scatter_and_inspect(self, values: &[T], inspect: impl Fn(&[T]) + Sync) {
        self.for_each_run(|Run { host, device, len }| {
            let run = &values[device..][..len];
            // SAFETY: a run's elements are referenced, and those of an output belong to one run.
            unsafe { self.start.offset(host).0.copy_from_nonoverlapping(run.as_ptr(), len) };
            inspect(run);
        });
    }

    fn for_each_run(self, copy: impl Fn(Run) + Sync) {
        let footprint = self.footprint;
        let per_task = BYTES_PER_TASK.div_ceil(footprint.device_ld * size_of::<T>());
        let tasks = footprint.lines().div_ceil(per_task);
        let task = |number| {
            let lines = (number * per_task..footprint.lines()).take(per_task);
            lines.filter_map(|line| footprint.run(line)).for_each(&copy);
        };
        match (tasks > 1).then(|| HELPERS.as_ref()).flatten() {
            Some(helpers) => lock(helpers).share(tasks, task),
            None => (0..tasks).for_each(task),
        }
    }
}

/// Unlike `all`, this has no branch, and so is vectorized.
fn are_finite<T: Number>(values: &[T]) -> bool {
    values.iter().fold(true, |so_far, value| so_far & value.is_finite())
}

/// Fails where `vec!` would end the process. It touches no page, so `gather` can share that work.
pub fn zeros<T: Number>(len: usize) -> Result<Vec<T>> {
    let capacity = len.max(1);
    let layout = Layout::array::<T>(capacity).map_err(|_| Failure::OutOfMemory)?;
    // SAFETY: the size is not 0, the layout is that of a `Vec`, and zero bits make a number.
    unsafe {
        let start = alloc::alloc_zeroed(layout).cast::<T>();
        if start.is_null() {
            return Err(Failure::OutOfMemory);
        }
        prefer_huge_pages(start.addr(), layout.size());
        Ok(Vec::from_raw_parts(start, len, capacity))
    }
}

/// The faults of small pages take several times as long as the copy that fills them.
fn prefer_huge_pages(start: usize, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let (first, end) = (start.next_multiple_of(HUGE_PAGE), (start + bytes) / HUGE_PAGE * HUGE_PAGE);
    if first < end {
        // SAFETY: the advice changes no contents, and may be refused.
        unsafe { libc::madvise(first as *mut _, end - first, libc::MADV_HUGEPAGE) };
    }
}
