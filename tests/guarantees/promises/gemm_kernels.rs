//! Each GEMM kernel by its name, and each shape that a tuning file may give a vendor's kernels.

use std::{env, fs, thread};

use clblast::internals::{Choice, ParameterSet, Subject, Work, gemm_kernels, profile_of};
use oxblast_guarantees::{Client, Driver, Process, Product, clear_cache, layer};
use oxblast_verify::{Inputs, Precision, settings};

const KERNEL: &str = "OXBLAST_GEMM_KERNEL";
/// The rules to try, one a line. Without it the scenario lists them all.
const RULES: &str = "OXBLAST_TEST_RULES";
/// Text that a rule must have to be tried, since all of them take minutes.
const ONLY: &str = "OXBLAST_TEST_ONLY_RULES";

/// Checks products a little larger than `product`, at each alignment that makes a difference.
/// Gives the kernel variants that they built.
fn run_products(client: &Client, product: Product) -> Vec<String> {
    let alignments = [(16, [true, false]), (8, [false, true]), (1, [true; 2])];
    let run = |(excess, adjoints)| {
        let product = Product { sizes: product.sizes.map(|x| x + excess), adjoints, ..product };
        product.try_run(client).unwrap_or_else(|failure| panic!("{product}: {failure}"));
    };
    layer::record(|| alignments.into_iter().for_each(run)).variants()
}

/// Likewise for a kernel that takes weights in blocks.
fn run_layers(client: &Client, [tokens, rows, k]: [usize; 3]) -> Vec<String> {
    let run = |(excess, types)| {
        let text = format!("{}x{}x{k}:tn:{types}", rows + excess, tokens + excess);
        client
            .try_layer(text.parse().unwrap())
            .unwrap_or_else(|failure| panic!("{text}: {failure}"));
    };
    let layers = [(0, "a=q4_0:b=half:c=half"), (3, "a=q8_0:b=bfloat16:row_bias:silu:beta")];
    layer::record(|| layers.into_iter().for_each(run)).variants()
}

#[test]
fn each_kernel_is_right_when_it_is_forced_by_its_name() {
    let process = Process::of(Driver::Real, || {
        let client = Client::open();
        let profile = profile_of(&client.target.device).unwrap();
        let types = Precision::ALL.into_iter().flat_map(|x| Inputs::ALL.map(|inputs| (x, inputs)));
        let types = types.filter(|&(precision, inputs)| inputs.exist_for(precision));
        // A CPU compiles slowly, and the seeded cases cover its kernels in the other types.
        let is_wanted = |&x: &_| client.target.is_gpu() || x == (Precision::Single, Inputs::LikeC);
        for (precision, inputs) in types.filter(is_wanted) {
            let of_inputs = if inputs == Inputs::LikeC { precision } else { Precision::Half };
            let names = gemm_kernels(&profile, of_inputs.in_library());
            match env::var(KERNEL) {
                _ if !client.target.supports(precision) => {}
                Err(_) => names.iter().for_each(|name| println!("{name}")),
                Ok(name) if names.contains(&&*name) => {
                    let product = Product { inputs, ..Product::plain(precision, [128, 48, 512]) };
                    let built = run_products(&client, product);
                    assert!(built.iter().any(|x| x.starts_with(&name)), "{product}: {built:?}");
                }
                Ok(_) => {}
            }
        }
    });
    for family in ["cpu", "gpu"] {
        let process = process.env("OXBLAST_KERNELS", family).env("OXBLAST_SGEMM", "split");
        let process = process.env("POCL_WORK_GROUP_SPECIALIZATION", "0");
        let listing = process.run().stdout;
        let mut names: Vec<_> = listing.lines().collect();
        names.sort_unstable();
        names.dedup();
        assert!(names.len() >= 2 && names.contains(&"gemm_direct"), "{names:?}");
        names.iter().for_each(|name| drop(process.env(KERNEL, name).run()));
    }
}

