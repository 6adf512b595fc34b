//! In front of another BLAS: which calls go there, and that the program around them stays whole.

use std::path::Path;

use tempfile::TempDir;

use crate::program::{EVERYTHING, NAMED, Outcome, Program, has_openblas, has_pocl, has_rusticl};
use crate::program::{RUSTICL, netlib, shared_object};

fn before_openblas() -> Option<Program> {
    (has_pocl() && has_openblas())
        .then(|| Program::build("tests/c/process.c").behind("libopenblas.so.0"))
}

fn mock_blas(folder: &Path, mark: u32) -> String {
    shared_object(folder, &format!("blas{mark}.so"), "mock_blas.c", &[&format!("-DMARK={mark}")])
}

#[test]
fn small_calls_never_open_opencl() {
    let Some(program) = before_openblas() else { return };
    for settings in [&[][..], &[NAMED]] {
        assert_eq!(program.run("small", settings).succeeds().stdout, "");
    }
    assert_eq!(program.run("small", &[NAMED, EVERYTHING]).succeeds().stdout, " with a driver");
}

#[test]
fn a_named_device_gets_the_large_calls() {
    let Some(program) = before_openblas() else { return };
    for name in [NAMED, ("CLBLAST_PLATFORM", "0")] {
        assert_eq!(program.traced("sizes", &[name]).routes(), ["device"]);
    }
    let small_buffers = [NAMED, ("POCL_MEMORY_LIMIT", "1")];
    assert_eq!(program.traced("beyond the largest buffer", &small_buffers).routes(), ["device"]);
    assert_eq!(program.traced("small stack", &[NAMED, EVERYTHING]).routes(), ["device"]);
}

#[test]
fn a_forked_child_stays_on_the_host() {
    let Some(program) = before_openblas() else { return };
    let routes = ["host, forked process", "device"].repeat(2);
    assert_eq!(program.traced("fork", &[NAMED]).routes(), routes);
}

#[test]
fn the_signals_stay_the_programs() {
    let Some(program) = before_openblas() else { return };
    // The threads of OpenBLAS block nothing.
    let settings = [NAMED, ("OPENBLAS_NUM_THREADS", "1")];
    assert_eq!(program.traced("signals", &settings).routes(), ["device"; 2]);
}

#[test]
fn another_thread_may_take_signals_and_fork_while_the_device_is_opened() {
    let Some(program) = before_openblas() else { return };
    let settings = [NAMED, EVERYTHING, ("OPENBLAS_NUM_THREADS", "1")];
    for scenario in ["signals meanwhile", "forks meanwhile"] {
        assert!(program.traced(scenario, &settings).routes().contains(&"device"), "{scenario}");
    }
}

#[test]
fn a_module_that_is_loaded_after_the_driver_keeps_its_signal_handler() {
    let Some(program) = before_openblas() else { return };
    let folder = TempDir::new().unwrap();
    let settings = [NAMED, EVERYTHING, ("MODULE", &mock_blas(folder.path(), 1))];
    assert!(program.traced("late handler", &settings).routes().iter().all(|&to| to == "device"));
}

#[test]
fn a_call_from_a_constructor_stays_on_the_host() {
    let Some(program) = before_openblas() else { return };
    let folder = TempDir::new().unwrap();
    let module = shared_object(folder.path(), "module.so", "constructor.c", &[]);
    let outcome = program.traced("constructor", &[NAMED, EVERYTHING, ("MODULE", &module)]);
    assert_eq!(outcome.routes(), ["host, library being loaded", "device"]);
}

#[test]
fn a_call_from_an_exit_handler_stays_on_the_host() {
    let Some(program) = before_openblas() else { return };
    let routes = ["device", "host, program is exiting", "host, program is exiting"];
    assert_eq!(program.traced("exit", &[NAMED, EVERYTHING]).routes(), routes);
    assert_eq!(program.traced("exit on a thread", &[NAMED, EVERYTHING]).routes(), routes[..2]);
}

#[test]
fn an_overflow_raises_the_programs_flag() {
    let Some(program) = before_openblas() else { return };
    let settings = [NAMED, EVERYTHING, ("OPENBLAS_NUM_THREADS", "1"), ("DRIVER_MEMORY", "100000")];
    let outcome = program.with_mock_driver().traced("overflow", &settings);
    assert_eq!(outcome.routes(), ["host, infinity or NaN", "device"]);
}

#[test]
fn a_result_that_overwrites_an_input_is_left_to_the_host() {
    let Some(program) = before_openblas() else { return };
    let outcome = program.traced("overlap", &[NAMED, EVERYTHING]);
    assert_eq!(outcome.routes(), ["host, operands overlap", "device"]);
}

#[test]
fn another_rounding_mode_or_a_trap_keeps_a_call_on_the_host() {
    let Some(program) = before_openblas() else { return };
    let routes = ["host, floating-point mode", "device", "host, floating-point mode"];
    assert_eq!(program.traced("floating point", &[NAMED, EVERYTHING]).routes(), routes);
}

#[test]
fn the_host_gets_a_system_with_a_nan_as_it_was() {
    let Some(program) = before_openblas() else { return };
    assert_eq!(
        program.traced("NaN in a system", &[NAMED, EVERYTHING]).routes(),
        ["host, infinity or NaN"]
    );
}

#[test]
fn illegal_arguments_are_for_the_other_blas_to_judge() {
    let Some(program) = before_openblas() else { return };
    for settings in [&[][..], &[NAMED, EVERYTHING]] {
        assert!(program.run("NaN", settings).succeeds().stdout.contains("it returned"));
        let printed = program.run("illegal", settings).succeeds().stdout;
        assert!(printed.contains("On entry to DGEMM  parameter number  3"), "{printed}");
    }
}

