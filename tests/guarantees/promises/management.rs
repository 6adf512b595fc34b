//! `ClearCache`, `FillCache` and `OverrideParameters` during other threads' calls, and exit.

use std::collections::BTreeSet;
use std::{ptr::null_mut, thread};

use opencl_sys::*;
use opencl3::device::Device;
use oxblast_guarantees::layer::{self, Action, Call, as_library, tracker};
use oxblast_guarantees::{Client, Driver, Gate, Process, cases, enqueue, spawn, wait_until};
use oxblast_guarantees::{clear_cache, fill_cache, override_panels, override_parameters};
use oxblast_verify::{Case, settings::report_skip};

use crate::faults::Start;

const XAXPY: [&str; 3] = ["VW", "WGS", "WPT"];

/// Before each OpenCL call of the case in turn, another thread runs `interruption` to its end.
fn interrupt_each_step(start: Start, client: &Client, case: &Case, interruption: fn(Device)) {
    let device = client.target.device;
    start.at_each_step(client, case, |step, _| {
        let _interruption = layer::at_step(step, move |_| {
            thread::scope(|scope| spawn(scope, || interruption(device)).join());
            Action::Pass
        });
        client.run(case);
    });
}

/// The layer ends the process if the call then uses what the cache has released.
#[test]
fn clear_cache_may_come_at_any_step_of_any_routine() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        for case in cases::minimal_calls_of(cases::every_routine(&client)) {
            for start in Start::ALL {
                interrupt_each_step(start, &client, &case, |_| clear_cache());
            }
        }
    })
    .run();
}

#[test]
fn results_are_right_whenever_the_cache_is_cleared_and_parameters_change() {
    Process::of(Driver::Real, || {
        let interruption = |device| {
            clear_cache();
            assert_eq!(override_parameters(device, "GemmRoutine", &["XGEMM_MIN_INDIRECT_SIZE"]), 0);
        };
        let client = Client::open();
        // The first override retains the device for good, which is no leak of the call's.
        interruption(client.target.device);
        interrupt_each_step(Start::Warm, &client, &cases::sgemm(), interruption);
    })
    .run();
}

/// Each step of a warm call is preceded by a switch to other panels and blocks.
#[test]
fn results_are_right_whenever_an_override_changes_the_kernel() {
    Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), cases::sgemm());
        let device = client.target.device;
        let first = layer::record(|| {
            for panel_cols in [8, 12] {
                override_panels(device, panel_cols);
                client.run(&case);
            }
        });
        assert_eq!(first.compiles(), 2);
        for step in 0..layer::record(|| client.run(&case)).0.len() {
            let _switch = layer::at_step(step, move |_| {
                let switch = || override_panels(device, 8 + step % 2 * 4);
                thread::scope(|scope| spawn(scope, switch).join());
                Action::Pass
            });
            client.run(&case);
        }
    })
    .env("OXBLAST_KERNELS", "cpu")
    .run();
}

#[test]
fn fill_cache_may_come_during_a_call_and_a_call_during_fill_cache() {
    Process::of(Driver::Stub, || {
        let (client, case) = (Client::open(), cases::sgemm());
        let device = client.target.device;
        thread::scope(|scope| {
            let gate = Gate::before_first(Call::is_launch);
            spawn(scope, || client.run(&case));
            gate.wait_for_arrival();
            assert_eq!(fill_cache(device), 0);
            gate.open();
        });
        clear_cache();
        client.run(&case);
        thread::scope(|scope| {
            let gate = Gate::before_first(Call::is_build);
            let filling = spawn(scope, || fill_cache(device));
            gate.wait_for_arrival();
            client.run(&case);
            clear_cache();
            gate.open();
            assert_eq!(filling.join(), 0);
        });
    })
    .run();
}

#[test]
fn fill_cache_compiles_on_all_cores_at_once() {
    Process::of(Driver::Stub, || {
        // There are five kernels of GEMM alone.
        let cores = thread::available_parallelism().unwrap().get().min(5);
        if cores == 1 {
            return report_skip("parallel compiles: there is one core");
        }
        let device = Client::open().target.device;
        thread::scope(|scope| {
            let gate = Gate::before_each(Call::is_build);
            let filling = spawn(scope, || fill_cache(device));
            wait_until(|| gate.arrivals() >= cores);
            gate.open();
            assert_eq!(filling.join(), 0);
        });
    })
    .run();
}

