//! A kernel that the driver refuses is replaced by another, and is tried again later.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use opencl_sys::*;
use oxblast_guarantees::layer::{self, Action, Call, Detail, Kind, Record, Rule};
use oxblast_guarantees::{Client, Driver, Process, Product, cases, clear_cache, fill_cache};
use oxblast_verify::{Case, Order, Precision, Scale, Value, function};
use parking_lot::Mutex;

use crate::split_k::{with_small_tiles, without_handover};

/// Where, and with which code, a driver refuses a kernel that asks too much.
type RefusalPoint = (&'static str, i32);
const ADRENO: RefusalPoint = ("clBuildProgram", CL_OUT_OF_HOST_MEMORY);
const APPLE: RefusalPoint = ("clCreateKernel", CL_INVALID_KERNEL);
const MALI: RefusalPoint = ("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);

/// Refuses the kernels whose build options are `too_demanding`.
fn refuse((function, code): RefusalPoint, too_demanding: fn(&str) -> bool) -> Rule {
    let programs = Mutex::new(HashMap::new());
    layer::rule(move |call| {
        let mut programs = programs.lock();
        let program = match call.given(Kind::Kernel).next() {
            Some(kernel) => layer::tracker::program_of(kernel),
            None => call.given(Kind::Program).next(),
        };
        if let Detail::Options(options) = &call.detail {
            programs.insert(program, too_demanding(options));
        }
        if call.name == function && programs[&program] { Action::Fail(code) } else { Action::Pass }
    })
}

fn option(options: &str, name: &str) -> Option<usize> {
    let prefix = format!("-D{name}=");
    options.split(' ').find_map(|option| option.strip_prefix(&prefix)?.parse().ok())
}

fn failures(record: &Record) -> usize {
    record.0.iter().filter(|call| call.has_failed).count()
}

/// Build options that only the optimised kernels of each family have.
const GPU_OPTIONS: [&str; 2] = ["TILE_K", "IN_FLIGHT"];
const CPU_OPTIONS: [&str; 2] = ["SIMD_WIDTH", "MAX_BLOCK_ROWS"];

#[test]
fn every_routine_falls_back_to_the_plainest_kernel_and_remembers_it() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        let is_not_plain = |options: &str| {
            let has = |name| option(options, name).is_some();
            option(options, "GROUP_SIZE") > Some(4)
                || option(options, "ROWS") > Some(4)
                || GPU_OPTIONS.into_iter().chain(CPU_OPTIONS).any(has)
        };
        let is_gpu = std::env::var("OXBLAST_KERNELS").unwrap() == "gpu";
        for point in [ADRENO, APPLE, MALI] {
            let _refusal = refuse(point, is_not_plain);
            let mut refused = 0;
            let mut unseen = Vec::from(if is_gpu { GPU_OPTIONS } else { CPU_OPTIONS });
            for case in cases::shapes_of(cases::every_routine(&client)) {
                clear_cache();
                let first = layer::record(|| client.run(&case));
                refused += failures(&first);
                unseen.retain(|name| first.build_options().all(|it| option(it, name).is_none()));
                assert_eq!(failures(&layer::record(|| client.run(&case))), 0, "{point:?}: {case}");
            }
            assert!(refused > 100, "{point:?} refused only {refused} kernels");
            assert!(unseen.is_empty(), "no kernel was built with {unseen:?}");
        }
    })
    .run_on_both_families();
}

#[test]
fn fill_cache_and_other_contexts_do_without_a_refused_kernel() {
    Process::of(Driver::Stub, || {
        let _refusal = refuse(ADRENO, |options| option(options, "TILE_M") == Some(128));
        let (client, large) = (Client::open(), cases::sgemm_of_size([2048; 3]));
        assert!(failures(&layer::record(|| client.run(&large))) > 0);
        assert_eq!(failures(&layer::record(|| Client::open().run(&large))), 0);
        assert_eq!(fill_cache(client.target.device), 0);
    })
    .env("OXBLAST_KERNELS", "gpu")
    .run();
}

