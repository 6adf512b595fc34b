//! Every portable kernel variant runs clean under Oclgrind.

mod calls;
mod coverage;
mod detection;
mod local_memory;
mod oclgrind;
mod write_only;

use oxblast_guarantees::Product;
use oxblast_verify::layer::Kind;
use oxblast_verify::{Inputs, Precision, Scale, functions};

use calls::{BIG, TestCall, tile_of};
use coverage::{Coverage, MOCK_DEVICE, NO_OPTIMISER, reports_on, simulator, variants_of};

#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn the_cpu_family_is_clean() {
    let (simulator, mut coverage) = (simulator("cpu"), Coverage::default());
    for simd_width in ["4", "8", "16"] {
        assert!(coverage.extend(&simulator.env(MOCK_DEVICE, simd_width)));
    }
    coverage.assert_clean_and_complete();
}

#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn the_gpu_family_is_clean() {
    // Oclgrind claims to be of every type, and a CPU would get a fixed number of work-groups.
    let (simulator, mut coverage) = (simulator("gpu").env(MOCK_DEVICE, "gpu"), Coverage::default());
    // Where split-K costs nothing, a short k is split, which is quick to simulate.
    let costs = "format = 1
        cost: launch_ns=1 scratch_ns=1 split_k_ns=1
        cost: partial_bytes_per_ns=1000 reduce_bytes_per_ns=1000";
    std::fs::write(simulator.folder().join("costs.txt"), costs).unwrap();
    let tiled = simulator.env("OXBLAST_TUNING_DIR", simulator.folder());
    // The setting counts modulo the number of tiles, so in the end nothing is new.
    let (tiled, mut variant) = (tiled.env("OXBLAST_GEMM_KERNEL", "gemm_tiled"), 0);
    while coverage.extend(&tiled.env("OXBLAST_GEMM_VARIANT", variant.to_string())) {
        variant += 1;
    }
    coverage.extend(&simulator);
    coverage.assert_clean_and_complete();
}

/// The extremes of what a tuning file may ask for.
#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn the_most_lopsided_tiles_are_clean() {
    let simulator = simulator("gpu").env(MOCK_DEVICE, "gpu");
    let rules = "format = 1
        sgemm 9x260x12: tile_m=4 tile_n=256 tile_k=4 item_m=2 item_n=2
        sgemm 260x9x12: tile_m=256 tile_n=4 tile_k=8 item_m=16 item_n=4
        sgemm 20x12x132: tile_m=16 tile_n=8 tile_k=64 item_m=16 item_n=8
        sgemm 68x36x12: tile_m=64 tile_n=32 tile_k=4 item_m=8 item_n=2";
    std::fs::write(simulator.folder().join("corners.txt"), rules).unwrap();
    let aligned = [[8, 260, 12], [260, 8, 12], [20, 12, 132], [68, 36, 12]];
    let sizes = aligned.into_iter().flat_map(|sizes| [sizes, sizes.map(|size| size - 1)]);
    let in_layouts = |sizes| {
        [[false, true], [true, false]].map(|adjoints| {
            Product { adjoints, ..Product::plain(Precision::Single, sizes) }.to_string()
        })
    };
    let tuned = simulator.env("OXBLAST_TUNING_DIR", simulator.folder());
    let calls: Vec<_> = sizes.flat_map(in_layouts).collect();
    let tiles: Vec<_> = variants_of(&tuned, &calls).iter().map(|it| tile_of(&it[0])).collect();
    let of_rules = [[4, 256, 4], [256, 4, 8], [16, 8, 64], [64, 32, 4]];
    assert_eq!(tiles, of_rules.map(|tile| [Some(tile); 4]).concat());
    let found = reports_on(&tuned, &calls);
    assert!(found.is_empty(), "\n{found}");
}

/// The kernels without local memory move their last blocks back instead of testing each load, and
/// those on matrix instructions have stages of their own. Oclgrind has no sub-groups.
#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn the_kernels_of_other_gpus_are_clean() {
    let simulator =
        simulator("gpu").env(NO_OPTIMISER, "1").env("CLBLAST_BUILD_OPTIONS", "-DMMA_TWIN");
    let calls =
        [([21, 13, 35], false), ([21, 13, 35], true), ([24, 16, 40], false), ([24, 16, 40], true)]
            .map(|(sizes, adjoint)| Product {
                adjoints: [adjoint; 2],
                ..Product::plain(Precision::Half, sizes)
            })
            .map(|product| product.to_string());
    for (gpu, kernel) in
        [("Adreno", "gemm_registers"), ("a770", "intel_dpas"), ("gfx1201", "amd_wmma")]
    {
        let simulator = simulator.env(MOCK_DEVICE, gpu).env("OXBLAST_GEMM_KERNEL", kernel);
        assert!(variants_of(&simulator, &calls).iter().all(|it| it[0].starts_with(kernel)));
        let found = reports_on(&simulator, &calls);
        assert!(found.is_empty(), "{kernel}:\n{found}");
    }
}

