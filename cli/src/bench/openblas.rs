//! OpenBLAS as a backend.

use super::{Backend, Runner, data::Data, problem::Problem};
use crate::workload::{Operation, Workload};
use anyhow::{Context, Result};
use oxblast_verify::{Arguments, Cblas, CblasEntry, HostBuffer, Value, function};
use std::ffi::{c_int, c_void};
use std::mem::transmute;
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

enum Entry {
    Cblas(CblasEntry),
    /// POTRF or GETRF.
    Lapack(*const c_void),
}

struct Prepared<'a> {
    problem: &'a Problem,
    entry: Entry,
    /// CBLAS has no batches, so each member is a call.
    members: Vec<Arguments>,
    buffers: Vec<HostBuffer>,
}

impl Backend for Cblas {
    fn name(&self) -> &'static str {
        "OpenBLAS"
    }

    /// LAPACK is column-major.
    fn takes(&self, workload: &Workload) -> bool {
        workload.layer.is_none()
            && !(workload.operation == Operation::Factor && workload.is_row_major)
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Box<dyn Runner + 'a>> {
        let workload = &problem.workload;
        let mut members = vec![problem.arguments.clone(); workload.batch];
        for (member, arguments) in members.iter_mut().enumerate() {
            for name in workload.operands() {
                let offset = workload.offset + member * workload.operand(name).stride();
                arguments.set(&format!("{name}_offset"), Value::Size(offset));
            }
        }
        let entry = if workload.operation == Operation::Factor {
            Entry::Lapack(
                self.address(&format!("{}_", workload.function.short_name().to_lowercase()))?,
            )
        } else {
            let single = function(workload.routine, workload.function.precision);
            Entry::Cblas(self.entry(single.context("there is no such function")?)?)
        };
        let buffers = problem.buffers.iter().map(Data::whole).collect();
        Ok(Box::new(Prepared { problem, entry, members, buffers }))
    }
}

impl Runner for Prepared<'_> {
    fn run(&mut self, calls: u32) -> Result<()> {
        for arguments in (0..calls).flat_map(|_| &self.members) {
            // SAFETY: a problem's buffers are made to fit its operands.
            unsafe {
                match &self.entry {
                    Entry::Cblas(entry) => entry.call(arguments, &mut self.buffers),
                    Entry::Lapack(address) => {
                        factor(*address, &self.problem.workload, arguments, &mut self.buffers)
                    }
                }
            }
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

/// # Safety
/// `address` is that of the workload's routine in LAPACK, and the buffers fit the arguments.
unsafe fn factor(
    address: *const c_void,
    workload: &Workload,
    arguments: &Arguments,
    buffers: &mut [HostBuffer],
) {
    type Potrf = unsafe extern "C" fn(&u8, &c_int, *mut u8, &c_int, *mut u8, usize);
    type Getrf = unsafe extern "C" fn(&c_int, &c_int, *mut u8, &c_int, *mut u8, *mut u8);
    let [m, n, ld] = [workload.m, workload.n, arguments.size("a_ld")].map(|size| size as c_int);
    let mut start = |name: &str| {
        let buffer = &mut buffers[arguments.buffer(name)];
        let offset = arguments.size(&format!("{name}_offset")) * buffer.precision().bytes();
        buffer.bytes_mut()[offset..].as_mut_ptr()
    };
    // SAFETY: the caller's contract.
    unsafe {
        if workload.routine == "Potrf" {
            let triangle = if workload.is_upper { b'U' } else { b'L' };
            transmute::<*const c_void, Potrf>(address)(
                &triangle,
                &n,
                start("a"),
                &ld,
                start("info"),
                1,
            );
        } else {
            transmute::<*const c_void, Getrf>(address)(
                &m,
                &n,
                start("a"),
                &ld,
                start("pivots"),
                start("info"),
            );
        }
    }
}
