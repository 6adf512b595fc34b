//! Compiles the C++ shim, and exports it under CLBlast's mangled names.
//!
//! rustc exports only what Rust defines, and GNU ld takes no second version script. So the shim is
//! compiled in another namespace, and Rust defines each real name as a jump to its twin there.
//! The names are read from the object file, so they suit any compiler and standard library.
//!
//! MSVC's names cannot be those of naked functions, but its linker exports what it is told to.

use std::path::{Path, PathBuf};
use std::{env, fs};

use object::{Object, ObjectSymbol, SymbolKind};

use super::text::each;

const SHIM: &str = "src/ffi/cpp/shim.cpp";

// Of one length, since a mangled name holds the length of each part.
const PUBLIC_NAMESPACE: &str = "clblast";
const SHIM_NAMESPACE: &str = "oxblast";

/// Links the shim into the library, and returns the Rust source of the jumps.
/// `out_dir` holds the shim's generated part, and the headers in `include/`.
pub fn build(out_dir: &Path, opencl_headers: Option<PathBuf>) -> String {
    println!("cargo::rerun-if-changed={SHIM}");
    let mut shim = cc::Build::new();
    shim.cpp(true).std("c++14").file(SHIM);
    shim.include(out_dir).include(out_dir.join("include")).includes(opencl_headers);
    // An object that is left for link-time optimisation has no symbols to read.
    if shim.get_compiler().is_like_msvc() {
        // Without -EHsc, no destructor runs when an exception passes.
        shim.flag("-GL-").flag("-EHsc");
    } else {
        shim.flag_if_supported("-fno-lto");
    }

    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|abi| abi == "msvc") {
        export_by_directives(&link(&shim, PUBLIC_NAMESPACE), out_dir);
        return String::new();
    }
    shim.define(PUBLIC_NAMESPACE, SHIM_NAMESPACE).flag_if_supported("-fvisibility=hidden");
    let instruction = jump_instruction();
    link(&shim, SHIM_NAMESPACE).iter().map(|name| jump(name, instruction)).collect()
}

/// Compiles the shim into the library, and returns the names of its functions in `namespace`.
fn link(shim: &cc::Build, namespace: &str) -> Vec<String> {
    let objects = shim.compile_intermediates();
    cc::Build::new().cpp(true).objects(&objects).compile("oxblast_cpp");

    let mut names: Vec<_> = objects.iter().flat_map(|object| functions(object)).collect();
    names.retain(|name| name.contains(namespace));
    assert!(!names.is_empty(), "the C++ shim defines no function in `{namespace}`");
    names.sort();
    names
}

fn functions(object: &Path) -> Vec<String> {
    let bytes = fs::read(object).expect("the compiler wrote the shim's object file");
    let file = object::File::parse(&*bytes).expect("the shim's object file has a known format");
    file.symbols()
        .filter(|symbol| symbol.is_global() && symbol.is_definition())
        .filter(|symbol| symbol.kind() == SymbolKind::Text)
        .filter_map(|symbol| symbol.name().ok())
        // Mach-O puts an underscore before every name, and rustc will put it back.
        .map(|name| if name.starts_with("__Z") { &name[1..] } else { name }.to_owned())
        .collect()
}

/// The directives travel in an object file, since they are too long for a command line.
fn export_by_directives(names: &[String], out_dir: &Path) {
    let source = out_dir.join("cpp_exports.cpp");
    let directives = each(names, |name| format!("#pragma comment(linker, \"/EXPORT:{name}\")\n"));
    fs::write(&source, directives).expect("OUT_DIR is writable");
    for object in cc::Build::new().cpp(true).file(source).compile_intermediates() {
        println!("cargo::rustc-link-arg={}", object.display());
    }
}

fn jump_instruction() -> &'static str {
    let architecture = env::var("CARGO_CFG_TARGET_ARCH").expect("cargo names the target");
    match architecture.as_str() {
        "x86_64" | "x86" => "jmp",
        "aarch64" | "arm" => "b",
        "riscv64" => "tail",
        _ => panic!(
            "oxblast's C++ interface is not ported to {architecture}; \
             build with --no-default-features to leave it out"
        ),
    }
}

fn jump(shim_name: &str, instruction: &str) -> String {
    let public_name = shim_name.replace(SHIM_NAMESPACE, PUBLIC_NAMESPACE);
    format!("export_jump!({instruction:?}, {public_name:?} => {shim_name:?});\n")
}
