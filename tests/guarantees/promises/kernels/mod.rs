//! Every portable kernel variant runs clean under Oclgrind.
//!
//! A simulated launch is slow, so a hollow driver first goes through many cases, to find the few
//! that reach a variant which no earlier one did.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::{env, path::Path, thread};

use opencl_sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU, CL_MEM_READ_WRITE};
use opencl3::command_queue::enqueue_nd_range_kernel;
use opencl3::kernel::{create_kernel, set_kernel_arg};
use opencl3::memory::create_buffer;
use opencl3::program::{build_program, create_program_with_source};
use oxblast_guarantees::{Client, Driver, Process, cases, clear_cache, fill_cache, layer};
use oxblast_verify::{Case, Function, Scale, Value, functions};

const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
/// The cases to simulate, one a line. Without it the scenario lists the candidates.
const CASES: &str = "OXBLAST_TEST_SIMULATE";
/// Starts the line that names a case, among Oclgrind's reports.
const HEADING: &str = "simulating ";
const SLOW_FREEZES: [&str; 3] = [
    "freeze\n\tKernel: gemm_tiled",
    "freeze\n\tKernel: gemm_expand",
    "freeze\n\tKernel: gemm_sum_slices",
];
/// Marks the variants for more than four million work-groups, which no simulator can run.
const MOST_GROUPS: &str = "-DGROUPS=4194304 ";
const REPORT_LINES: usize = 40;
/// Stands for a case in the line with the variants that `FillCache` compiles.
const FILL_CACHE: &str = "FillCache";
/// Oclgrind 21.10's check for uninitialised values can crash on the optimiser's vector code, or
/// misread it. Without the optimiser, inlining leaves an intrinsic that it does not know.
const UNOPTIMISED: &str = "-cl-opt-disable -Dalways_inline=noinline";

fn under_oclgrind(process: Process) -> Process {
    assert!(Path::new(OCLGRIND).exists(), "these tests need Debian's package oclgrind");
    process
        .env("OCL_ICD_VENDORS", OCLGRIND)
        .env("OCLGRIND_COMPUTE_UNITS", "3")
        .env("OCLGRIND_LOCAL_MEM_SIZE", "49152")
        .env("OCLGRIND_MAX_ERRORS", "1000000000")
        .without("OXBLAST_TEST_DEVICE")
}

fn with_checks(process: Process) -> Process {
    let checks = ["OCLGRIND_DATA_RACES", "OCLGRIND_UNINITIALIZED", "OCLGRIND_CHECK_API"];
    checks.iter().fold(process, |process, check| process.env(check, "1"))
}

/// These crash the check for uninitialised values, and take minutes each without the optimiser.
fn is_complex_tiled_gemm(covers: &str) -> bool {
    covers.contains("gemm_tiled") && ["=3232 ", "=6464 "].iter().any(|it| covers.contains(it))
}

/// For each case that was begun, what Oclgrind has to say of it. It never sets the exit status.
fn verdicts(process: &Process) -> Vec<Option<String>> {
    let output = process.attempt();
    let mut text = output.stderr;
    assert!(text.starts_with(HEADING), "{}, before any case:\n{text}", output.status);
    if !output.status.success() {
        text += &format!("the process ended with {}\n", output.status);
    }
    let verdict = |section: &str| {
        // It splits the store of a vector into one of `poison`, which it then reports, and one of
        // each element. And its compiler counts warnings aloud, even under `-w`.
        let messages = section.split("\n\n").filter(|message| !message.contains("> poison, <"));
        let lines = messages
            .flat_map(str::lines)
            .filter(|line| !line.trim().is_empty())
            .filter(|line| !line.ends_with(" generated."));
        let lines: Vec<_> = lines.take(REPORT_LINES).collect();
        (lines.len() > 1).then(|| lines.join("\n") + "\n")
    };
    text.split(HEADING).skip(1).map(verdict).collect()
}

