//! Builds the layer's entry points as a shared library, which the test program carries inside it.

use std::{env, path::PathBuf};

const SOURCE: &str = "src/layer/entry.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut compiler = cc::Build::new().warnings_into_errors(true).get_compiler().to_command();
    let status = compiler.args(["-shared", SOURCE, "-o"]).arg(out.join("layer.so")).status();
    assert!(status.expect("a C compiler").success(), "{SOURCE} did not compile");
}
