//! Every kernel must also compile where pointers are generic, as they are in OpenCL C 2.0 and in
//! NVIDIA's compiler. None of the drivers that the tests run on has such pointers.

use std::collections::BTreeMap;
use std::process::Command;

use super::audit::sets;
use crate::settings::Settings;
use crate::vendor::models::*;

const CLANG_OPTIONS: &str = "-x cl -cl-std=CL2.0 -cl-no-stdinc -include opencl-c.h -target spir64 \
                             -fsyntax-only -w -DMMA_TWIN";

#[test]
#[ignore = "needs Clang; .ci/run runs it"]
fn clang_takes_every_kernel_with_generic_pointers() {
    let mut kernels = BTreeMap::new();
    for model in [A770, GFX1100, GFX942, MALI, CPU] {
        let all = sets(&model.profile(&Settings::default())).into_iter().flat_map(|set| set.1);
        for (_, kernel) in all {
            // Sizes seldom select other code, but switches and types do.
            let switches: Vec<_> = kernel.defines.iter().filter(|x| x.1 <= 1).copied().collect();
            let kind =
                (kernel.input.bytes() == 2, kernel.input.is_complex(), kernel.output.bytes());
            kernels.insert((kernel.source.name, kind, switches), kernel);
        }
    }
    assert!(kernels.keys().any(|key| key.0 == "gemm_registers"));
    let source = tempfile::NamedTempFile::new().unwrap();
    for kernel in kernels.into_values() {
        std::fs::write(&source, kernel.source.text()).unwrap();
        let options = kernel.build_options();
        let defines = options.split(' ').filter(|option| option.starts_with("-D"));
        let mut clang = Command::new("clang");
        clang.args(CLANG_OPTIONS.split(' ')).args(defines).arg(source.path());
        let output = clang.output().expect("Clang starts");
        assert!(output.status.success(), "{kernel}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}