fn reports(process: &Process) -> String {
    verdicts(process).into_iter().flatten().collect()
}

/// Optimised code is simulated far faster. A case that fails so is judged without the optimiser,
/// which keeps every fault that the source has.
fn reports_on(simulator: &Process, mut cases: &[&str]) -> String {
    let unoptimised = simulator.env("CLBLAST_BUILD_OPTIONS", UNOPTIMISED);
    let mut found = String::new();
    while !cases.is_empty() {
        let begun = verdicts(&simulator.env(CASES, cases.join("\n")));
        for (case, verdict) in cases.iter().zip(&begun) {
            found += &match verdict {
                None => continue,
                // Unoptimised, GEMM's many variants would take hours. The instruction comes of a
                // quotient and a remainder of one pair: get the remainder by a subtraction.
                Some(report) if SLOW_FREEZES.iter().any(|it| report.contains(it)) => report.clone(),
                Some(_) => reports(&unoptimised.env(CASES, case)),
            };
        }
        cases = &cases[begun.len()..];
    }
    found
}

/// Prints `case;what it covers;...` for the cases that add anything.
fn list_candidates(client: &Client) {
    let filled = layer::record(|| assert_eq!(fill_cache(client.target.device), 0));
    println!("{FILL_CACHE};{}", filled.variants().join(";"));
    let routines: Vec<_> = cases::every_routine(client).iter().map(|it| it.name).collect();
    let mut seen = BTreeSet::new();
    for function in cases::every_function(client) {
        for (scale, seed, case) in candidates(function) {
            clear_cache();
            let mut covered = layer::record(|| client.run(&case)).variants();
            if matches!(case.arguments.get("alpha"), Some(Value::Scalar(it)) if it.norm() == 0.0) {
                // Its kernels would skip most of their code.
                covered.clear();
            }
            if covered.len() > 1 {
                // A kernel that hands its results on takes other paths than one that is alone.
                covered.push(covered.join(" then "));
            }
            if routines.contains(&function.name) && scale == Scale::Tiny && seed < 8 {
                // Routines that share a kernel index their operands in different ways. The big
                // shape is run again whenever it gets other kernels.
                let kernels = if seed == 1 { covered.join(" ") } else { String::new() };
                covered.push(format!("{function} with shape {seed} {kernels}"));
            }
            if covered.iter().any(|it| !seen.contains(it)) {
                println!("{function} {scale} {seed};{}", covered.join(";"));
                seen.extend(covered);
            }
        }
    }
}

/// Tiny cases, the biggest first, and some long ones. GEMM needs many more to meet each layout with
/// aligned operands, and only those with aligned lines stand a chance.
fn candidates(function: Function) -> impl Iterator<Item = (Scale, u64, Case)> {
    let make = move |scale| move |seed| (scale, seed, Case::new(function, scale, seed));
    let usual = if function.routine.name == "Gemm" { 64 } else { 16 };
    let (big, others): (Vec<_>, Vec<_>) = (0..usual).partition(|seed| seed % 8 == 1);
    let search = usual..if function.routine.name == "Gemm" { 4000 } else { usual };
    let may_be_aligned = |case: &Case| {
        ["a_ld", "b_ld", "a_offset", "b_offset"]
            .iter()
            .all(|it| case.arguments.size(it).is_multiple_of(2))
    };
    let aligned = search.map(make(Scale::Tiny)).filter(move |(.., case)| may_be_aligned(case));
    // A long product can take the simulator half a minute, so one that is just deep enough to be
    // sliced stands for them all.
    let is_product = ["b", "c", "kernel"].iter().any(|it| function.parameter(it).is_some());
    let long = [3, 11, 19].into_iter().filter(move |_| !is_product).map(make(Scale::Small));
    let deep = (0..if function.routine.name == "Gemm" { 64 } else { 0 })
        .map(|round| 8 * round + 3)
        .map(make(Scale::Small))
        .filter(|(.., case)| case.arguments.scalar("alpha").norm() > 0.0)
        .filter(|(.., case)| case.arguments.size("k") > 1000)
        .min_by_key(|(.., case)| case.arguments.size("k"));
    big.into_iter().chain(others).map(make(Scale::Tiny)).chain(aligned).chain(long).chain(deep)
}