#[test]
fn after_fill_cache_an_ordinary_call_of_clblasts_functions_compiles_nothing() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        let held_before = tracker::snapshot();
        assert_eq!(fill_cache(client.target.device), 0);
        assert_eq!(tracker::snapshot(), held_before);
        let compiling: BTreeSet<_> = cases::every_function(&client)
            .into_iter()
            .filter(|function| !function.routine.is_extension)
            .filter(|&function| {
                layer::record(|| client.run(&Case::minimal(function))).compiles() > 0
            })
            .map(|function| function.name)
            .collect();
        assert_eq!(compiling, [].into());
    })
    .env("OXBLAST_KERNELS", "cpu")
    .run();
}

#[test]
fn on_a_gpu_fill_cache_leaves_out_the_variants_for_millions_of_work_groups() {
    Process::of(Driver::Stub, || {
        let (client, has_fixed_grid) =
            (Client::open(), |variant: &String| variant.contains("-DGROUPS="));
        // A CPU always has a fixed grid, which shows that the option still has this name.
        let cpu = layer::override_query(CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU.to_ne_bytes());
        assert!(
            layer::record(|| client.run(&cases::sgemm())).variants().iter().any(has_fixed_grid)
        );
        drop(cpu);
        clear_cache();

        let _gpu = layer::override_query(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU.to_ne_bytes());
        let _not_mobile = layer::override_query(CL_DEVICE_LOCAL_MEM_TYPE, CL_LOCAL.to_ne_bytes());
        let device = client.target.device;
        let mut variants = layer::record(|| assert_eq!(fill_cache(device), 0)).variants();
        assert!(variants.iter().any(|variant| variant.starts_with("gemm_tiled")));
        variants.retain(has_fixed_grid);
        assert_eq!(variants, [""; 0]);
    })
    .run();
}

#[test]
fn bad_arguments_get_their_status_codes() {
    Process::of(Driver::Stub, || {
        let (device, null) = (Client::open().target.device, Device::new(null_mut()));
        assert_eq!(override_parameters(device, "Xaxpy", &XAXPY), 0);
        assert_eq!(override_parameters(device, "Xaxpy", &["WPT", "SPARE", "WGS", "VW"]), 0);
        assert_eq!(override_parameters(device, "Xaxpy", &XAXPY[1..]), -2047);
        assert_eq!(override_parameters(device, "Xaxpy", &[]), -2047);
        assert_eq!(override_parameters(device, "Xnothing", &XAXPY), -2041);
        assert_eq!(override_parameters(null, "Xaxpy", &XAXPY), CL_INVALID_DEVICE);
        assert_eq!(fill_cache(null), CL_INVALID_DEVICE);

        let without_lists = |kernel, precision, count| {
            let function = clblast::ffi::CLBlastOverrideParameters;
            // SAFETY: the device is live, and null is allowed for each pointer.
            as_library(|| unsafe {
                function(device.id(), kernel, precision, count, null_mut(), null_mut())
            })
        };
        assert_eq!(without_lists(std::ptr::null(), 32, 0), CL_INVALID_VALUE);
        assert_eq!(without_lists(c"Xaxpy".as_ptr(), 33, 0), CL_INVALID_VALUE);
        assert_eq!(without_lists(c"Xaxpy".as_ptr(), 32, 3), CL_INVALID_VALUE);
    })
    .run();
}

/// By then a driver may be gone. c_tests/lifetime/exit.c exits through the shared library too.
#[test]
fn neither_a_threads_end_nor_exit_calls_opencl() {
    Process::of(Driver::Stub, || {
        let (client, case) = (Client::open(), cases::sgemm());
        let (uploaded, _blocker) = (client.upload(&case), client.block_queue(&client.queue));
        let call = || std::mem::forget(enqueue(&uploaded, &client.queue).unwrap());
        call();
        // Destructors run after `spawn`'s closure, when the thread counts as the library's.
        let _watch = thread::scope(|scope| {
            let worker = spawn(scope, || {
                call();
                layer::rule(|call| panic!("a destructor called {}", call.name))
            });
            worker.join()
        });
        as_library(|| std::process::exit(0))
    })
    .run();
}
