//! The kernel for large batches of small products. Seeded batches are too short for a real GPU to
//! choose it, so the device claims a single compute unit.

use opencl_sys::CL_DEVICE_MAX_COMPUTE_UNITS;
use oxblast_guarantees::{Client, Driver, Process, layer};
use oxblast_verify::{Case, Precision, function};

/// With these the kernel wins wherever it suits.
pub const COSTS: &str = "format = 1
    cost: small_batch_speed=100000 small_batch_overhead=1
    cost: memory_bytes_per_ns=100000 direct_start_ns=1000000";

/// Each has m, n, k and the members: teams of one work-item, ragged ones, and several tiles.
pub const SIZES: [[usize; 4]; 3] = [[3, 2, 7, 900], [17, 10, 23, 61], [66, 35, 9, 9]];

/// The seed draws the layouts, the offsets and the scalars.
pub fn case(routine: &str, precision: Precision, [m, n, k, count]: [usize; 4], seed: u64) -> Case {
    let sizes = [("m", m), ("n", n), ("k", k), ("batch_count", count)];
    Case::with_sizes(function(routine, precision).unwrap(), &sizes, seed)
}

#[test]
fn tiles_that_are_sized_to_the_members_are_right() {
    let process = Process::of(Driver::Real, || {
        let _units = layer::override_query(CL_DEVICE_MAX_COMPUTE_UNITS, 1u32.to_ne_bytes());
        let client = Client::open();
        let record = layer::record(|| {
            for (routine, precision) in
                [("GemmStridedBatched", Precision::Half), ("GemmBatched", Precision::ComplexSingle)]
            {
                for (sizes, seed) in SIZES.into_iter().cycle().zip(0..24) {
                    let result = client.try_run(&case(routine, precision, sizes, seed));
                    result
                        .unwrap_or_else(|failure| panic!("{routine} {sizes:?} {seed}: {failure}"));
                }
            }
        });
        let launched = record.launched_kernels();
        assert!(launched.iter().all(|name| *name == "gemm_small_batch"), "{launched:?}");
        assert!(launched.len() > 40, "{} launches", launched.len());
    });
    std::fs::write(process.folder().join("costs.txt"), COSTS).unwrap();
    process.env("OXBLAST_TUNING_DIR", process.folder()).env("OXBLAST_KERNELS", "gpu").run();
}