fn case_named(line: &str) -> Case {
    let [name, scale, seed] = line.split(' ').collect::<Vec<_>>().try_into().unwrap();
    let function = functions().find(|function| function.name == name).unwrap();
    Case::new(function, scale.parse().unwrap(), seed.parse().unwrap())
}

/// In a context of its own: pooled scratch would count as initialised, and Oclgrind confuses a
/// buffer with the one that had its address before.
fn simulate(case: &Case) {
    eprintln!("{HEADING}{case}");
    if let Err(failure) = Client::open().try_run(case) {
        eprintln!("{failure}");
    }
}

fn simulator(family: &str) -> Process {
    let to_simulate = env::var(CASES).ok();
    let driver = if to_simulate.is_some() { Driver::Real } else { Driver::Hollow };
    let process = Process::of(driver, || {
        // Oclgrind claims to be of every type, and a CPU would get a fixed number of work-groups.
        let _gpu = (family == "gpu")
            .then(|| layer::falsify(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU.to_ne_bytes()));
        match to_simulate {
            Some(lines) => lines.lines().for_each(|line| simulate(&case_named(line))),
            None => list_candidates(&Client::open()),
        }
    });
    under_oclgrind(process).env("OXBLAST_KERNELS", family)
}

#[derive(Default)]
struct Survey {
    covered: BTreeSet<String>,
    in_fill_cache: BTreeSet<String>,
    has_reports: bool,
}

impl Survey {
    /// Simulates the cases that cover something new, and tells whether there were any.
    fn extend(&mut self, simulator: &Process) -> bool {
        let (mut usual, mut fragile) = (Vec::new(), Vec::new());
        let listing = simulator.run().stdout;
        for (case, covers) in listing.lines().map(|line| line.split_once(';').unwrap()) {
            let items = covers.split(';').map(String::from);
            if case == FILL_CACHE {
                self.in_fill_cache.extend(items);
            } else if items.filter(|it| self.covered.insert(it.clone())).count() > 0 {
                if is_complex_tiled_gemm(covers) { &mut fragile } else { &mut usual }.push(case);
            }
        }
        let checked = with_checks(simulator.clone());
        let mut reports = simulate_on_all_cores(&checked, &usual);
        reports += &simulate_on_all_cores(&checked.without("OCLGRIND_UNINITIALIZED"), &fragile);
        let cases = usual.len() + fragile.len();
        println!("simulated {cases} cases\n{reports}");
        self.has_reports |= !reports.is_empty();
        cases > 0
    }

    fn assert_clean_and_complete(&self) {
        let missed = self.in_fill_cache.difference(&self.covered);
        let missed: Vec<_> = missed.filter(|variant| !variant.contains(MOST_GROUPS)).collect();
        let is_narrowed = env::var_os("OXBLAST_TEST_ROUTINES").is_some();
        assert!(is_narrowed || missed.is_empty(), "no case reaches {missed:#?}");
        assert!(!self.has_reports, "Oclgrind's reports are above");
    }
}

fn simulate_on_all_cores(simulator: &Process, cases: &[&str]) -> String {
    let cores = thread::available_parallelism().unwrap().get();
    let share = |core| cases.iter().copied().skip(core).step_by(cores).collect::<Vec<_>>();
    thread::scope(|scope| {
        let start = |core| scope.spawn(move || reports_on(simulator, &share(core)));
        let runs: Vec<_> = (0..cores).map(start).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    })
}

#[test]
#[ignore = "takes minutes; .ci/run runs it"]
fn the_cpu_family_is_clean() {
    let mut survey = Survey::default();
    survey.extend(&simulator("cpu"));
    survey.assert_clean_and_complete();
}

