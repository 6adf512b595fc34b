//! The symbols and the header, beside those of Netlib's BLAS.
//!
//! After a change to the header: `OXBLAST_UPDATE_HEADERS=1 cargo test --release -p oxblast-cblas`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use oxblast_verify::settings::report_skip;
use tempfile::TempDir;

use crate::debian::output_of;
use crate::program::{built, compiler, has, in_package, netlib};

const HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/clblast_netlib_c.h"));

fn exports(library: &Path) -> BTreeSet<String> {
    let names = output_of(Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(library));
    names.lines().map(String::from).collect()
}

/// Each function's name and declaration.
fn declarations() -> impl Iterator<Item = (&'static str, &'static str)> {
    HEADER.split("\nPUBLIC_API ").skip(1).map(|text| {
        let name = text.split([' ', '(']).nth(1).unwrap();
        (name, &text[..=text.find(';').unwrap()])
    })
}

fn compile(compiler_name: &str, source: &str) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("source.c"), source).unwrap();
    let options = ["-pedantic", "-fsyntax-only", "-DCL_TARGET_OPENCL_VERSION=120", "source.c"];
    output_of(compiler(compiler_name).args(options).current_dir(&folder));
}

#[test]
fn the_committed_header_is_the_generated_one() {
    let committed = in_package("../include/clblast_netlib_c.h");
    if env::var_os("OXBLAST_UPDATE_HEADERS").is_some() {
        fs::write(&committed, HEADER).unwrap();
    }
    let is_current = fs::read_to_string(committed).unwrap() == HEADER;
    assert!(is_current, "it is out of date; run this test with OXBLAST_UPDATE_HEADERS=1");
}

#[test]
fn the_header_serves_c_and_cpp_alone_and_after_clblast_c_h() {
    for compiler in ["cc", "c++"] {
        compile(compiler, "#include <clblast_netlib_c.h>\n");
        compile(compiler, "#include <clblast_c.h>\n#include <clblast_netlib_c.h>\n");
    }
}

#[test]
fn the_header_agrees_with_netlibs_but_where_clblasts_does_not() {
    let netlib = format!("/usr/include/{}-linux-gnu/cblas-netlib.h", env::consts::ARCH);
    if !has(&netlib, "libblas-dev") {
        return;
    }
    // C refuses a second declaration of another type.
    let mut source = format!(
        "#include \"{netlib}\"
        typedef CBLAS_LAYOUT CLBlastLayout;
        typedef CBLAS_TRANSPOSE CLBlastTranspose;
        typedef CBLAS_UPLO CLBlastTriangle;
        typedef CBLAS_DIAG CLBlastDiagonal;
        typedef CBLAS_SIDE CLBlastSide;
        typedef int CLBlastKernelMode;\n"
    );
    for (name, declaration) in declarations() {
        source += &match name {
            _ if name.ends_with("amax") => declaration.replacen("int", "size_t", 1),
            "cblas_srotm" | "cblas_drotm" => declaration.replace("y_inc,", "y_inc, const"),
            _ => declaration.to_owned(),
        };
    }
    compile("cc", &source);
}

#[test]
fn the_exports_are_those_of_netlib_and_of_the_header_under_all_their_names() {
    let Some(netlib) = netlib() else { return };
    let mut standard = exports(netlib.as_ref());
    // These only join Netlib's C to its Fortran.
    standard.retain(|name| !name.ends_with("sub_") && name != "CBLAS_CallFromC");
    for routine in ["gemmt", "gemmtr", "axpby"] {
        let names = |letter| [format!("cblas_{letter}{routine}"), format!("{letter}{routine}_")];
        standard.extend("sdcz".chars().flat_map(names));
    }
    // CLBlast adds eight routines in four precisions.
    let in_c = standard.iter().filter(|name| name.starts_with("cblas_")).count();
    assert_eq!(declarations().count(), in_c + 8 * 4);

    let in_lapack = |letter| ["potrf_", "getrf_", "gesv_"].map(|name| format!("{letter}{name}"));
    standard.extend("sdcz".chars().flat_map(in_lapack));

    let mut expected: BTreeSet<_> = declarations().map(|(name, _)| name.to_owned()).collect();
    for name in standard {
        if !name.contains("xerbla") && !["lsame_", "RowMajorStrg"].contains(&&*name) {
            let wide = if name.ends_with('_') { "64_" } else { "_64" };
            expected.extend([format!("{name}{wide}"), format!("{name}64_")]);
            expected.extend([format!("scipy_{name}"), format!("scipy_{name}64_")]);
        }
        expected.insert(name);
    }
    expected.extend(["sigaction", "dlclose"].map(String::from));
    assert_eq!(exports(&built("liboxblast_cblas.so")), expected);
}

#[test]
fn neither_library_exports_a_name_of_the_other() {
    let [ours, clblast] =
        ["liboxblast_cblas.so", "libclblast.so"].map(|name| exports(&built(name)));
    assert!(ours.contains("dgemm_") && clblast.contains("CLBlastDgemm"));
    assert_eq!(ours.intersection(&clblast).next(), None);
}

#[test]
fn the_library_has_its_own_soname_and_needs_no_clblast() {
    let section = output_of(Command::new("readelf").arg("-d").arg(built("liboxblast_cblas.so")));
    assert!(section.contains("soname: [liboxblast_cblas.so.0]"), "{section}");
    assert!(!section.contains("libclblast"), "{section}");
}

#[test]
fn the_library_brings_no_cpp_runtime_into_a_program() {
    let sections = ["-d", "-p", ".comment"];
    let text = output_of(Command::new("readelf").args(sections).arg(built("liboxblast_cblas.so")));
    if !text.contains("LLD") {
        return report_skip("a test that needs LLD, since GNU ld keeps what unused code refers to");
    }
    assert!(!text.contains("libstdc++"), "{text}");
}