/// Refuses the launch number `position`, and the retry.
fn refuse_launch(position: usize) -> Rule {
    let launches = AtomicUsize::new(0);
    layer::rule(move |call| {
        let is_refused = |number| (position..position + 2).contains(&number);
        match call.is_launch() && is_refused(launches.fetch_add(1, SeqCst)) {
            true => Action::Fail(CL_OUT_OF_RESOURCES),
            false => Action::Pass,
        }
    })
}

/// Runs a call once for each of its launches, with that one refused. Gives all their records.
fn refusing_each_launch(run: impl Fn()) -> Vec<Record> {
    let with_refusal = |position| {
        clear_cache();
        let _refusal = refuse_launch(position);
        layer::record(&run)
    };
    clear_cache();
    (0..layer::record(&run).launches().len()).map(with_refusal).collect()
}

/// The results of these would show a launch that ran twice, or not at all.
#[test]
fn work_in_place_is_right_whichever_of_its_launches_is_refused() {
    Process::of(Driver::Real, || {
        let mut client = Client::open();
        for name in ["Trmm", "Syr2k"] {
            client.queue = client.new_queue(Order::OutOfOrder);
            let function = function(name, Precision::Single).unwrap();
            let is_fit = |case: &Case| {
                let size =
                    |name| case.arguments.get(name).map_or(100, |_| case.arguments.size(name));
                case.arguments.get("alpha") != Some(&Value::Scalar(0.0.into()))
                    && (65..128).contains(&size("m"))
                    && (65..128).contains(&size("n"))
                    && size("k") < 100 + usize::from(name != "Syr2k")
            };
            let case =
                (0..).map(|seed| Case::new(function, Scale::Small, seed)).find(is_fit).unwrap();
            assert!(refusing_each_launch(|| client.run(&case)).len() > 1, "{case}");
        }
    })
    .env("OXBLAST_KERNELS", "gpu")
    .env("OXBLAST_DISK_CACHE", "1")
    .env("POCL_WORK_GROUP_SPECIALIZATION", "0")
    .run();
}

/// A refusal shrinks the blocks, or ends the look-ahead, in the middle of a system.
#[test]
fn a_solve_is_right_whichever_of_its_launches_is_refused() {
    Process::of(Driver::Real, || {
        let _groups = layer::override_query(CL_DEVICE_MAX_WORK_GROUP_SIZE, 16usize.to_ne_bytes());
        for (name, has_handover, kernel) in [
            ("Trsm", true, "solve_diagonal"),
            ("Trsv", true, "solve_look_ahead"),
            ("Trsv", false, "solve_diagonal"),
        ] {
            let _atomics = (!has_handover).then(without_handover);
            let (client, function) = (Client::open(), function(name, Precision::Single).unwrap());
            let is_fit = |case: &Case| {
                let size = |name| case.arguments.get(name).map(|_| case.arguments.size(name));
                case.arguments.get("alpha") != Some(&Value::Scalar(0.0.into()))
                    && ["m", "n"].into_iter().flat_map(size).all(|size| (49..64).contains(&size))
            };
            let cases = (0..).map(|seed| Case::new(function, Scale::Small, seed));
            for case in cases.filter(is_fit).take(2) {
                let records = refusing_each_launch(|| client.run(&case));
                assert!(records.len() >= 4, "{case}");
                assert_eq!(records.last().unwrap().launched_kernels()[0], kernel, "{case}");
            }
        }
    })
    .env("OXBLAST_KERNELS", "gpu")
    .env("OXBLAST_DISK_CACHE", "1")
    .env("POCL_WORK_GROUP_SPECIALIZATION", "0")
    .run();
}

#[test]
fn a_compiler_that_refuses_the_handover_gets_split_k_in_two_launches() {
    with_small_tiles(|| {
        let _units = layer::override_query(CL_DEVICE_MAX_COMPUTE_UNITS, 2u32.to_ne_bytes());
        let (client, product) =
            (Client::open(), Product::plain(Precision::Single, [93, 221, 5001]));
        let _refusal =
            refuse(("clBuildProgram", CL_BUILD_PROGRAM_FAILURE), |x| x.contains("-cl-std"));
        let record = layer::record(|| product.try_run(&client).unwrap());
        let failed_builds = record.named("clBuildProgram").filter(|call| call.has_failed).count();
        assert_eq!((record.launched_kernels(), failed_builds), (vec!["gemm_tiled"; 2], 1));
    })
    .run();
}

