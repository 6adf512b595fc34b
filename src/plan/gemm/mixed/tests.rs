use crate::plan::{MAX_SCRATCH_BYTES, Plan};
use crate::settings::Settings;
use crate::snapshot::Call;
use crate::vendor::models::*;

fn planned(model: &Model, call: &str) -> Plan {
    Call::parse(call).plan(&model.profile(&Settings::default()))
}

fn launches_of(plan: &Plan, kernel: &str) -> usize {
    plan.launches.iter().filter(|launch| launch.kernel.source.name == kernel).count()
}

#[test]
fn weights_are_not_copied_for_a_few_tokens() {
    for model in [CPU, HOPPER, A770, GFX1100, MALI] {
        for weights in ["q4_0", "q8_0", "bfloat16"] {
            let plan = planned(&model, &format!("sgemm 14336x16x4096 tn a={weights}"));
            assert_eq!((plan.launches.len(), plan.scratch_bytes), (1, 0), "{weights}");
        }
    }
}

#[test]
fn int8_along_k_is_read_in_place_by_matrix_instructions() {
    for (model, kernel) in [
        (HOPPER, "nvidia_tma_half"),
        (AMPERE, "nvidia_mma_half"),
        (A770, "intel_dpas"),
        (GFX1100, "amd_wmma"),
        (GFX942, "amd_mfma"),
    ] {
        let plan = planned(&model, "sgemm 4096 tn int8 c=int32");
        assert_eq!(launches_of(&plan, kernel), plan.launches.len(), "{kernel}");
    }
}

#[test]
fn a_batch_of_small_members_is_converted_at_once() {
    assert_eq!(planned(&HOPPER, "sgemm 24 a=half batch=10000").launches.len(), 2);
}

#[test]
fn operands_of_any_size_pass_through_scratch_in_panels() {
    for model in [CPU, HOPPER, SMALL_GPU] {
        for call in [
            "sgemm 100x100x524288 bfloat16 a=half",
            "sgemm 40001x30001x9001 int8",
            "sgemm 200000x600x8192 tn a=q4_0 batch=2",
        ] {
            let plan = planned(&model, call);
            assert!(launches_of(&plan, "gemm_convert") > 2, "{call}");
            assert!(plan.scratch_bytes <= MAX_SCRATCH_BYTES, "{call}");
        }
    }
}
