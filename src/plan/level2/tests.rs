//! How many launches the calls take whose work-groups combine partial results.

use super::product::multiply;
use crate::plan::Plan;
use crate::profile::{Handover, Profile};
use crate::snapshot::Call;
use crate::types::{Scalar, Triangle};
use crate::view::{ElementType, Matrix, Memory, Mirror, Vector};

fn profiles(handover: Option<Handover>) -> [Profile; 2] {
    [Profile::test_gpu(), Profile::test_cpu()].map(|mut profile| {
        profile.device.features.handover = handover;
        profile
    })
}

fn dense(rows: usize, cols: usize) -> Matrix {
    Matrix::column_major(Memory::Caller(1), ElementType::F32, 0, [rows, cols], rows)
}

fn symmetric(order: usize) -> Matrix {
    dense(order, order).triangle(Triangle::Lower, Mirror::Symmetric)
}

/// Those whose products are split on a GPU.
fn matrices() -> [Matrix; 3] {
    [dense(32, 1 << 18), dense(1 << 18, 32).transpose(), symmetric(4000)]
}

fn planned(profile: &Profile, is_profiled: bool, a: Matrix) -> Plan {
    let mut plan = Plan::new(profile.clone(), a.element);
    plan.is_profiled = is_profiled;
    let vector = |handle, len| Vector::contiguous(Memory::Caller(handle), a.element, 0, len);
    multiply(&mut plan, Scalar::ONE, a, vector(2, a.cols), Scalar::ZERO, vector(3, a.rows));
    plan
}

#[test]
fn a_split_product_takes_one_launch_with_a_handover_and_two_without() {
    for (handover, launches) in [(Some(Handover::Atomics3), 1), (None, 2)] {
        let [gpu, cpu] = profiles(handover);
        let on_gpu = matrices().map(|a| planned(&gpu, false, a));
        for plan in on_gpu.iter().chain([&planned(&cpu, false, dense(32, 1 << 18))]) {
            assert_eq!(plan.launches.len(), launches, "{}", plan.launches[0].kernel);
            assert!(plan.scratch_bytes > 0 && plan.uses_counters() == handover.is_some());
        }
    }
}

#[test]
fn a_profiled_event_times_all_of_a_product() {
    for handover in [Some(Handover::Atomics3), None] {
        for profile in profiles(handover) {
            for a in matrices() {
                assert_eq!(planned(&profile, true, a).launches.len(), 1, "{a:?}");
            }
        }
    }
}

#[test]
fn a_symmetric_matrix_is_read_once_while_its_splits_fit_in_scratch() {
    let kernel = |a| planned(&Profile::test_gpu(), false, a).launches[0].kernel.source.name;
    assert_eq!(kernel(symmetric(20_000)), "level2_symmetric");
    assert_eq!(kernel(symmetric(20_000).transpose()), "level2_symmetric");
    assert_eq!(kernel(symmetric(200_000)), "level2_structured");
    assert_eq!(kernel(Matrix { kl: 100, ..symmetric(20_000) }), "level2_structured");
}

#[test]
fn a_batch_of_large_products_with_one_row_or_column_is_one_gemv() {
    for profile in profiles(None) {
        let is_gemv = |call| {
            let launches = Call::parse(call).plan(&profile).launches;
            launches.len() == 1 && launches[0].kernel.source.name.starts_with("level2_")
        };
        assert!(is_gemv("sgemm 2048x1x128 tn batch=64") && is_gemv("hgemm 1x2048x128 batch=64"));
        assert!(!is_gemv("sgemm 4x1x4 batch=100000"));
    }
}
