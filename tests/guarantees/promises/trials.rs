//! A kernel that needs a trial is used only once it has passed, and no call waits long for that.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, thread};

use clblast::internals::{DiskCache, Times, Verdict, findings, try_all};
use opencl_sys::*;
use oxblast_guarantees::layer::{self, Action, Call, Kind, tracker};
use oxblast_guarantees::{
    Client, Driver, Gate, Product, clear_cache, enqueue, fill_cache, spawn, wait_until,
    wait_until_asleep,
};
use oxblast_verify::{Failure, Precision};

use crate::device_limits::mock_nvidia;
use crate::trial_device::{Ampere, PORTABLE, PORTABLE_MS, TRIED, process, product, verdict_files};

const FAST: u64 = PORTABLE_MS / 2;

/// Each replaces a part of the kernel's text. The call of `product` meets only the first.
const FLAWS: [[&str; 2]; 3] = [
    // It leaves out the end of a ragged k.
    ["all = {0, x.cols}", "all = {0, x.cols & ~7}"],
    // It writes to the row below C.
    ["const bool listed =", "c.rows += 1; const bool listed ="],
    // Under split-K it skips a step.
    ["split * tiling.k_per_split", "split * (tiling.k_per_split + 16)"],
];

fn times(own_milliseconds: u64) -> Times {
    Times { side: 256, own: own_milliseconds as f64 / 1e3, portable: PORTABLE_MS as f64 / 1e3 }
}

fn transposed() -> Product {
    Product { adjoints: [true, false], ..product() }
}

/// As in a new process, without the verdicts of this one.
fn forget_verdicts() {
    verdict_files().iter().for_each(|file| fs::remove_file(file).unwrap());
    clear_cache();
}

#[test]
fn a_wrong_kernel_is_caught_and_the_calls_result_is_right() {
    let process = process(Driver::Real, || {
        let flaw = FLAWS[env::var("FLAW").unwrap().parse::<usize>().unwrap()];
        let device = Ampere::new(FAST, Some(flaw));
        if env::var("OXBLAST_GEMM_KERNEL").is_ok() {
            assert!(matches!(product().try_run(&device.client), Err(Failure::Wrong(_))));
            return assert_eq!(device.new_trials(), 0);
        }
        assert_eq!(device.run(product()), PORTABLE);
        clear_cache();
        assert!(matches!(device.verdict(), Some(Verdict::Wrong(_))), "{:?}", device.verdict());
        let record = layer::record(|| assert_eq!(device.run(product()), PORTABLE));
        assert_eq!((device.new_trials(), record.loads(), record.compiles()), (1, 1, 0));
    });
    let with_flaw = |flaw: usize| {
        let folder = process.folder().join(flaw.to_string());
        process.env("FLAW", flaw.to_string()).env("OXBLAST_CACHE_DIR", folder)
    };
    (0..FLAWS.len()).for_each(|flaw| drop(with_flaw(flaw).run()));
    // A kernel that is forced is used whatever its verdict, which shows that the flaw matters.
    with_flaw(0).env("OXBLAST_GEMM_KERNEL", TRIED).run();
}

#[test]
fn a_trial_checks_the_fused_epilogue_too() {
    let process = process(Driver::Real, || {
        let flaw =
            env::var("FLAW").ok().map(|_| ["terms.s6 + (member)", "terms.s6 + 2 + (member)"]);
        let device = Ampere::new(FAST, flaw);
        let layer = "65x67x69:c=bfloat16:row_scales:column_bias:bias=half:gelu:gap=2";
        device.client.try_layer(layer.parse().unwrap()).unwrap();
        assert_eq!(device.last_kernel(), if flaw.is_some() { PORTABLE } else { TRIED });
    });
    process.run();
    process.env("FLAW", "1").env("OXBLAST_CACHE_DIR", process.folder().join("flawed")).run();
}

#[test]
fn a_right_kernel_is_tried_once_for_all_threads_and_processes() {
    process(Driver::Real, || {
        let device = Ampere::new(FAST, None);
        assert_eq!(device.verdict(), None);
        let gate = Gate::before_first(|call| call.name == "clCreateContext");
        thread::scope(|scope| {
            let workers = [(); 3].map(|()| spawn(scope, || device.run(product())));
            gate.wait_for_arrival();
            wait_until_asleep(&workers);
            gate.open();
            workers.into_iter().for_each(|worker| assert_eq!(worker.join(), TRIED));
        });
        assert_eq!((device.new_trials(), tracker::count(Kind::Context)), (1, 1));
        assert_eq!(device.verdict(), Some(Verdict::Passed(times(FAST))));

        // Another variant is checked, and not timed.
        let portable_launches = device.launches_of(PORTABLE);
        assert_eq!((device.run(transposed()), device.new_trials()), (TRIED.into(), 1));
        assert_eq!(device.launches_of(PORTABLE), portable_launches);

        let trials_in_a_new_process = || {
            clear_cache();
            assert_eq!(device.run(product()), TRIED);
            device.new_trials()
        };
        assert_eq!(trials_in_a_new_process(), 0);
        verdict_files().iter().for_each(|file| fs::write(file, "damaged").unwrap());
        assert_eq!([(); 2].map(|()| trials_in_a_new_process()), [1, 0]);

        let update = layer::override_query(CL_DRIVER_VERSION, *b"the next\0");
        assert_eq!(device.verdict(), None);
        drop(update);
        DiskCache::new(env::var("OXBLAST_CACHE_DIR").unwrap().into()).clear().unwrap();
        clear_cache();
        assert_eq!(device.verdict(), None);
    })
    .run();
}

