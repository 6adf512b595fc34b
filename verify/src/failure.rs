//! The ways in which a case can fail.

use opencl3::error_codes::ClError;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The library under test returned an error.
    #[error("status {code} ({reason})")]
    Status { code: i32, reason: String },
    /// The library under test left the wrong thing in a buffer.
    #[error("{0}")]
    Wrong(String),
    /// An OpenCL call around the one under test failed.
    #[error("OpenCL failed with {0}")]
    OpenCl(#[from] ClError),
    /// A device, library or function is not there.
    #[error("{0}")]
    Missing(String),
}

impl From<libloading::Error> for Failure {
    fn from(error: libloading::Error) -> Self {
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        Self::Missing(cause.unwrap_or_else(|| error.to_string()))
    }
}
