//! Every way in which a call can fail, in words and as a status code.

use crate::types::StatusCode;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. An `operand` is named as in the routine's signature.
#[allow(missing_docs, reason = "each message documents its fields")]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The queue is null.
    #[error("the queue is null")]
    NullQueue,
    /// The queues of one call belong to more than one context.
    #[error("the queues belong to more than one context")]
    QueuesOfSeveralContexts,
    /// The wait list, or an event in it, is null.
    #[error("the wait list, or an event in it, is null")]
    InvalidWaitList,
    /// An enum value, pointer, list or setting.
    #[error("{0}")]
    InvalidValue(String),
    /// A size is out of range, or shapes do not fit.
    #[error("{0}")]
    InvalidDimension(String),
    /// The batch is empty or too long.
    #[error("batch_count is {given}, and must be from 1 to {limit}")]
    InvalidBatchCount { given: usize, limit: usize },
    /// The device has no double precision.
    #[error("the device has no double precision")]
    NoDoublePrecision,
    /// A buffer is null, or of another context.
    #[error("{operand}_buffer is not a buffer of the queue's context")]
    InvalidBuffer { operand: &'static str },
    /// A leading dimension is too small.
    #[error("{operand}_ld is {given}, and must be at least {needed}")]
    InvalidLeadingDimension { operand: &'static str, given: usize, needed: usize },
    /// An increment is 0.
    #[error("{operand}_inc is 0, and must not be")]
    ZeroIncrement { operand: &'static str },
    /// An operand reaches past the end of its buffer.
    #[error("{operand}_buffer has {given} bytes, and needs {needed}")]
    BufferTooSmall { operand: &'static str, given: usize, needed: usize },
    /// An operand's addresses overflow, or lead below 0.
    #[error(
        "{operand} reaches outside any buffer: its sizes, offset and steps overflow or lead below 0"
    )]
    OutOfRange { operand: &'static str },
    /// An output overlaps an input.
    #[error("{output} is written, and overlaps {input}, which is read: give it memory of its own")]
    Overlap { output: &'static str, input: &'static str },
    /// The outputs of a batch overlap.
    #[error("members of the batch write the same elements of {output}")]
    OverlapInBatch { output: &'static str },
    /// CLBlast has no kernel of this name.
    #[error("there is no kernel named {0:?}")]
    UnknownKernel(String),
    /// A tuning parameter is missing.
    #[error("the parameters for {kernel} lack {parameter}")]
    MissingParameter { kernel: &'static str, parameter: &'static str },
    /// A kernel's work-group is too large for the device.
    #[error("kernel {kernel} needs work-groups of {needed}, and the device allows it {limit}")]
    GroupTooLarge { kernel: &'static str, needed: usize, limit: usize },
    /// The driver's compiler refused a kernel.
    #[error("kernel {kernel} did not build (OpenCL error {code}):\n{log}")]
    Build { kernel: &'static str, code: i32, log: String },
    /// A function of OpenCL failed.
    #[error("{call} failed with OpenCL error {code}")]
    OpenCl { call: &'static str, code: i32 },
    /// There is no device to choose.
    #[error("OpenCL has no device: install a driver for your GPU, or PoCL")]
    NoDevice,
    /// A system has no single solution. `step` counts from 1.
    #[error("the matrix is singular: step {step} of its factorization found no pivot")]
    Singular { step: usize },
    /// Cholesky's factorization does not exist.
    #[error("the matrix is not positive definite: its leading block of order {order} is not")]
    NotPositiveDefinite { order: usize },
    /// A fault inside oxblast.
    #[error("a fault inside oxblast, please report it: {0}")]
    Internal(String),
}

impl Error {
    /// The number that the C API returns: a [`StatusCode`], or OpenCL's own error code.
    pub fn status(&self) -> i32 {
        let status = match self {
            Self::Build { code, .. } | Self::OpenCl { code, .. } => return *code,
            Self::NullQueue => StatusCode::InvalidCommandQueue,
            Self::QueuesOfSeveralContexts => return opencl_sys::CL_INVALID_CONTEXT,
            Self::InvalidWaitList => StatusCode::InvalidEventWaitList,
            Self::NoDevice => return opencl_sys::CL_DEVICE_NOT_FOUND,
            Self::InvalidValue(_) | Self::Singular { .. } | Self::NotPositiveDefinite { .. } => {
                StatusCode::InvalidValue
            }
            Self::InvalidDimension(_) => StatusCode::InvalidDimension,
            Self::InvalidBatchCount { .. } => StatusCode::InvalidBatchCount,
            Self::NoDoublePrecision => StatusCode::NoDoublePrecision,
            Self::InvalidBuffer { operand }
            | Self::Overlap { output: operand, .. }
            | Self::OverlapInBatch { output: operand } => OperandCodes::of(operand).buffer,
            Self::InvalidLeadingDimension { operand, .. } | Self::ZeroIncrement { operand } => {
                OperandCodes::of(operand).step
            }
            Self::BufferTooSmall { operand, .. } | Self::OutOfRange { operand } => {
                OperandCodes::of(operand).size
            }
            Self::UnknownKernel(_) => StatusCode::DatabaseError,
            Self::MissingParameter { .. } => StatusCode::MissingOverrideParameter,
            Self::GroupTooLarge { .. } => StatusCode::InvalidLocalThreadsTotal,
            Self::Internal(_) => StatusCode::UnexpectedError,
        };
        status as i32
    }
}

/// Each operand has its own codes for a bad buffer, a bad step and a short buffer.
struct OperandCodes {
    buffer: StatusCode,
    step: StatusCode,
    size: StatusCode,
}

impl OperandCodes {
    fn of(operand: &str) -> Self {
        use StatusCode::*;
        let (buffer, step, size) = match operand {
            "a" | "ap" | "im" => (InvalidMatrixA, InvalidLeadDimA, InsufficientMemoryA),
            "b" | "col" | "kernel" => (InvalidMatrixB, InvalidLeadDimB, InsufficientMemoryB),
            "c" | "result" => (InvalidMatrixC, InvalidLeadDimC, InsufficientMemoryC),
            "x" => (InvalidVectorX, InvalidIncrementX, InsufficientMemoryX),
            "y" => (InvalidVectorY, InvalidIncrementY, InsufficientMemoryY),
            "z" => (InvalidVectorZ, InvalidIncrementZ, InsufficientMemoryZ),
            _ => (InvalidVectorScalar, InvalidValue, InsufficientMemoryScalar),
        };
        Self { buffer, step, size }
    }
}