#[test]
fn the_kernel_without_local_memory_transposes_a_large_a_that_lies_along_k() {
    Process::of(Driver::Real, || {
        let plain = Product::plain(Precision::Single, [130, 257, 2019]);
        let run = || Product { adjoints: [true, false], ..plain }.try_run(&Client::open()).unwrap();
        let record = layer::record(run);
        let launched = record.launched_kernels();
        assert!(
            !launched[0].starts_with("gemm") && launched[1] == "gemm_registers",
            "{launched:?}"
        );
    })
    .env("OXBLAST_KERNELS", "gpu")
    .env(KERNEL, "gemm_registers")
    .env("POCL_WORK_GROUP_SPECIALIZATION", "0")
    .run();
}

#[test]
fn every_shape_of_a_vendors_kernel_is_right() {
    let process = Process::of(Driver::Real, || {
        let client = Client::open();
        match env::var(RULES) {
            Ok(rules) => rules.lines().for_each(|rule| check_rule(&client, rule)),
            Err(_) => list_rules(&client),
        }
    });
    let process = process.env("OXBLAST_SGEMM", "split");
    let listing = process.run().stdout;
    let wanted = env::var(ONLY).unwrap_or_default();
    let rules: Vec<_> = listing.lines().filter(|rule| rule.contains(&wanted)).collect();
    if rules.is_empty() {
        return settings::report_skip("the shapes of vendors' kernels: this device has none");
    }
    println!("checking {} shapes", rules.len());
    // Some drivers compile one program at a time in each process.
    let cores = thread::available_parallelism().unwrap().get().min(rules.len());
    thread::scope(|scope| {
        for core in 0..cores {
            let share: Vec<_> = rules.iter().copied().skip(core).step_by(cores).collect();
            let folder = process.folder().join(core.to_string());
            fs::create_dir(&folder).unwrap();
            let child = process.env(RULES, share.join("\n")).env("OXBLAST_TUNING_DIR", folder);
            scope.spawn(move || child.run());
        }
    });
}

/// Prints the precision's letter and the parameters of each rule that the device can run.
fn list_rules(client: &Client) {
    let profile = profile_of(&client.target.device).unwrap();
    for set in Work::Gemm.parameter_sets().into_iter().filter(|set| set.kernel.is_some()) {
        for precision in Precision::ALL {
            let subject = Subject { work: Work::Gemm, precision: precision.in_library() };
            let choices = combinations(set).into_iter();
            let choices = choices.flat_map(|given| Choice::new(subject, set.kernel, &given));
            for choice in choices.filter(|choice| profile.fits(choice, subject.precision)) {
                println!("{} {choice}", precision.letter());
            }
        }
    }
}

fn combinations(set: &ParameterSet) -> Vec<Vec<(&'static str, usize)>> {
    set.shape.iter().fold(vec![Vec::new()], |heads, parameter| {
        let with = |head: &Vec<_>, value| [head, &[(parameter.name, value)][..]].concat();
        heads.iter().flat_map(|head| parameter.values.iter().map(move |&x| with(head, x))).collect()
    })
}

fn check_rule(client: &Client, rule: &str) {
    let (letter, parameters) = rule.split_once(' ').unwrap();
    let subject: Subject = format!("{letter}gemm").parse().unwrap();
    let choice = subject.choice(parameters).unwrap();
    let [tile_m, tile_n, tile_k] = choice.values();
    // Every stage is used again. The rule names the sizes, so it wins over all estimates, and the
    // cost keeps split-K from hiding the kernel's own epilogue.
    let sizes @ [m, n, k] = [tile_m, tile_n, 8 * tile_k];
    let text = format!("format = 1\ncost: split_k_ns=1000000\n{subject} {m}x{n}x{k}: {choice}");
    fs::write(env::var("OXBLAST_TUNING_DIR").unwrap() + "/shape.txt", text).unwrap();
    clear_cache();
    let built = if choice.set().kernel.unwrap().ends_with("_blocks") {
        run_layers(client, sizes)
    } else {
        run_products(client, Product::plain(letter.parse().unwrap(), sizes))
    };
    // Its tiles of several heights share a binary.
    let is_tma = choice.set().kernel == Some("nvidia_tma_half");
    let tile_m = if is_tma { tile_m.next_multiple_of(64) } else { tile_m };
    let tile = format!("-DTILE_M={tile_m} -DTILE_N={tile_n} -DTILE_K={tile_k} ");
    let is_it = |x: &String| x.starts_with(choice.set().kernel.unwrap()) && x.contains(&tile);
    assert!(built.iter().any(is_it), "{rule}: {built:?}");
}