#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn layers_are_clean() {
    let seeded =
        Kind::ALL.into_iter().flat_map(|x| (0..8).map(move |seed| x.layer(Scale::Tiny, seed)));
    // These go to GEMV.
    let others = ["259x1x256:tn:a=int8:b=int8:row_scales", "1x259x255:c=bfloat16:column_bias:relu"];
    let layers = seeded.chain(others.map(|text| text.parse().unwrap()));
    let calls: Vec<_> = layers.map(|layer| TestCall::Layer(layer).to_string()).collect();
    let gpu = simulator("gpu").env(MOCK_DEVICE, "gpu").env(NO_OPTIMISER, "1");
    let tiled = gpu.env("OXBLAST_GEMM_KERNEL", "gemm_tiled").env("OCLGRIND_LOCAL_MEM_SIZE", "1024");
    for (simulator, calls) in
        [(simulator("cpu").env(MOCK_DEVICE, "8"), &calls[..]), (gpu, &calls), (tiled, &calls[..32])]
    {
        let found = reports_on(&simulator, calls);
        assert!(found.is_empty(), "\n{found}");
    }
}

/// Seeded cases are too short for split-K.
#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn split_k_gemvs_are_clean() {
    let simulator = simulator("gpu").env(MOCK_DEVICE, "gpu").env("OCLGRIND_COMPUTE_UNITS", "8");
    let calls = [
        (Inputs::LikeC, false, 40_001),
        (Inputs::LikeC, true, 40_001),
        // Just enough elements for a GEMM to go to GEMV.
        (Inputs::Half, false, 21_851),
        (Inputs::Bfloat16, true, 21_851),
    ]
    .map(|(inputs, is_adjoint, k)| {
        let plain = Product::plain(Precision::Single, [3, 1, k]);
        TestCall::SplitGemv(Product { inputs, adjoints: [is_adjoint, false], ..plain }).to_string()
    });
    let found = reports_on(&simulator, &calls);
    assert!(found.is_empty(), "\n{found}");
}

#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn batches_of_small_products_are_clean() {
    let simulator = simulator("gpu").env(MOCK_DEVICE, "gpu").env("OCLGRIND_COMPUTE_UNITS", "1");
    std::fs::write(simulator.folder().join("costs.txt"), crate::small_batches::COSTS).unwrap();
    let simulator = simulator.env("OXBLAST_TUNING_DIR", simulator.folder());
    let calls = [0, 1, 2, 4].map(|seed| TestCall::SmallBatch(seed).to_string());
    assert!(variants_of(&simulator, &calls).iter().all(|it| it[0].starts_with("gemm_small_batch")));
    let found = reports_on(&simulator, &calls);
    assert!(found.is_empty(), "\n{found}");
}

/// Seeded cases give a work-item one row at most. Small work-groups make a panel tall sooner.
#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn tall_panels_of_lu_are_clean() {
    let simulator = simulator("gpu").env(MOCK_DEVICE, "gpu").env("OCLGRIND_MAX_WGSIZE", "32");
    let calls = [100, 1100].map(|rows| TestCall::TallLu(rows).to_string());
    for (variants, kernel) in
        variants_of(&simulator, &calls).iter().zip(["lu_registers", "lu_step"])
    {
        assert!(variants[0].starts_with(kernel), "{variants:?}");
    }
    let found = reports_on(&simulator.env(NO_OPTIMISER, "1"), &calls);
    assert!(found.is_empty(), "\n{found}");
}

/// Oclgrind refuses a launch that is beyond its device's limits.
#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn every_routine_is_clean_on_the_smallest_devices() {
    // The least local memory that OpenCL allows.
    let simulator = simulator("gpu")
        .env("OCLGRIND_LOCAL_MEM_SIZE", "1024")
        .env("OXBLAST_GEMM_KERNEL", "gemm_tiled");
    let mut routines: Vec<_> = functions().collect();
    routines.dedup_by_key(|function| function.routine.name);
    let test_call =
        |seed| move |&function| TestCall::Seeded(function, Scale::Tiny, seed).to_string();
    let small: Vec<_> = routines.iter().map(test_call(0)).collect();
    // The complex routines have the same loops, and a big case of theirs takes half a minute.
    let big: Vec<_> =
        routines.iter().filter(|it| !it.precision.is_complex()).map(test_call(BIG)).collect();
    for group_size in ["1", "48"] {
        let device = simulator.env("OCLGRIND_MAX_WGSIZE", group_size);
        let mut found = reports_on(&device.env(NO_OPTIMISER, "1"), &small);
        // A single work-group takes every task, so its local memory holds the last task's data.
        found += &reports_on(&device.env("OCLGRIND_COMPUTE_UNITS", "1"), &big);
        assert!(found.is_empty(), "groups of {group_size}:\n{found}");
    }
}
