//! A call's arguments as the caller gave them, not yet checked: one struct for each routine in
//! `codegen/routines.txt`, and the operands that those are made of.

use crate::types::{Diagonal, KernelMode, Layout, Scalar, Side, Transpose, Triangle};

include!(concat!(env!("OUT_DIR"), "/arguments.rs"));

/// What is known of a caller's `cl_mem`.
#[derive(Clone, Copy, Debug)]
pub struct RawBuffer {
    pub operand: &'static str,
    pub handle: usize,
    /// `None` if it is not a buffer of the queue's context.
    pub bytes: Option<usize>,
    /// False if it wraps host memory that does not start on 16 bytes.
    pub is_aligned: bool,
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
pub struct RawVectors {
    pub buffer: RawBuffer,
    pub offsets: Vec<usize>,
    pub inc: isize,
}

#[derive(Debug)]
pub struct RawMatrices {
    pub buffer: RawBuffer,
    pub offsets: Vec<usize>,
    pub ld: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct RawStrided {
    pub buffer: RawBuffer,
    pub offset: usize,
    pub ld: usize,
    pub stride: usize,
}
