use super::*;
use crate::plan::{Launch, MAX_SCRATCH_BYTES};
use crate::profile::{DeviceInfo, Handover, Profile};
use crate::settings::Settings;
use crate::types::{Precision, Triangle};
use crate::view::{ElementType, Memory, Mirror};

fn dense(rows: usize, cols: usize) -> Matrix {
    Matrix::column_major(Memory::Caller(0), ElementType::F32, 0, [rows, cols], rows)
}

fn product([m, n, k]: [usize; 3]) -> Product {
    Product::new(Scalar::ONE, dense(m, k), dense(k, n), Scalar::ONE, dense(m, n))
}

fn planned(profile: Profile, precision: Precision, product: Product) -> Plan {
    let element = precision.element();
    let [a, b, c] = [product.a, product.b, product.c].map(|x| Matrix { element, ..x });
    let mut plan = Plan::new(profile, element.accumulator());
    gemm(&mut plan, Product { a, b, c, ..product }).unwrap();
    plan
}

fn on_gpu(sizes: [usize; 3]) -> Plan {
    planned(Profile::test_gpu(), Precision::Single, product(sizes))
}

fn launched(plan: &Plan) -> Vec<&str> {
    plan.launches.iter().map(|launch| launch.kernel.source.name).collect()
}

fn define(launch: &Launch, name: &str) -> usize {
    launch.kernel.defines.iter().find(|(defined, _)| *defined == name).unwrap().1
}

#[test]
fn a_small_product_is_one_launch_of_the_short_kernel() {
    let plan = on_gpu([64, 64, 64]);
    assert_eq!((launched(&plan), plan.scratch_bytes), (vec!["gemm_direct"], 0));
}

#[test]
fn a_gpu_copies_no_operand_however_large_or_odd() {
    for size in [513, 2049, 4096, 40_961] {
        let plan = on_gpu([size; 3]);
        assert_eq!(launched(&plan), ["gemm_tiled"]);
        assert!(plan.scratch_bytes <= 32 << 20, "partial accumulators only");
    }
}

#[test]
fn split_k_spreads_a_long_k_over_the_whole_gpu() {
    let plan = on_gpu([96, 96, 131_072]);
    assert_eq!(launched(&plan), ["gemm_tiled"]);
    assert!(plan.launches[0].groups >= plan.profile.device.compute_units * 9 / 10);
}

#[test]
fn without_a_handover_split_k_takes_two_launches_unless_the_event_is_profiled() {
    let launches = |handover, is_profiled| {
        let mut plan = Plan::new(Profile::test_gpu(), ElementType::F32);
        (plan.profile.device.features.handover, plan.is_profiled) = (handover, is_profiled);
        gemm(&mut plan, product([96, 96, 131_072])).unwrap();
        (plan.launches.len(), plan.scratch_bytes > 0)
    };
    assert_eq!([false, true].map(|x| launches(None, x)), [(2, true), (1, false)]);
    assert_eq!(launches(Some(Handover::Atomics3), true), (1, true));
}

#[test]
fn only_the_tiles_that_would_leave_compute_units_idle_are_split() {
    // 512 tiles: the three that each unit holds at once, and the other 116 in three splits each.
    assert_eq!(on_gpu([2048; 3]).launches[0].groups, 3 * 132 + 116 * 3);
}

#[test]
fn a_skinny_product_gets_a_skinny_tile() {
    assert_eq!(define(&on_gpu([11_008, 12, 4096]).launches[0], "TILE_N"), 16);
    assert_eq!(define(&on_gpu([12, 11_008, 4096]).launches[0], "TILE_M"), 16);
    let wider = on_gpu([11_008, 32, 4096]);
    assert_eq!(["TILE_M", "TILE_N"].map(|side| define(&wider.launches[0], side)), [128, 32]);
}

#[test]
fn a_tuned_tile_serves_its_class_except_where_it_would_be_mostly_padding() {
    let tuned = |scope: &str, sizes| {
        let rule = format!("sgemm {scope}: tile_m=64 tile_n=256 tile_k=8 item_m=8 item_n=8");
        let mut profile = Profile::test_gpu();
        profile.tuning = profile.tuning.trying(Some(rule.parse().unwrap()));
        let launch = planned(profile, Precision::Single, product(sizes)).launches.remove(0);
        launch.kernel.defines.contains(&("TILE_N", 256))
    };
    assert!(tuned("large", [4096; 3]) && !tuned("large", [11_008, 33, 4096]));
    assert!(!tuned("small", [4; 3]) && tuned("4x4x4", [4; 3]));
}

