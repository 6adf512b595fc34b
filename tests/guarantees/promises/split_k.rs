//! Split-K gives right results. In seeded cases, k is too short for it.

use opencl_sys::*;
use oxblast_guarantees::layer::{self, Rule};
use oxblast_guarantees::{Client, Driver, Process, Product, clear_cache, enqueue};
use oxblast_verify::settings::report_skip;
use oxblast_verify::{Case, HostBuffer, Precision, Scale, functions};

/// The device then has only the atomics of OpenCL 1.2.
pub fn without_handover() -> Rule {
    let capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    layer::override_query(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, capabilities.to_ne_bytes())
}

/// Its products get tiles of 32 by 32.
pub fn with_small_tiles(scenario: impl FnOnce()) -> Process {
    let process = Process::of(Driver::Real, scenario);
    let rules =
        "format = 1\nsgemm: tile_m=32 tile_n=32 tile_k=8 item_m=4 item_n=4 speed=1 lone=100";
    std::fs::write(process.folder().join("tile.txt"), rules).unwrap();
    let process = process.env("OXBLAST_TUNING_DIR", process.folder());
    process.env("OXBLAST_KERNELS", "gpu").env("OXBLAST_GEMM_KERNEL", "gemm_tiled")
}

/// Twice each, so that the counters are used again: one tile, and then one more than fills every
/// compute unit. Gives the number of launches and the kernel.
fn split_products(units: u32) -> (usize, String) {
    let _units = layer::override_query(CL_DEVICE_MAX_COMPUTE_UNITS, units.to_ne_bytes());
    let client = Client::open();
    clear_cache();
    let record = layer::record(|| {
        for sizes in [[29, 27, 5001], [29, 32 * units as usize + 3, 5001]].repeat(2) {
            let product = Product::plain(Precision::Single, sizes);
            product.try_run(&client).unwrap_or_else(|failure| panic!("{product}: {failure}"));
        }
    });
    let [variant] = record.variants().try_into().unwrap();
    (record.launched_kernels().len(), variant)
}

#[test]
fn a_gemm_with_a_long_k_is_split_in_one_launch() {
    with_small_tiles(|| {
        // So many splits make a tree whose last nodes are not full.
        let (launches, variant) = split_products(67);
        assert!(launches == 4 && variant.contains("-DHANDOVER"), "{launches} of {variant}");
    })
    .run();
}

#[test]
fn without_a_handover_a_split_gemm_takes_two_launches() {
    with_small_tiles(|| {
        let _atomics = without_handover();
        assert_eq!(split_products(3).0, 8);
    })
    .env("OXBLAST_VENDOR_KERNELS", "0")
    .run();
}

/// Each of these is split, and runs twice, so that the counters are used again.
fn split_gemvs(launches: usize) {
    let _units = layer::override_query(CL_DEVICE_MAX_COMPUTE_UNITS, 16u32.to_ne_bytes());
    let client = Client::open();
    clear_cache();
    let record = layer::record(|| {
        for is_adjoint in [false, true] {
            for sizes in [[4, 1, 40_000], [5, 1, 39_999]].repeat(2) {
                let plain = Product::plain(Precision::Single, sizes);
                let product = Product { adjoints: [is_adjoint, false], ..plain };
                product.try_run(&client).unwrap_or_else(|failure| panic!("{product}: {failure}"));
            }
        }
    });
    assert_eq!(record.launched_kernels().len(), 8 * launches);
    assert!(record.variants().iter().all(|variant| variant.starts_with("level2_")));
}

#[test]
fn a_gemv_with_few_long_rows_is_split_in_one_launch() {
    for family in ["gpu", "cpu"] {
        Process::of(Driver::Real, || split_gemvs(1)).env("OXBLAST_KERNELS", family).run();
    }
}

/// The results of seeded cases that combine partial results, and the launches that they took.
fn combined_results(client: &Client) -> (Vec<Vec<HostBuffer>>, usize) {
    const LONG: u64 = 3;
    const BIG: u64 = 1;
    clear_cache();
    let mut results = Vec::new();
    let record = layer::record(|| {
        for (name, seed) in [("Sdot", LONG), ("iSamax", LONG), ("Ssymv", BIG), ("Chpmv", BIG)] {
            let function = functions().find(|it| it.name == format!("CLBlast{name}")).unwrap();
            let case = Case::new(function, Scale::Medium, seed);
            client.try_run(&case).unwrap();
            let uploaded = client.upload(&case);
            enqueue(&uploaded, &client.queue).unwrap().wait().unwrap();
            results.push(uploaded.read(&client.queue).unwrap());
        }
    });
    (results, record.launched_kernels().len())
}

#[test]
fn without_a_handover_two_launches_give_the_same_bits() {
    for family in ["gpu", "cpu"] {
        Process::of(Driver::Real, || {
            let client = Client::open();
            let atomics = client.target.device.atomic_memory_capabilities();
            if atomics.is_ok_and(|x| x & CL_DEVICE_ATOMIC_SCOPE_DEVICE == 0) {
                return report_skip("the test of the same bits: no atomics of device scope");
            }
            let (with, fewer) = combined_results(&client);
            let _atomics = without_handover();
            let (without, more) = combined_results(&Client::open());
            assert!(with == without && fewer == 8 && more > fewer, "{fewer} and {more} launches");
            split_gemvs(2);
        })
        .env("OXBLAST_KERNELS", family)
        .env("OXBLAST_VENDOR_KERNELS", "0")
        .run();
    }
}
