//! A call's arguments as the caller gave them, not yet checked: one struct for each routine in
//! the routine table, and the operands that those are made of.

use std::borrow::Cow;

use crate::types::{Diagonal, KernelMode, Layout, Scalar, Scalars, Side, Transpose, Triangle};

include!(concat!(env!("OUT_DIR"), "/arguments.rs"));

/// What is known of a caller's `cl_mem`.
#[derive(Clone, Copy, Debug)]
pub struct RawBuffer {
    pub operand: &'static str,
    pub handle: usize,
    /// `None` if it is not a buffer of the queue's context.
    pub bytes: Option<usize>,
    /// What it is a part of: its own handle, that of a sub-buffer's parent, or `HOST`.
    pub allocation: usize,
    /// The byte of the allocation at which it starts.
    pub origin: usize,
    /// False if it wraps host memory that does not start on 16 bytes.
    pub is_aligned: bool,
    /// Whether kernels must not read it.
    pub is_write_only: bool,
}

impl RawBuffer {
    /// The allocation of all buffers that wrap host memory. Their origin is their address.
    pub const HOST: usize = 0;

    /// A plain buffer of a terabyte, for plans that are never launched.
    pub const fn made_up(operand: &'static str, handle: usize) -> Self {
        let bytes = Some(if usize::BITS > 40 { (1u64 << 40) as usize } else { usize::MAX });
        let (allocation, origin) = (handle, 0);
        Self { operand, handle, bytes, allocation, origin, is_aligned: true, is_write_only: false }
    }

    pub fn invalid(operand: &'static str, handle: usize) -> Self {
        Self { bytes: None, ..Self::made_up(operand, handle) }
    }

    /// Whether two valid buffers have a byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        let end = |x: &Self| x.origin + x.bytes.unwrap_or(0);
        self.allocation == other.allocation && self.origin < end(other) && other.origin < end(self)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RawArray {
    pub buffer: RawBuffer,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct RawVector {
    pub buffer: RawBuffer,
    pub offset: usize,
    pub inc: isize,
}

#[derive(Clone, Copy, Debug)]
pub struct RawMatrix {
    pub buffer: RawBuffer,
    pub offset: usize,
    pub ld: usize,
}

#[derive(Debug)]
pub struct RawVectors<'a> {
    pub buffer: RawBuffer,
    pub offsets: Cow<'a, [usize]>,
    pub inc: isize,
}

#[derive(Debug)]
pub struct RawMatrices<'a> {
    pub buffer: RawBuffer,
    pub offsets: Cow<'a, [usize]>,
    pub ld: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct RawStrided {
    pub buffer: RawBuffer,
    pub offset: usize,
    pub ld: usize,
    pub stride: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct RawPivots {
    pub buffer: RawBuffer,
    pub offset: usize,
    pub stride: usize,
}