#[test]
fn the_host_does_what_the_device_cannot_and_the_user_hears_why() {
    let Some(program) = before_openblas() else { return };
    let stays = |scenario, settings: &[_], route: &str, why| {
        let outcome = program.traced(scenario, settings).says(why);
        assert_eq!(outcome.routes(), [format!("host, {route}")]);
    };
    stays("large", &[NAMED, ("OCL_ICD_VENDORS", "/nonexistent")], "no device", "has no device");
    stays("large", &[("CLBLAST_DEVICE", "gpu")], "no device", "must be a number");
    stays("update", &[EVERYTHING], "no device", "a CPU device is used only if it is named");
    stays("large", &[NAMED, ("CLBLAST_BUILD_OPTIONS", "-no")], "device failed", "did not build");
    stays("no zombies", &[NAMED], "device failed", "ignores SIGCHLD");
    if has_rusticl() {
        let settings = [NAMED, ("OCL_ICD_VENDORS", RUSTICL), ("RUSTICL_ENABLE", "llvmpipe")];
        stays("large", &settings, "device lacks double precision", "has no double precision");
    }
    program.run("update", &[("OXBLAST_OFFLOAD", "yes")]).succeeds().says("must be auto or all");
}

/// A file of that name comes first in the search, and cannot be loaded.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_machine_needs_no_opencl_loader() {
    let Some(program) = before_openblas() else { return };
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("libOpenCL.so.1"), "").unwrap();
    let settings = [NAMED, ("LD_LIBRARY_PATH", folder.path().to_str().unwrap())];
    let outcome = program.traced("large", &settings).says("libOpenCL.so.1 is missing");
    assert_eq!(outcome.routes(), ["host, no device"]);
}

#[test]
fn wherever_the_driver_fails_the_host_gets_whole_inputs() {
    let Some(program) = before_openblas() else { return };
    let program = program.with_mock_driver();
    for (scenario, fewest_commands) in [("update", 30), ("solve", 30), ("swap", 5)] {
        let fails_at = |command: &usize| {
            let command = command.to_string();
            let driver = [("DRIVER_MEMORY", "100000"), ("DRIVER_FAILS_AT", &command)];
            let outcome = program.traced(scenario, &[[NAMED, EVERYTHING], driver].concat());
            outcome.routes() == ["host, device failed"]
        };
        assert!((1..1000).take_while(fails_at).count() >= fewest_commands, "{scenario}");
    }
}

#[test]
fn each_private_module_gets_its_own_blas_and_handler() {
    let folder = TempDir::new().unwrap();
    for (mark, binding) in [(1, "-Wl,-z,lazy"), (2, "-Wl,-z,relro,-z,now")] {
        let blas = mock_blas(folder.path(), mark);
        shared_object(folder.path(), &format!("module{mark}.so"), "module.c", &[&blas, binding]);
    }
    Program::build("tests/c/private.c").run(folder.path().to_str().unwrap(), &[]).succeeds();
}

#[test]
fn a_module_in_the_place_of_a_closed_one_gets_its_own_blas() {
    let folder = TempDir::new().unwrap();
    for mark in [1, 2] {
        let blas = mock_blas(folder.path(), mark);
        shared_object(folder.path(), &format!("module{mark}.so"), "module.c", &[&blas]);
    }
    Program::build("tests/c/reload.c").run(folder.path().to_str().unwrap(), &[]).succeeds();
}

#[test]
fn routines_that_the_other_blas_lacks_need_no_device() {
    let Some(netlib) = netlib() else { return };
    let outcome = Program::build("tests/c/names.c").behind(&netlib).run("", &[]).succeeds();
    assert_eq!(outcome.stdout, "");
    let settings = [("REFERENCE_BLAS", &*netlib), ("OCL_ICD_VENDORS", "/nonexistent")];
    Program::build("tests/c/tiles.c").behind(&netlib).run("20", &settings).succeeds();
}

/// The mock BLAS is a hundred times slower than PoCL, or takes no time at all.
#[test]
fn the_faster_place_is_measured_once_and_remembered() {
    if !has_pocl() {
        return;
    }
    let folder = TempDir::new().unwrap();
    let blas = mock_blas(folder.path(), 1);
    let program = Program::build("tests/c/products.c").behind(&blas).with_mock_driver();
    let twice = |cache: &str, order, settings: &[_]| -> [Outcome; 2] {
        let cache = folder.path().join(cache);
        let cache = [("OXBLAST_CACHE_DIR", cache.to_str().unwrap()), ("OXBLAST_DISK_CACHE", "1")];
        let settings = [&cache, settings, &[("OXBLAST_KERNELS", "cpu")]].concat();
        [(); 2].map(|()| program.traced(order, &settings))
    };
    let (gpu, slow_host) = (("DRIVER_IS_GPU", "1"), ("MOCK_NANOSECONDS", "8"));

    let [first, second] = twice("slow", "410", &[gpu, slow_host]);
    assert!(first.stdout.starts_with('h') && first.stdout.ends_with("d with a driver"));
    assert!(first.stderr.contains("measured") && !second.stderr.contains("measured"));
    assert!(second.stdout.ends_with("d with a driver"), "{}", second.stdout);

    for (cache, settings, route) in
        [("fast", &[gpu][..], "faster there"), ("cpu", &[], "no device")]
    {
        let [first, second] = twice(cache, "7000", settings);
        assert_eq!([&*first.stdout, &second.stdout], ["hhhhh with a driver", "hhhhh"]);
        assert_eq!(second.routes(), vec![format!("host, {route}"); 5]);
    }
}
