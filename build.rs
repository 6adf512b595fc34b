//! Generates the per-routine code from the tables in `codegen/`, and sets how the library links.

mod codegen;

use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=codegen");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let write = |name: &str, text: String| fs::write(out.join(name), text).expect(name);

    let (routines, enums) = (codegen::table::routines(), codegen::table::enums());
    write("enums.rs", codegen::enums::generate(&enums));
    write("arguments.rs", codegen::arguments::structs(&routines));
    write("samples.rs", codegen::arguments::samples(&routines));
    let exports = codegen::exports::generate(&routines, &enums);
    write("exports.rs", exports.clone());
    write("api.rs", codegen::api::generate(&routines));
    write("profiles.rs", codegen::profiles::list());

    // tests/headers.rs compares these with the committed ones, and can update those.
    fs::create_dir_all(out.join("include")).expect("OUT_DIR is writable");
    write("include/clblast_c.h", codegen::c_headers::clblast_c(&exports, &enums, &out));
    write("include/oxblast.h", codegen::c_headers::oxblast());
    write("include/clblast.h", codegen::cpp_source::header(&routines, &enums));

    write("routines.inc", codegen::cpp_source::definitions(&routines));
    #[cfg(feature = "cpp")]
    write("cpp_exports.rs", codegen::cpp_exports::build(&out));

    name_the_library();
}

fn name_the_library() {
    match env::var("CARGO_CFG_TARGET_OS").expect("cargo names the target").as_str() {
        "windows" => {}
        "macos" => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libclblast.1.dylib")
        }
        _ => {
            // Cargo would hand a cdylib-link-arg on to every shared library that depends on us.
            println!("cargo::rustc-link-arg=-Wl,-soname,libclblast.so.1");
            // Our tests get that option too, and would find themselves when they load CLBlast.
            println!("cargo::rustc-link-arg-tests=-Wl,-soname,oxblast-test");
            // The cache outlives dlclose: unloading would leak it, and drivers may still be at work.
            println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
            // Our C++ functions must reach our own C ones, even with CLBlast loaded before us.
            println!("cargo::rustc-link-arg=-Wl,-Bsymbolic-functions");
        }
    }
}