#[test]
fn a_slower_kernel_is_not_used_unless_the_build_options_change() {
    let process = process(Driver::Real, || {
        let device = Ampere::new(2 * PORTABLE_MS, None);
        if env::var("CLBLAST_BUILD_OPTIONS").is_ok() {
            return assert_eq!(device.verdict(), None);
        }
        // A refusal would have expired after a hundred calls.
        (0..110)
            .for_each(|_| assert_eq!(device.run(Product { sizes: [5; 3], ..product() }), PORTABLE));
        clear_cache();
        assert_eq!((device.run(product()), device.new_trials()), (PORTABLE.into(), 1));
        assert_eq!(device.verdict(), Some(Verdict::Slower(times(2 * PORTABLE_MS))));
    });
    process.run();
    process.env("CLBLAST_BUILD_OPTIONS", "-DANOTHER").run();
}

#[test]
fn a_kernel_that_does_not_build_is_not_compiled_again() {
    process(Driver::Real, || {
        let device = Ampere::new(FAST, Some(["#define STAGES", "#error STAGES"]));
        assert_eq!(device.run(product()), PORTABLE);
        clear_cache();
        assert_eq!(layer::record(|| drop(device.run(product()))).compiles(), 0);
        assert!(matches!(device.verdict(), Some(Verdict::Refused(_))), "{:?}", device.verdict());
    })
    .run();
}

#[test]
fn a_failed_compile_gives_no_verdict_if_the_compiler_is_out_of_order() {
    process(Driver::Real, || {
        let device = Ampere::new(FAST, Some(["#define STAGES", "#error STAGES"]));
        assert_eq!(device.run(product()), PORTABLE);
        clear_cache();
        forget_verdicts();
        // The portable kernel is on disk now.
        layer::edit_sources(|_| "#error no room".into());
        assert_eq!(device.run(product()), PORTABLE);
        clear_cache();
        assert_eq!(device.verdict(), None);
    })
    .run();
}

#[test]
fn a_failed_launch_counts_against_the_kernel_only_if_the_plainest_works() {
    process(Driver::Real, || {
        let device = Ampere::new(FAST, None);
        let verdict_if = |fails: Box<dyn Fn(&Call) -> bool + Send + Sync>, code| {
            let _rule =
                layer::rule(move |x| if fails(x) { Action::Fail(code) } else { Action::Pass });
            assert_eq!(device.run(product()), PORTABLE);
            clear_cache();
            let lasting = device.verdict().map(|verdict| verdict.word());
            forget_verdicts();
            lasting
        };
        let (own, queue) = (|| Box::new(device.is_its_launch()), device.client.queue.get().addr());
        assert_eq!(verdict_if(own(), CL_OUT_OF_RESOURCES), Some("refused"));
        assert_eq!(verdict_if(own(), CL_MEM_OBJECT_ALLOCATION_FAILURE), None);
        let any = move |call: &Call| call.is_launch() && call.objects[0].address != queue;
        assert_eq!(verdict_if(Box::new(any), CL_OUT_OF_RESOURCES), None);

        // A kernel that faults shows in the next wait.
        let (is_own, has_faulted) = (own(), AtomicBool::new(false));
        let wait = move |call: &Call| {
            has_faulted.fetch_or(is_own(call), Relaxed);
            call.name == "clFinish" && has_faulted.swap(false, Relaxed)
        };
        assert_eq!(verdict_if(Box::new(wait), CL_INVALID_COMMAND_QUEUE), Some("wrong"));
    })
    .run();
}

