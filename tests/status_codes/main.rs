//! Each argument of each routine, spoilt in every way, alone and in pairs. The call must return
//! the right status, change no buffer and leave the event alone.

#![allow(unsafe_code, reason = "bad arguments can only be passed through the C interface")]

mod clblast;
mod faults;

use faults::{Change, Fault, Flaw, faults};
use opencl3::memory::ClMem;
use opencl3::{command_queue::CommandQueue, types::cl_event};
use oxblast_verify::{Call, Case, Library, Order, Target, constant, settings};
use std::{env, ptr, sync::LazyLock};

/// Enough for each operand to be seen in both layouts, and transposed and not.
const CASES: u64 = 6;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    // No kernel is meant to run here, and CLBlast compiles much faster unoptimised. It puts
    // its own options right behind the text, hence the space.
    // SAFETY: every test begins by waiting for this value, so none reads the environment yet.
    unsafe { env::set_var("CLBLAST_BUILD_OPTIONS", "-cl-opt-disable ") };
    settings::target()
});
static OTHER_TARGET: LazyLock<Target> = LazyLock::new(settings::target);

oxblast_verify::test_each_routine!(refuses_bad_arguments);

fn refuses_bad_arguments(routine: &str) {
    let queue = TARGET.queue(Order::InOrder).unwrap();
    let mut failures = Vec::new();
    for function in settings::functions_of(routine, &TARGET) {
        for seed in settings::seeds(CASES) {
            let case = Case::minimal_with_seed(function, seed);
            let faults = faults(&case);
            for spoilt in alone_and_in_pairs(&faults) {
                let answer = attempt(&Library::Linked, &queue, &case, &spoilt);
                if !answer.is_right_for(spoilt[0]) || !answer.left_no_trace {
                    failures.push(format!("{case}\n  with {spoilt:?}\n  gave {answer:?}"));
                }
            }
        }
    }
    report(&failures);
}

fn report(failures: &[String]) {
    let shown = &failures[..failures.len().min(5)];
    assert!(failures.is_empty(), "{} failures, first:\n{}", failures.len(), shown.join("\n"));
}

/// In each, the first fault is the one to be reported.
fn alone_and_in_pairs(faults: &[Fault]) -> impl Iterator<Item = Vec<&Fault>> {
    let pairs = faults.iter().flat_map(move |first| {
        faults.iter().filter(|second| first.precedes(second)).map(move |second| vec![first, second])
    });
    faults.iter().map(|fault| vec![fault]).chain(pairs)
}

#[derive(Debug)]
struct Answer {
    status: i32,
    /// Whether the event and all buffers are as they were.
    left_no_trace: bool,
}

impl Answer {
    fn is_right_for(&self, fault: &Fault) -> bool {
        fault.statuses.iter().any(|name| constant("StatusCode", name) == self.status)
    }
}

fn attempt(library: &Library, queue: &CommandQueue, valid: &Case, faults: &[&Fault]) -> Answer {
    let mut case = valid.clone();
    let mut foreign = None;
    for fault in faults {
        match fault.change {
            Change::Set(ref value) => case.arguments.set(&fault.argument, value.clone()),
            Change::Truncate { buffer } => {
                case.buffers[buffer].truncate(valid.buffers[buffer].length() - 1);
            }
            Change::MoveToOtherContext { buffer } => {
                foreign =
                    Some((buffer, case.buffers[buffer].upload(&OTHER_TARGET.context).unwrap()));
            }
            Change::Queue => {}
        }
    }
    let uploaded = case.upload(&TARGET.context).unwrap();
    let mut buffers = uploaded.handles();
    if let Some((position, buffer)) = &foreign {
        buffers[*position] = buffer.get();
    }

    let has = |flaw| faults.iter().any(|fault| fault.flaw == flaw);
    let mut queue_handle = if has(Flaw::NullQueue) { ptr::null_mut() } else { queue.get() };
    let untouched: cl_event = ptr::dangling_mut();
    let mut event = untouched;
    let call = Call {
        arguments: &case.arguments,
        buffers: &buffers,
        wait_list: &[],
        queue: if has(Flaw::NullQueuePointer) { ptr::null_mut() } else { &raw mut queue_handle },
        event: &raw mut event,
    };
    // SAFETY: each handle and array is null or alive, and a batch count that is too long for the
    // arrays is also out of range.
    let status = unsafe { library.entry(case.function).unwrap().call(&call) };
    let is_unchanged = uploaded.read(queue).unwrap() == case.buffers;
    Answer { status, left_no_trace: event == untouched && is_unchanged }
}
