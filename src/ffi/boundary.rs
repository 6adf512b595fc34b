//! Where every C function enters: no panic leaves, and each error becomes a status.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl3::types::{cl_command_queue, cl_event};

use super::decode::{enumeration, events, null_pointer};
use super::diagnosis::remember_failure;
use crate::cl::Queue;
use crate::error::{Error, Result};
use crate::routines::Routine;
use crate::types::{Layout, Precision, StatusCode, Transpose};
use crate::{cache, call};

pub fn guard(function: &str, body: impl FnOnce() -> Result<()>) -> c_int {
    // Shared state is changed in single steps under locks that do not poison, so it stays sound.
    let error = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return StatusCode::Success as c_int,
        Ok(Err(error)) => error,
        Err(panic) => {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Error::Internal(message.unwrap_or("a panic").to_owned())
        }
    };
    remember_failure(function, &error);
    error.status()
}

/// Runs the routine that `pack` makes of the C arguments. `*event` is written on success only.
pub unsafe fn enqueue<R: Routine>(
    function: &str,
    precision: Precision,
    (wait_count, wait_list): (usize, *const cl_event),
    queue: *mut cl_command_queue,
    event: *mut cl_event,
    pack: impl FnOnce(&Queue) -> Result<R>,
) -> c_int {
    guard(function, || {
        // SAFETY: the caller's contract.
        let (queue, events) = unsafe { (borrow(queue)?, events(wait_list, wait_count)?) };
        let wait_list = &events.iter().collect::<Vec<_>>();
        let options = call::Options { wait_list, sgemm: None, wants_event: !event.is_null() };
        if let Some(done) = call::run(function, &pack(&queue)?, precision, &queue, options)? {
            // SAFETY: there is an event only if the caller gave a place for it.
            unsafe { event.write(done.into_raw()) };
        }
        Ok(())
    })
}

/// GEMM reads its operands in place, and what scratch it needs comes from our own pool.
pub unsafe fn gemm_temp_buffer_size(
    function: &str,
    precision: Precision,
    layout: c_int,
    [a_transpose, b_transpose]: [c_int; 2],
    queue: *mut cl_command_queue,
    size: *mut usize,
) -> c_int {
    guard(function, || {
        // SAFETY: the caller's contract.
        let (queue, size) = unsafe { (borrow(queue)?, size.as_mut()) };
        enumeration::<Layout>("layout", layout)?;
        enumeration::<Transpose>("a_transpose", a_transpose)?;
        enumeration::<Transpose>("b_transpose", b_transpose)?;
        cache::state_of(&queue)?.profile().require(precision)?;
        *size.ok_or_else(|| null_pointer("temp_buffer_size"))? = 0;
        Ok(())
    })
}

pub unsafe fn borrow(queue: *mut cl_command_queue) -> Result<Queue> {
    // SAFETY: the pointer and the queue are each null or live.
    unsafe { Queue::borrow(*queue.as_ref().ok_or(Error::NullQueue)?) }
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard("CLBlastSgemm", || panic!("lost {}", 1 + 1)), -2039);
        // SAFETY: the text lives until this thread's next failure.
        let message = unsafe { CStr::from_ptr(crate::ffi::OxBlastLastError()) }.to_str().unwrap();
        assert_eq!(message, "CLBlastSgemm: a fault inside oxblast, please report it: lost 2");
    }
}
