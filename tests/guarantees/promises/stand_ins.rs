//! The GEMM kernels of GPUs that are not at hand, on Intel's runtime for CPUs, which claims to be
//! each of them. It has real sub-groups, and runs matrix instructions as their twins.

use std::env;

use clblast::internals::{Choice, Finding, Subject, Verdict, Work, findings, profile_of, try_all};
use opencl_sys::*;
use oxblast_guarantees::layer::{self, Rule, override_query};
use oxblast_guarantees::{Client, Driver, Process, Product, cases};
use oxblast_verify::{Case, Function, Inputs, Precision, Scale};

const STAND_IN: &str = "OXBLAST_TEST_STAND_IN";
const KERNEL: &str = "OXBLAST_GEMM_KERNEL";
const VARIANT: &str = "OXBLAST_GEMM_VARIANT";

const LEVEL_3: &str =
    "Gemm GemmBatched GemmStridedBatched Convgemm Symm Hemm Syrk Herk Syr2k Her2k Trmm Trsm";

/// Each GPU, with a kernel that it gets. The first four differ most.
const KERNELS: [(&str, &str); 9] = [
    ("a770", "intel_sub_group"),
    ("a770", "intel_dpas"),
    ("gfx1100", "amd_wmma"),
    ("mali", "gemm_registers"),
    ("b580", "intel_sub_group"),
    ("b580", "intel_dpas"),
    ("gfx1201", "amd_wmma"),
    ("gfx942", "amd_mfma"),
    ("Adreno", "gemm_registers"),
];

pub fn claim_to_be(gpu: &str) -> Vec<Rule> {
    let text = |name, text: &str| override_query(name, format!("{text}\0"));
    let number = |name, number: u32| override_query(name, number.to_ne_bytes());
    let intel = |sub_group_size: usize| {
        let extensions = "cl_khr_fp64 cl_intel_device_attribute_query cl_intel_subgroups \
            cl_intel_required_subgroup_size cl_intel_subgroup_local_block_io \
            cl_intel_subgroup_matrix_multiply_accumulate";
        layer::accept_large_grf();
        vec![
            text(CL_DEVICE_EXTENSIONS, extensions),
            number(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, 1),
            number(CL_DEVICE_NUM_THREADS_PER_EU_INTEL, 8),
            override_query(CL_DEVICE_SUB_GROUP_SIZES_INTEL, sub_group_size.to_ne_bytes()),
        ]
    };
    let mut rules = match gpu {
        "a770" => intel(8),
        "b580" => intel(16),
        "mali" | "Adreno" => vec![text(CL_DEVICE_EXTENSIONS, "cl_khr_fp64")],
        _ => vec![text(CL_DEVICE_EXTENSIONS, "cl_amd_device_attribute_query")],
    };
    rules.extend([
        text(CL_DEVICE_NAME, gpu),
        number(CL_DEVICE_VENDOR_ID, 0),
        number(CL_DEVICE_MAX_COMPUTE_UNITS, 32),
        number(CL_DEVICE_LOCAL_MEM_TYPE, CL_GLOBAL),
        override_query(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU.to_ne_bytes()),
        override_query(CL_DEVICE_LOCAL_MEM_SIZE, (64u64 << 10).to_ne_bytes()),
    ]);
    rules
}

fn stand_in(scenario: impl FnOnce(&Client, &str)) -> Process {
    let process = Process::of(Driver::Real, || {
        let (client, kernel) = (Client::open(), env::var(KERNEL).unwrap());
        let extensions = client.target.device.extensions().unwrap();
        assert!(extensions.contains("cl_intel_subgroups"), "run these with scripts/stand-ins.sh");
        let _claims = claim_to_be(&env::var(STAND_IN).unwrap());
        scenario(&client, &kernel);
    });
    // A CPU's optimiser takes up to half a minute over one of these kernels.
    process.env("CLBLAST_BUILD_OPTIONS", "-DMMA_TWIN -cl-opt-disable")
}

/// The built-in parameters of `kernel` that the claimed GPU can run.
fn choices(client: &Client, kernel: &str, precision: Precision) -> Vec<Choice> {
    let profile = layer::as_library(|| profile_of(&client.target.device).unwrap());
    let subject = Subject { work: Work::Gemm, precision: precision.in_library() };
    let set = Work::Gemm.parameter_sets().into_iter().find(|x| x.kernel == Some(kernel)).unwrap();
    profile.built_in_choices(subject, [1; 4], set).collect()
}

/// Each product has a whole tile, and the edge of another in both directions.
fn check_product(client: &Client, choice: &Choice, product: Product, excess: usize) {
    let [tile_m, tile_n, tile_k] = choice.values();
    // With fewer rows some shapes could not run, and the variants would have other numbers.
    let sizes = [tile_m.max(64), tile_n, 4 * tile_k].map(|x| x + excess);
    let product = Product { sizes, ..product };
    let run = || product.try_run(client).unwrap_or_else(|x| panic!("{choice}, {product}: {x}"));
    let built = layer::record(run).variants();
    let tile = format!("-DTILE_M={tile_m} -DTILE_N={tile_n} -DTILE_K={tile_k} ");
    let is_it = |x: &String| x.starts_with(choice.set().kernel.unwrap()) && x.contains(&tile);
    assert!(built.iter().any(is_it), "{choice}, {product}: {built:?}");
}

