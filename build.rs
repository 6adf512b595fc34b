//! Generates the per-routine code from the tables in `codegen/`, and sets how the library links.

mod codegen;

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=codegen");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let write = |name: &str, text: String| fs::write(out.join(name), text).expect(name);

    let (all, enums) = (codegen::table::routines(), codegen::table::enums());
    let (routines, extensions) = all.split_at(all.partition_point(|x| !x.is_extension));
    write("enums.rs", codegen::enums::generate(&enums));
    write("arguments.rs", codegen::arguments::structs(&all));
    write("samples.rs", codegen::arguments::samples(routines));
    let exports = codegen::exports::aliases(&enums) + &codegen::exports::functions(routines);
    let further_exports = codegen::exports::functions(extensions);
    write("exports.rs", exports.clone() + &further_exports);
    write("api.rs", codegen::api::generate(&all));
    write("profiles.rs", codegen::profiles::list());

    // tests/headers.rs compares these with the committed ones, and can update those.
    fs::create_dir_all(out.join("include")).expect("OUT_DIR is writable");
    write("include/clblast_c.h", codegen::c_headers::clblast_c(&exports, &enums, &out));
    write("include/oxblast.h", codegen::c_headers::oxblast(&further_exports, &out));
    write("include/clblast.h", codegen::cpp_source::header(routines, &enums));
    write("blas.py", codegen::python::module(&all, &enums));

    write("routines.inc", codegen::cpp_source::definitions(routines));
    #[cfg(feature = "cpp")]
    write(
        "cpp_exports.rs",
        codegen::cpp_exports::build(&out, folder_from("OXBLAST_OPENCL_INCLUDE_DIR")),
    );

    if let Some(folder) = folder_from("OXBLAST_OPENCL_LIB_DIR") {
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    name_the_library(&out);
}

fn folder_from(variable: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Gives the library the name and version that CMake gives CLBlast's on each system.
fn name_the_library(out: &Path) {
    // Not `rustc-cdylib-link-arg`, which would give our name to every library that depends on us.
    let link_with = |option: &str| println!("cargo::rustc-link-arg=-Wl,{option}");
    match env::var("CARGO_CFG_TARGET_OS").expect("cargo names the target").as_str() {
        "windows" => rename_the_dll(out),
        "macos" | "ios" => {
            link_with("-install_name,@rpath/libclblast.1.dylib");
            // The loader refuses a library whose version is below the one that a program recorded.
            link_with("-compatibility_version,1");
            link_with("-current_version,1.7.0");
        }
        system => {
            let version = if system == "android" { "" } else { ".1" };
            link_with(&format!("-soname,libclblast.so{version}"));
            // The cache outlives dlclose: unloading would leak it, and drivers may still be busy.
            link_with("-z,nodelete");
            // Our C++ functions must reach our own C ones, even with CLBlast loaded before us.
            link_with("-Bsymbolic-functions");
            if Path::new("tests").exists() {
                // A test that loads CLBlast by its name must not find itself.
                println!("cargo::rustc-link-arg-tests=-Wl,-soname,test");
            }
        }
    }
}

/// Cargo's file is always clblast.dll. Where CMake will rename it, the DLL and its import library
/// must hold the new name, since that is the one that programs record.
fn rename_the_dll(out: &Path) {
    println!("cargo::rerun-if-env-changed=OXBLAST_DLL_NAME");
    if let Ok(name) = env::var("OXBLAST_DLL_NAME") {
        let definition = out.join("name.def");
        fs::write(&definition, format!("LIBRARY {name}\n")).expect("OUT_DIR is writable");
        println!("cargo::rustc-link-arg={}", definition.display());
    }
}
