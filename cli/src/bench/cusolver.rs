//! cuSOLVER's factorizations, with the workspace that they ask for.

use super::bound::Bound;
use super::cuda::Loaded;
use crate::workload::Workload;
use anyhow::Result;
use std::path::Path;

/// Those that come with CUDA 13 and 12, and the link to either.
const FILES: [&str; 3] = ["libcusolver.so.12", "libcusolver.so.11", "libcusolver.so"];

pub struct Cusolver {
    pub library: Loaded,
    pub handle: usize,
}

impl Cusolver {
    pub fn load_beside(cublas: &Path) -> Result<Self> {
        let library =
            super::first_loaded(&FILES, |file| Loaded::new(&cublas.with_file_name(file)))?;
        let mut handle = 0;
        // SAFETY: it takes the address of a handle.
        unsafe { Bound::new(&library, "cusolverDnCreate", &[&raw mut handle as usize]) }?.call()?;
        Ok(Self { library, handle })
    }

    /// `words` are the routine's own arguments up to A's leading dimension.
    pub fn workspace_bytes(
        &self,
        workload: &Workload,
        symbol: &str,
        words: &[usize],
    ) -> Result<usize> {
        let mut elements = 0_i32;
        let words = [words, &[&raw mut elements as usize]].concat();
        // SAFETY: the query takes those arguments, and the address of its answer.
        unsafe { Bound::new(&self.library, &format!("{symbol}_bufferSize"), &words) }?.call()?;
        Ok(usize::try_from(elements)?.max(1) * workload.function.precision.bytes())
    }
}