#[test]
fn a_plan_that_takes_over_in_larger_scratch_finds_what_the_first_has_left_there() {
    Process::of(Driver::Real, || {
        let _units = layer::override_query(CL_DEVICE_MAX_COMPUTE_UNITS, 1u32.to_ne_bytes());
        let _refusal = refuse(MALI, |options| option(options, "SIMD_WIDTH").is_some());
        let (client, trmm) = (Client::open(), function("Trmm", Precision::Single).unwrap());
        let has_grown = |seed| {
            clear_cache();
            let record = layer::record(|| client.run(&Case::new(trmm, Scale::Small, seed)));
            record.named("clEnqueueCopyBuffer").count() == 1
        };
        assert!((0..64).any(has_grown), "no case needed more scratch");
    })
    .env("OXBLAST_KERNELS", "cpu")
    .env("OXBLAST_DISK_CACHE", "1")
    .run();
}

/// The work-group size of an SAXPY, and how many of the driver's functions failed on the way.
fn saxpy(client: &Client) -> (usize, usize) {
    let case = Case::minimal(function("Axpy", Precision::Single).unwrap());
    let record = layer::record(|| client.run(&case));
    (record.launches()[0].group_size, failures(&record))
}

#[test]
fn a_transient_failure_leaves_the_device_as_fast_as_it_was() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        let (usual, _) = saxpy(&client);

        let is_first = AtomicUsize::new(0);
        let once = layer::rule(move |call: &Call| {
            match call.is_launch() && is_first.fetch_add(1, SeqCst) == 0 {
                true => Action::Fail(CL_OUT_OF_RESOURCES),
                false => Action::Pass,
            }
        });
        assert_eq!(saxpy(&client), (usual, 1));
        drop(once);

        let always = layer::fail(MALI.0, MALI.1);
        assert_eq!(
            client.status_of(&Case::minimal(function("Axpy", Precision::Single).unwrap())),
            MALI.1
        );
        drop(always);
        assert_eq!(saxpy(&client), (usual, 0));

        // Twice, since a failure that has ended does not count against the kernel later.
        for _ in 0..2 {
            let twice = refuse_launch(0);
            assert_eq!(saxpy(&client), (usual / 2, 2));
            drop(twice);
            assert!((0..=100).any(|_| saxpy(&client) == (usual, 0)));
        }
    })
    .env("OXBLAST_KERNELS", "gpu")
    .run();
}

#[test]
fn a_lasting_refusal_is_retried_with_exponential_backoff() {
    Process::of(Driver::Stub, || {
        let _refusal = refuse(ADRENO, |options| option(options, "GROUP_SIZE") == Some(256));
        let client = Client::open();
        // Twice in the first call, and once after 100 calls and after 1600 more.
        assert_eq!((0..3000).map(|_| saxpy(&client).1).sum::<usize>(), 4);
    })
    .env("OXBLAST_KERNELS", "gpu")
    .run();
}

#[test]
fn a_tuned_kernel_that_is_refused_at_its_launch_gives_way_to_the_built_in_one() {
    let process = Process::of(Driver::Stub, || {
        let is_tuned = |options: &str| {
            option(options, "TILE_N") == Some(256) || option(options, "GROUP_SIZE") == Some(16)
        };
        let (_refusal, client) = (refuse(MALI, is_tuned), Client::open());
        assert_eq!(saxpy(&client), (256, 2));
        let record = layer::record(|| client.run(&cases::sgemm_of_size([2048; 3])));
        assert_eq!((record.launched_kernels()[0], failures(&record)), ("gemm_tiled", 2));
        assert!(
            record.variants().iter().any(|variant| variant.contains("-DTILE_M=128 -DTILE_N=64"))
        );
    });
    let rules = "format = 1
        saxpy: group=16
        sgemm: tile_m=64 tile_n=256 tile_k=8 item_m=8 item_n=8";
    std::fs::write(process.folder().join("mine.txt"), rules).unwrap();
    process.env("OXBLAST_KERNELS", "gpu").env("OXBLAST_TUNING_DIR", process.folder()).run();
}
