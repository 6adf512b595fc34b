//! OpenBLAS as a backend.

use super::{Backend, Runner, data::Data, problem::Problem};
use anyhow::{Context, Result};
use oxblast_verify::{Arguments, Cblas, CblasEntry, HostBuffer, Value, function};
use std::{env, thread, time::Duration};

/// OpenBLAS's threads spin for two to this power of clock ticks after a call: about 2 ms.
const SPIN_EXPONENT: &str = "22";
const SPIN_IS_OVER: Duration = Duration::from_millis(10);

/// Sets what OpenBLAS reads when it is loaded, unless the user has. Call it before OpenCL starts.
pub fn configure() {
    let set_default = |name, value| {
        if env::var_os(name).is_none() {
            // SAFETY: the program has no other thread yet.
            unsafe { env::set_var(name, value) };
        }
    };
    set_default("OPENBLAS_THREAD_TIMEOUT", SPIN_EXPONENT);
    // OpenBLAS takes cores that are newer than itself for Haswell, which halves its speed.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vl") {
        set_default("OPENBLAS_CORETYPE", "SkylakeX");
    }
}

struct Prepared<'a> {
    problem: &'a Problem,
    entry: CblasEntry,
    /// CBLAS has no batches, so each member is a call.
    members: Vec<Arguments>,
    buffers: Vec<HostBuffer>,
}

impl Backend for Cblas {
    fn name(&self) -> &'static str {
        "OpenBLAS"
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Box<dyn Runner + 'a>> {
        let workload = &problem.workload;
        let mut single = workload.function;
        let mut members = vec![problem.arguments.clone(); workload.batch];
        if workload.routine == "Gemm" {
            single = function("Gemm", single.precision).context("no GEMM in this precision")?;
            for (member, arguments) in members.iter_mut().enumerate() {
                for name in ["a", "b", "c"] {
                    let offset = workload.operand(name).position(member, 0, 0);
                    arguments.set(&format!("{name}_offset"), Value::Size(offset));
                }
            }
        }
        let entry = self.entry(single)?;
        let buffers = problem.buffers.iter().map(Data::whole).collect();
        Ok(Box::new(Prepared { problem, entry, members, buffers }))
    }
}

impl Runner for Prepared<'_> {
    fn run(&mut self, calls: u32) -> Result<()> {
        for arguments in (0..calls).flat_map(|_| &self.members) {
            // SAFETY: a problem's buffers are made to fit its operands.
            unsafe { self.entry.call(arguments, &mut self.buffers) };
        }
        Ok(())
    }

    fn read_output(&mut self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let output = self.buffers[self.problem.output_buffer()].bytes();
        bytes.copy_from_slice(&output[offset..][..bytes.len()]);
        Ok(())
    }

    fn restore_output(&mut self) -> Result<()> {
        let output = self.problem.output_buffer();
        self.problem.buffers[output].fill_host(&mut self.buffers[output]);
        Ok(())
    }

    fn settle(&self) {
        thread::sleep(SPIN_IS_OVER);
    }
}