#[test]
fn a_single_row_or_column_goes_to_gemv() {
    assert_eq!(launched(&on_gpu([11_008, 1, 4096]))[0], "level2_dense_columns");
    assert_eq!(launched(&on_gpu([1, 11_008, 4096]))[0], "level2_dense_rows");
}

#[test]
fn adding_nothing_to_c_takes_no_launch() {
    let product = Product { alpha: Scalar::ZERO, ..product([100; 3]) };
    assert!(planned(Profile::test_gpu(), Precision::Single, product).launches.is_empty());
}

#[test]
fn vector_loads_need_aligned_operands() {
    let width = |a| {
        let plan =
            planned(Profile::test_gpu(), Precision::Single, Product { a, ..product([2048; 3]) });
        define(&plan.launches[0], "LOAD_WIDTH")
    };
    let a = dense(2048, 2048);
    assert_eq!(width(Matrix { memory: Memory::Unaligned(0), ..a }), 1);
    assert_eq!(
        [a, Matrix { offset: 2, ..a }, Matrix { col_stride: 2049, ..a }].map(width),
        [4, 1, 1]
    );
}

#[test]
fn a_single_row_or_column_of_16_bit_inputs_goes_to_gemv_too() {
    for element in [ElementType::F16, ElementType::Bf16] {
        let wide = product([11_008, 1, 4096]);
        let [a, b] = [wide.a, wide.b].map(|x| Matrix { element, ..x });
        let mut plan = Plan::new(Profile::test_gpu(), ElementType::F32);
        gemm(&mut plan, Product { a, b, ..wide }).unwrap();
        let kernel = &plan.launches[0].kernel;
        assert_eq!(
            (kernel.source.name, kernel.input, kernel.output),
            ("level2_dense_columns", element, ElementType::F32)
        );
    }
}

#[test]
fn a_kernel_is_forced_by_its_name_wherever_it_can_do_the_call() {
    let forcing = |name, sizes| {
        let profile = Profile { forced_gemm_kernel: Some(name), ..Profile::test_gpu() };
        planned(profile, Precision::Single, product(sizes)).launches[0].kernel.source.name
    };
    assert_eq!(forcing("gemm_tiled", [2; 3]), "gemm_tiled");
    assert_eq!(forcing("gemm_direct", [4096; 3]), "gemm_direct");
    assert_eq!(forcing("gemm_direct", [50_000; 3]), "gemm_tiled", "C has too many elements");
}

#[test]
fn the_profiles_costs_decide_whether_k_is_split() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("slow.txt"), "format = 1\ncost: split_k_ns=1000000").unwrap();
    let settings = Settings { tuning_folder: Some(folder.path().into()), ..Settings::default() };
    let profile = Profile::new("", Profile::test_gpu().device, &settings);
    assert!(on_gpu([1088; 3]).uses_counters());
    assert!(!planned(profile, Precision::Single, product([1088; 3])).uses_counters());
}

#[test]
fn a_large_symmetric_operand_is_written_out_in_panels() {
    let a = dense(20_000, 20_000).triangle(Triangle::Lower, Mirror::Symmetric);
    let plan =
        planned(Profile::test_gpu(), Precision::Single, Product { a, ..product([20_000; 3]) });
    assert!(launched(&plan).iter().filter(|&&name| name == "gemm_expand").count() > 1);
    assert!(plan.scratch_bytes <= MAX_SCRATCH_BYTES);
}

#[test]
fn a_cpu_of_any_size_keeps_its_grid_and_the_scratch_cap() {
    for compute_units in [1, 16, 512] {
        let profile = Profile::new(
            "",
            DeviceInfo { compute_units, ..Profile::test_cpu().device },
            &Settings::default(),
        );
        for size in [1, 768, 40_961] {
            let plan = planned(profile.clone(), Precision::ComplexDouble, product([size; 3]));
            assert_eq!(
                (launched(&plan), plan.launches[0].groups),
                (vec!["gemm_blocked"], compute_units)
            );
            assert!(plan.scratch_bytes <= MAX_SCRATCH_BYTES);
        }
    }
}
