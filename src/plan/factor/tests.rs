use crate::plan::{Extent, MAX_SCRATCH_BYTES, Plan, Refusal};
use crate::settings::Settings;
use crate::snapshot::Call;
use crate::vendor::models::*;

fn planned(model: &Model, call: &str) -> Plan {
    Call::parse(call).plan(&model.profile(&Settings::default()))
}

#[test]
fn a_batch_of_small_matrices_is_one_launch() {
    for model in [CPU, HOPPER, A770, GFX1100] {
        for order in [1, 4, 13, 32, 64] {
            for routine in ["spotrf", "sgetrf", "zgetrf", "strsm"] {
                if model.profile(&Settings::default()).device.has_double || routine != "zgetrf" {
                    let call = format!("{routine} {order} batch=100000");
                    assert_eq!(planned(&model, &call).launches.len(), 1, "{call}");
                }
            }
        }
    }
}

#[test]
fn launches_grow_with_the_order_and_not_with_the_batch() {
    for model in [CPU, HOPPER] {
        for routine in ["dpotrf", "dgetrf", "dpotrs", "dgetrs"] {
            for (order, options) in [(30_000, "row-major"), (300, "batch=5000")] {
                let plan = planned(&model, &format!("{routine} {order} {options}"));
                assert!(plan.launches.len() < order * 5 / 4, "{routine} {order}");
                assert!(plan.scratch_bytes <= MAX_SCRATCH_BYTES);
            }
        }
    }
}

#[test]
fn a_refused_block_of_cholesky_gives_way_to_smaller_ones() {
    let (profile, call) = (HOPPER.profile(&Settings::default()), Call::parse("dpotrf 128"));
    let usual = call.plan(&profile).launches;
    for from_launch in [0, usual.len() - 1] {
        let kernel = usual[from_launch].kernel.clone().into();
        let refusal = Refusal { kernel, extent: Extent::GroupsAbove(0), from_launch };
        let launches = call.plan_without(&profile, vec![refusal.clone()]).launches;
        let (enqueued, rest) = launches.split_at(from_launch);
        assert!(enqueued.iter().zip(&usual).all(|(new, old)| new.kernel == old.kernel));
        assert!(!rest.is_empty() && !rest.iter().any(|launch| refusal.covers(&launch.kernel)));
    }
}
