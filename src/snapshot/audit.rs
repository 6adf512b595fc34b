//! Lists the kernels that `scripts/audit.sh` puts through the vendors' compilers.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use super::{Call, calls};
use crate::plan::Kernel;
use crate::profile::Profile;
use crate::routines::samples::common_kernels;
use crate::settings::Settings;
use crate::vendor::models::*;

/// Each compiler's name for a chip, and a device with that chip.
const TARGETS: [(&str, Model); 7] = [
    ("dg2", A770),
    ("bmg", B580),
    ("tgllp", IRIS_XE),
    ("gfx1030", GFX1030),
    ("gfx1100", GFX1100),
    ("gfx1201", GFX1201),
    ("gfx942", GFX942),
];

/// Writes each source, and `kernels.tsv` with a row for each call and kernel: the set that it is
/// in, the target, the call, the kernel's name and its options.
#[test]
#[ignore = "is a step of scripts/audit.sh"]
fn list_kernels() {
    let Some(folder) = env::var_os("OXBLAST_AUDIT_FOLDER").map(PathBuf::from) else {
        return eprintln!("skipped: OXBLAST_AUDIT_FOLDER is not set");
    };
    let (mut rows, mut sources) = (String::new(), HashSet::new());
    for (target, model) in TARGETS {
        for (set, kernels) in sets(&model.profile(&Settings::default())) {
            for (call, kernel) in kernels {
                let (name, options) = (kernel.source.name, kernel.build_options());
                writeln!(rows, "{set}\t{target}\t{call}\t{name}\t{options}").unwrap();
                if sources.insert(name) {
                    fs::write(folder.join(format!("{name}.cl")), kernel.source.text()).unwrap();
                }
            }
        }
    }
    fs::write(folder.join("kernels.tsv"), rows).unwrap();
}

/// The kernels that a device gets, in named sets, and each beside its call if it has one.
pub(super) fn sets(profile: &Profile) -> [(&'static str, Vec<(String, Kernel)>); 3] {
    let common = common_kernels(profile, &[]).0.into_iter().map(|x| (String::new(), x));
    let planned = calls().flat_map(|call| kernels(call, profile)).collect();
    [("planned", planned), ("common", common.collect()), ("tiles", every_tile(profile))]
}

/// The kernels of a call, each beside the call. There are none if the device lacks its precision.
fn kernels(line: &str, profile: &Profile) -> Vec<(String, Kernel)> {
    let call = Call::parse(line);
    let plan = profile.supports(call.precision).then(|| call.plan(profile));
    plan.into_iter().flat_map(|plan| plan.launches).map(|x| (line.into(), x.kernel)).collect()
}

/// Each GEMM kernel in each of its built-in shapes, for every type, transpose and alignment.
fn every_tile(profile: &Profile) -> Vec<(String, Kernel)> {
    let plain = ["sgemm", "hgemm", "dgemm", "cgemm", "zgemm"].map(|routine| (routine, ""));
    let forms = ["nn", "nt", "tn", "tt"].into_iter().flat_map(|x| [(4096, x), (4095, x)]);
    let mut all = Vec::new();
    for (routine, inputs) in plain.into_iter().chain([("sgemm", "half"), ("sgemm", "bfloat16")]) {
        for (size, transposes) in forms.clone() {
            let call = format!("{routine} {size} {transposes} {inputs}");
            let variant = |number| {
                let profile = Profile { forced_gemm_variant: Some(number), ..profile.clone() };
                kernels(call.trim_end(), &profile)
            };
            // The number counts modulo the candidates, so the first one comes round again.
            let first = variant(0);
            all.extend((1..).map(variant).take_while(|later| *later != first).flatten());
            all.extend(first);
        }
    }
    all
}
