//! Generates the per-routine code from the tables in `codegen/`, and sets how the library links.

mod codegen {
    pub mod api;
    pub mod arguments;
    pub mod enums;
    pub mod exports;
    pub mod table;
    pub mod text;
}

use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=codegen");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let write = |name: &str, text: String| fs::write(out.join(name), text).expect(name);

    let (routines, enums) = (codegen::table::routines(), codegen::table::enums());
    write("enums.rs", codegen::enums::generate(&enums));
    write("arguments.rs", codegen::arguments::structs(&routines));
    write("samples.rs", codegen::arguments::samples(&routines));
    write("exports.rs", codegen::exports::generate(&routines, &enums));
    write("api.rs", codegen::api::generate(&routines));

    name_the_library();
}

fn name_the_library() {
    match env::var("CARGO_CFG_TARGET_OS").expect("cargo names the target").as_str() {
        "windows" => {}
        "macos" => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libclblast.1.dylib")
        }
        _ => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libclblast.so.1");
            // The cache outlives dlclose: unloading would leak it, and drivers may still be at work.
            println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        }
    }
}