/// Each operand meets both layouts. Which of them is aligned changes from variant to variant.
fn check_choice(client: &Client, choice: &Choice, precision: Precision, variant: usize) {
    let plain = Product::plain(precision, [0; 3]);
    let mut adjoint = Product { adjoints: [true; 2], ..plain };
    if precision == Precision::Half {
        (adjoint.precision, adjoint.inputs) = (Precision::Single, Inputs::Bfloat16);
    }
    let excesses = if variant.is_multiple_of(2) { [8, 3] } else { [3, 8] };
    check_product(client, choice, plain, excesses[0]);
    check_product(client, choice, adjoint, excesses[1]);
}

#[test]
#[ignore = "needs Intel's runtime for CPUs; scripts/stand-ins.sh runs it"]
fn each_built_in_shape_is_right() {
    let process = stand_in(|client, kernel| {
        let variant: usize = env::var(VARIANT).unwrap().parse().unwrap();
        for precision in Precision::ALL {
            if let Some(choice) = choices(client, kernel, precision).get(variant) {
                check_choice(client, choice, precision, variant);
                println!("{choice}");
            }
        }
    });
    for (gpu, kernel) in KERNELS {
        let process = process.env(STAND_IN, gpu).env(KERNEL, kernel);
        let has_run = |variant: &usize| {
            !process.env(VARIANT, variant.to_string()).run().stdout.trim().is_empty()
        };
        assert!((0..).take_while(has_run).count() > 1, "{gpu} has no shapes for {kernel}");
    }
}

/// The seeded cases bring offsets, triangles, batches, split-K, and NaN around the operands.
#[test]
#[ignore = "needs Intel's runtime for CPUs; scripts/stand-ins.sh runs it"]
fn all_of_level_3_is_right() {
    let process = stand_in(|client, kernel| {
        let is_wanted = |function: &Function| {
            let precisions = match kernel {
                "gemm_registers" | "intel_sub_group" => {
                    [Precision::Single, Precision::ComplexSingle]
                }
                _ => [Precision::Half; 2],
            };
            LEVEL_3.split(' ').any(|name| function.routine.name == name)
                && precisions.contains(&function.precision)
        };
        let functions = cases::every_function(client).into_iter().filter(is_wanted);
        let cases =
            functions.flat_map(|x| (0..8).map(move |seed| Case::new(x, Scale::Small, seed)));
        let record = layer::record(|| cases.for_each(|case| client.run(&case)));
        let launches = |name| record.launched_kernels().iter().filter(|&&x| x == name).count();
        assert!(launches(kernel) > launches("gemm_tiled") + launches("gemm_direct"));
        let is_split = |x: &String| x.starts_with(kernel) && x.contains("-DHANDOVER");
        assert!(record.variants().iter().any(is_split));
    });
    for (gpu, kernel) in &KERNELS[..4] {
        process.env(STAND_IN, gpu).env(KERNEL, kernel).env(VARIANT, "1").run();
    }
}

#[test]
#[ignore = "needs Intel's runtime for CPUs; scripts/stand-ins.sh runs it"]
fn layers_are_right() {
    let process = stand_in(|client, kernel| {
        for text in [
            "70x75x134:tn:a=int8:b=int8:c=int32:beta",
            "72x70x2048:nt:a=int8:b=int8:c=bfloat16:row_scales:column_scales:row_bias:gelu",
            "67x70x96:tn:a=q4_0:b=bfloat16:c=bfloat16:column_bias:silu:beta:batch=2",
        ] {
            let run = || client.try_layer(text.parse().unwrap());
            let record = layer::record(|| run().unwrap_or_else(|x| panic!("{text}: {x}")));
            assert!(record.launched_kernels().contains(&kernel), "{text}");
        }
    });
    for (gpu, kernel) in &KERNELS[..8] {
        process.env(STAND_IN, gpu).env(KERNEL, kernel).env(VARIANT, "1").run();
    }
}

/// A trial must not condemn a kernel that is right. On a CPU, either verdict on speed may come.
#[test]
#[ignore = "needs Intel's runtime for CPUs; scripts/stand-ins.sh runs it"]
fn each_kernel_passes_the_check_of_its_trial() {
    let process = stand_in(|client, _| {
        // This skips the sums of the products that are timed, and of no others.
        let skip = "if (p.a.cols % 256 == 0)";
        layer::edit_sources(move |text| text.replace("if (!reads_inputs(p))", skip));
        let device = &client.target.device;
        let all = layer::as_library(|| try_all(device).and_then(|()| findings(device))).unwrap();
        assert!(!all.is_empty());
        for Finding { kernel, inputs, verdict } in all {
            let is_right = matches!(verdict, Some(Verdict::Passed(_) | Verdict::Slower(_)));
            assert!(is_right, "{kernel}, {inputs}: {verdict:?}");
        }
    });
    for gpu in ["a770", "gfx1100", "mali"] {
        process.env(STAND_IN, gpu).env(KERNEL, "").env("OXBLAST_TRIAL", "wait").run();
    }
}