#[test]
fn whichever_kind_of_call_fails_in_a_trial_the_result_is_right_and_nothing_lasts() {
    process(Driver::Real, || {
        static FAILED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
        static IS_ARMED: AtomicBool = AtomicBool::new(false);
        // Each round fails the worker's first call of a kind that no earlier round has failed.
        let caller = thread::current().id();
        let _fault = layer::rule(move |call| {
            let mut failed = FAILED.lock().unwrap();
            let is_new = thread::current().id() != caller && !failed.contains(&call.name);
            let fails = is_new && IS_ARMED.swap(false, Relaxed);
            failed.extend(fails.then_some(call.name));
            if fails { Action::Fail(CL_OUT_OF_HOST_MEMORY) } else { Action::Pass }
        });
        let device = Ampere::new(FAST, None);
        let held = tracker::snapshot();
        while !IS_ARMED.swap(true, Relaxed) {
            let kernel = device.run(product());
            clear_cache();
            let lasting = (kernel == TRIED).then_some(Verdict::Passed(times(FAST)));
            let verdict = device.verdict().filter(|verdict| *verdict != Verdict::Right);
            assert_eq!(verdict, lasting, "{FAILED:?}");
            forget_verdicts();
            assert_eq!(tracker::snapshot(), held, "{FAILED:?}");
        }
        assert!(FAILED.lock().unwrap().contains(&"clGetEventProfilingInfo"));

        // A trial without a verdict is repeated, but not in every call.
        let (lack, small) =
            (layer::fail("clCreateContext", -6), Product { sizes: [5; 3], ..product() });
        device.new_trials();
        (0..10).for_each(|_| assert_eq!(device.run(small), PORTABLE));
        assert!(device.new_trials() < 5);
        drop(lack);
        wait_until(|| device.run(small) == TRIED);
    })
    .run();
}

#[test]
fn calls_return_while_their_queue_and_the_trial_are_held_up_and_only_the_first_waits() {
    let process = process(Driver::Real, || {
        let timing = Gate::before_first(|call| call.name == "clGetEventProfilingInfo");
        let (device, case) = (Ampere::new(FAST, None), product().case());
        let Ampere { client: client @ Client { queue, .. }, .. } = &device;
        let check = Gate::before_first(|call| call.name == "clCreateContext");
        let (uploaded, blocker) = (client.upload(&case), client.block_queue(queue));
        enqueue(&uploaded, queue).unwrap();
        assert_eq!(device.last_kernel(), PORTABLE);
        drop(blocker);
        product().compare(&case, &uploaded.read(queue).unwrap()[2]).unwrap();

        eprintln!("the later calls");
        assert_eq!(device.run(product()), PORTABLE);
        check.open();
        timing.wait_for_arrival();
        assert_eq!(device.run(product()), TRIED);
        timing.open();
        wait_until(|| device.verdict() == Some(Verdict::Passed(times(FAST))));
        assert_eq!((device.run(product()), device.new_trials()), (TRIED.into(), 1));
    });
    let trace = process.without("OXBLAST_TRIAL").env("OXBLAST_LOG", "1").run().stderr;
    let (_, later) = trace.split_once("the later calls").unwrap();
    assert!(later.contains("says passed") && !later.contains("waiting for a trial"), "{trace}");
}

#[test]
fn exit_waits_for_a_trial_that_has_outlived_its_call() {
    static GATE: Mutex<Option<Gate>> = Mutex::new(None);
    extern "C" fn open() {
        GATE.lock().unwrap().take().unwrap().open();
    }
    let process = process(Driver::Stub, || {
        let device = Ampere::new(FAST, None);
        if env::var("OXBLAST_TRIAL").is_ok() {
            return assert!(device.verdict().is_some());
        }
        *GATE.lock().unwrap() = Some(Gate::before_first(|call| call.name == "clCreateContext"));
        assert_eq!(device.run(product()), PORTABLE);
        // SAFETY: the handler is part of the program. As the latest, it runs first.
        unsafe { libc::atexit(open) };
        std::process::exit(0);
    });
    process.without("OXBLAST_TRIAL").run();
    process.run();
}

/// No kernel computes anything on the stub driver, so each one is found wrong.
#[test]
fn fill_cache_and_the_report_hold_the_trials_and_hopper_has_none() {
    process(Driver::Stub, || {
        let hopper = mock_nvidia(9, 0);
        let _large = layer::override_query(CL_DEVICE_LOCAL_MEM_SIZE, (48u64 << 10).to_ne_bytes());
        let device = Ampere::new(FAST, None);
        let on = device.client.target.device;
        let verdicts =
            || layer::as_library(|| findings(&on)).unwrap().into_iter().map(|x| x.verdict);
        assert_eq!((device.run(product()), device.new_trials()), (TRIED.into(), 0));
        assert_eq!(verdicts().count(), 0);
        drop(hopper);

        let is_wrong = |verdict| matches!(verdict, Some(Verdict::Wrong(_)));
        clear_cache();
        layer::as_library(|| try_all(&on)).unwrap();
        assert!(verdicts().count() > 1 && verdicts().all(is_wrong));

        forget_verdicts();
        assert_eq!(fill_cache(on), 0);
        assert!(verdicts().any(is_wrong));
        let half = Product::plain(Precision::Half, [100; 3]);
        device.new_trials();
        let record = layer::record(|| assert_eq!(device.run(half), PORTABLE));
        assert_eq!((device.new_trials(), record.compiles()), (0, 0));
    })
    .run();
}