#[test]
#[ignore = "takes over ten minutes on two cores"]
fn the_gpu_family_is_clean() {
    let simulator = simulator("gpu");
    let mut survey = Survey::default();
    // The setting counts modulo the number of candidates, so in the end nothing is new.
    let mut variant = 0;
    while survey.extend(&simulator.env("OXBLAST_GEMM_VARIANT", variant.to_string())) {
        variant += 1;
    }
    survey.extend(&simulator);
    survey.assert_clean_and_complete();
}

/// Oclgrind refuses a launch that is beyond its device's limits.
#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn every_routine_is_clean_on_the_smallest_devices() {
    let process = with_checks(under_oclgrind(Process::of(Driver::Real, || {
        for function in cases::every_routine(&Client::open()) {
            simulate(&Case::new(function, Scale::Tiny, 0));
        }
    })));
    // The least local memory that OpenCL allows, and a tiled GEMM.
    let process = process.env("OCLGRIND_LOCAL_MEM_SIZE", "1024").env("OXBLAST_GEMM_VARIANT", "0");
    let process = process.env("CLBLAST_BUILD_OPTIONS", UNOPTIMISED);
    for group_size in ["1", "48"] {
        let device = process.env("OXBLAST_KERNELS", "gpu").env("OCLGRIND_MAX_WGSIZE", group_size);
        let found = reports(&device);
        assert!(found.is_empty(), "groups of {group_size}:\n{found}");
    }
}

/// Launches 4 work-items in one group, with a fresh buffer of 4 `int`s.
fn launch_own_kernel(client: &Client, body: &str, group_size: usize) {
    let source = format!("kernel void faulty(global int *x) {{ int i = get_local_id(0); {body} }}");
    let (context, device) = (client.target.context.get(), client.target.device.id());
    let program = create_program_with_source(context, &[&source]).unwrap();
    build_program(program, &[device], &CString::default(), None, null_mut()).unwrap();
    let kernel = create_kernel(program, c"faulty").unwrap();
    // SAFETY: the argument is a live buffer, and the simulator contains what the kernel does.
    unsafe {
        let buffer = create_buffer(context, CL_MEM_READ_WRITE, 16, null_mut()).unwrap();
        set_kernel_arg(kernel, 0, size_of_val(&buffer), (&raw const buffer).cast()).unwrap();
        let queue = client.queue.get();
        let _ = enqueue_nd_range_kernel(queue, kernel, 1, null(), &4, &group_size, 0, null());
    }
    client.queue.finish().unwrap();
}

#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn each_kind_of_fault_is_reported() {
    const FAULTS: [(&str, usize, &str); 6] = [
        ("x[i] = i;", 4, ""),
        ("x[0] = i;", 4, "data race"),
        ("x[i + 1] = i;", 4, "Invalid write"),
        (
            "local int y[8]; y[i] = i; barrier(CLK_LOCAL_MEM_FENCE); x[i] = y[i + 1];",
            4,
            "Uninitialized",
        ),
        ("if (i < 2) barrier(CLK_LOCAL_MEM_FENCE);", 4, "divergence"),
        ("x[i] = i;", 3, "CL_INVALID_WORK_GROUP_SIZE"),
    ];
    let process = with_checks(under_oclgrind(Process::of(Driver::Real, || {
        let (body, group_size, _) = FAULTS[env::var(CASES).unwrap().parse::<usize>().unwrap()];
        eprintln!("{HEADING}{body}");
        launch_own_kernel(&Client::open(), body, group_size);
    })));
    for (position, (body, _, expected)) in FAULTS.into_iter().enumerate() {
        let found = reports(&process.env(CASES, position.to_string()));
        assert!(
            found.contains(expected) && found.is_empty() == expected.is_empty(),
            "{body}\n{found}"
        );
    }
}
