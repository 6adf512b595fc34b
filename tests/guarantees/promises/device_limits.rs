//! Devices that are not at hand, mocked by overriding the real one's answers to queries.

use opencl_sys::*;
use oxblast_guarantees::layer::{self, Action, Call, Detail, Rule};
use oxblast_guarantees::{Client, Driver, Process, cases, clear_cache, fill_cache};
use oxblast_verify::{Case, Precision, Scale, function};

/// A GPU of this compute capability.
pub fn mock_nvidia(major: u32, minor: u32) -> [Rule; 3] {
    [
        layer::override_query(CL_DEVICE_EXTENSIONS, *b"cl_nv_device_attribute_query\0"),
        layer::override_query(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major.to_ne_bytes()),
        layer::override_query(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor.to_ne_bytes()),
    ]
}

fn assert_groups_of_at_most(limit: usize, client: &Client) {
    for case in cases::shapes_of(cases::every_routine(client)) {
        let launches = layer::record(|| client.run(&case)).launches();
        assert!(launches.iter().all(|launch| launch.group_size <= limit), "{case}\nlimit {limit}");
    }
}

#[test]
fn without_fp64_just_the_double_functions_are_refused() {
    Process::of(Driver::Stub, || {
        let _no_fp64 =
            layer::override_query(CL_DEVICE_EXTENSIONS, *b"cl_khr_icd cl_khr_fp64_not\0");
        let client = Client::open();
        let record = layer::record(|| {
            for function in oxblast_verify::functions() {
                let expected =
                    if function.precision.real() == Precision::Double { -2044 } else { 0 };
                assert_eq!(client.status_of(&Case::minimal(function)), expected, "{function}");
            }
            assert_eq!(fill_cache(client.target.device), 0);
        });
        let is_built = |accumulator| {
            record.build_options().any(|it| it.contains(&format!("-DACCUMULATOR={accumulator}")))
        };
        assert_eq!(["F32", "C32", "F64", "C64"].map(is_built), [true, true, false, false]);
    })
    .run();
}

#[test]
fn work_groups_stay_within_the_devices_limits() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        for limit in [1usize, 3, 48, 64, 255] {
            let total = layer::override_query(CL_DEVICE_MAX_WORK_GROUP_SIZE, limit.to_ne_bytes());
            assert_groups_of_at_most(limit, &client);
            drop(total);
            clear_cache();
            let sides = [limit, 1, 1].map(usize::to_ne_bytes).concat();
            let _sides = layer::override_query(CL_DEVICE_MAX_WORK_ITEM_SIZES, sides);
            assert_groups_of_at_most(limit, &client);
            clear_cache();
        }
    })
    .env("OXBLAST_KERNELS", "gpu")
    .run();
}

#[test]
fn a_kernel_that_is_allowed_smaller_groups_than_its_device_is_planned_again() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        for limit in [1usize, 48] {
            let _limit = layer::override_query(CL_KERNEL_WORK_GROUP_SIZE, limit.to_ne_bytes());
            assert_groups_of_at_most(limit, &client);
            // With single work-items its large solves have thousands of launches to plan.
            if limit > 1 {
                assert_eq!(fill_cache(client.target.device), 0);
            }
            clear_cache();
        }
        let _no_room = layer::override_query(CL_KERNEL_WORK_GROUP_SIZE, 0usize.to_ne_bytes());
        assert_eq!(client.status_of(&cases::sgemm()), CL_INVALID_WORK_GROUP_SIZE);
    })
    .env("OXBLAST_KERNELS", "gpu")
    .run();
}

#[test]
fn nvidias_word_on_a_kernels_largest_group_is_not_taken() {
    Process::of(Driver::Stub, || {
        let _hopper = mock_nvidia(9, 0);
        let _limit = layer::override_query(CL_KERNEL_WORK_GROUP_SIZE, 32usize.to_ne_bytes());
        let client = Client::open();
        let launches = layer::record(|| client.run(&cases::sgemm())).launches();
        assert!(launches.iter().all(|launch| launch.group_size > 32));
    })
    .env("OXBLAST_KERNELS", "gpu")
    .env("OXBLAST_VENDOR_KERNELS", "1")
    .run();
}

#[test]
fn intels_gpus_get_64_bit_addresses_just_for_buffers_above_4_gib() {
    Process::of(Driver::Stub, || {
        let _intel = layer::cards::mock_intel();
        let client = Client::open();
        for (bytes, is_large) in [(u32::MAX as usize, false), (5 << 30, true)] {
            let _size = layer::override_query(CL_MEM_SIZE, bytes.to_ne_bytes());
            let variants = layer::record(|| client.run(&cases::sgemm())).variants();
            assert!(!variants.is_empty());
            for variant in variants {
                assert_eq!(variant.contains("-than-4GB-buffer-required"), is_large, "{variant}");
            }
        }
    })
    .env("OXBLAST_VENDOR_KERNELS", "0")
    .run();
}

#[test]
fn a_vendor_kernel_that_does_not_build_gives_way_to_the_portable_one() {
    Process::of(Driver::Stub, || {
        let _ampere = mock_nvidia(8, 6);
        let builds_for_tensor_cores =
            |call: &Call| matches!(&call.detail, Detail::Options(it) if it.contains("-DWARP_M="));
        let _refusal = layer::rule(move |call| {
            if builds_for_tensor_cores(call) {
                Action::Fail(CL_BUILD_PROGRAM_FAILURE)
            } else {
                Action::Pass
            }
        });
        let client = Client::open();
        let hgemm = function("Gemm", Precision::Half).unwrap();
        let cases = (0..16).map(|seed| Case::new(hgemm, Scale::Small, seed));
        let record = layer::record(|| cases.for_each(|case| client.run(&case)));
        assert_eq!(record.0.iter().filter(|call| builds_for_tensor_cores(call)).count(), 1);
        assert!(record.variants().iter().any(|variant| variant.starts_with("gemm_tiled")));
    })
    .env("OXBLAST_KERNELS", "gpu")
    .env("OXBLAST_VENDOR_KERNELS", "1")
    .run();
}
