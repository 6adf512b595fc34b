//! cuBLAS as a backend: in plain fp32, without TF32, and with half accumulated in fp32.

use super::bound::Bound;
use super::cublas_call::{Call, Word};
use super::cuda::{Loaded, Memory, Runtime};
use super::cusolver::Cusolver;
use super::problem::Problem;
use super::{Backend, Runner, cublas_lt};
use crate::workload::{Operation, Workload};
use anyhow::{Result, anyhow};
use oxblast_verify::{HostBuffer, Precision};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub const USUAL_PATHS: &[&str] = &[
    "libcublas.so.13",
    "/usr/local/cuda/lib64/libcublas.so.13",
    "libcublas.so.12",
    "/usr/local/cuda/lib64/libcublas.so",
];

/// `CUBLAS_DEFAULT_MATH`, which has no TF32, with
/// `CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION`.
const MATH_MODE: usize = 16;

pub struct Cublas {
    library: Loaded,
    runtime: Runtime,
    handle: usize,
    lt: Loaded,
    /// It is large, so it is loaded when it is first needed.
    solver: OnceCell<Result<Cusolver>>,
    path: PathBuf,
}

impl Cublas {
    /// Loads cuBLAS, and the runtime and cuBLASLt of the same version from the same folder.
    pub fn load(path: &Path) -> Result<Self> {
        let library = Loaded::new(path)?;
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let runtime = Runtime::load(&path.with_file_name(file.replace("cublas", "cudart")))?;
        let lt = Loaded::new(&path.with_file_name(file.replace("cublas", "cublasLt")))?;
        let mut handle = 0;
        // SAFETY: it takes the address of a handle.
        unsafe { Bound::new(&library, "cublasCreate_v2", &[&raw mut handle as usize]) }?.call()?;
        let cublas =
            Self { library, runtime, handle, lt, solver: OnceCell::new(), path: path.into() };
        cublas.set_mode("cublasSetMathMode", MATH_MODE)?;
        Ok(cublas)
    }

    fn solver(&self) -> Result<&Cusolver> {
        let loaded = self.solver.get_or_init(|| Cusolver::load_beside(&self.path));
        loaded.as_ref().map_err(|error| anyhow!("no cuSOLVER: {error:#}"))
    }

    fn set_mode(&self, setter: &str, mode: usize) -> Result<()> {
        // SAFETY: each setter takes the handle and an enum.
        unsafe { Bound::new(&self.library, setter, &[self.handle, mode]) }?.call()
    }
}

impl Backend for Cublas {
    fn name(&self) -> &'static str {
        "cuBLAS"
    }

    fn takes(&self, workload: &Workload) -> bool {
        let is_square = workload.routine == "Potrf" || workload.m == workload.n;
        match workload.operation {
            Operation::Factor => !workload.is_row_major && (workload.batch == 1 || is_square),
            _ => workload.layer.is_none_or(|layer| cublas_lt::has(&layer)),
        }
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Box<dyn Runner + 'a>> {
        if let Some(case) = &problem.layer {
            // A handle of cuBLAS is also one of cuBLASLt.
            return Ok(Box::new(cublas_lt::prepare(&self.lt, &self.runtime, self.handle, case)?));
        }
        let (workload, call) = (&problem.workload, Call::of(&problem.workload));
        // Results and ROTM's matrix stay on the device, as ours do, so no call need wait.
        let has_scalars = call.arguments.iter().any(|word| matches!(word, Word::Scalar(_)));
        self.set_mode("cublasSetPointerMode_v2", usize::from(!has_scalars))?;

        let upload = |name| match call.conjugated.contains(&name) {
            true => self.runtime.upload(&problem.data(name).conjugated()),
            false => self.runtime.upload(problem.data(name)),
        };
        let mut buffers: Vec<_> = workload.operands().map(upload).collect::<Result<_>>()?;
        let precision = match workload.function.precision {
            Precision::Half => Precision::Single,
            other => other,
        };
        let solver = call.symbol.starts_with("cusolver").then(|| self.solver()).transpose()?;
        let (library, handle) =
            solver.map_or((&self.library, self.handle), |x| (&x.library, x.handle));
        let (mut words, mut scalars, mut workspace_bytes) = (vec![handle], Vec::new(), 0);
        for &word in &call.arguments {
            let address = |name, member: usize| {
                let offset = workload.offset + member * workload.operand(name).stride();
                let start = buffers[problem.arguments.buffer(name)].pointer as usize;
                start + offset * problem.data(name).period.precision().bytes()
            };
            let value = match word {
                Word::Integer(value) => value,
                Word::Scalar(name) => {
                    scalars
                        .push(HostBuffer::from_values(precision, &[problem.scalar(name).into()]));
                    scalars[scalars.len() - 1].bytes().as_ptr() as usize
                }
                Word::Address(name) => address(name, 0),
                Word::Addresses(name) => {
                    let list = (0..workload.batch).flat_map(|x| address(name, x).to_ne_bytes());
                    buffers.push(self.runtime.upload_bytes(&list.collect::<Vec<_>>())?);
                    buffers[buffers.len() - 1].pointer as usize
                }
                Word::Workspace => {
                    workspace_bytes =
                        self.solver()?.workspace_bytes(workload, &call.symbol, &words)?;
                    buffers.push(self.runtime.allocate(workspace_bytes)?);
                    buffers[buffers.len() - 1].pointer as usize
                }
                Word::WorkspaceLength => workspace_bytes / precision.bytes(),
            };
            words.push(value);
        }
        // SAFETY: `Call` has the documented arguments, and `Ready` keeps the scalars and buffers.
        let call = unsafe { Bound::new(library, &call.symbol, &words) }?;
        Ok(Box::new(Ready { runtime: &self.runtime, problem, call, buffers, _scalars: scalars }))
    }
}

/// A call, with what its addresses point to.
struct Ready<'a> {
    runtime: &'a Runtime,
    problem: &'a Problem,
    call: Bound,
    buffers: Vec<Memory<'a>>,
    _scalars: Vec<HostBuffer>,
}

impl Runner for Ready<'_> {
    fn run(&mut self, calls: u32) -> Result<()> {
        (0..calls).try_for_each(|_| self.call.call())?;
        self.runtime.wait()
    }

    fn read_output(&mut self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.buffers[self.problem.output_buffer()].read(offset, bytes)?;
        if self.problem.workload.operation == Operation::Search {
            // cuBLAS counts from 1.
            let index = u32::from_ne_bytes(bytes[..].try_into()?);
            bytes.copy_from_slice(&index.wrapping_sub(1).to_ne_bytes());
        }
        Ok(())
    }

    fn restore_output(&mut self) -> Result<()> {
        let output = self.problem.output_buffer();
        self.problem.buffers[output].fill(&mut self.buffers[output])?;
        self.runtime.wait()
    }
}
