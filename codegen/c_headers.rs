//! `clblast_c.h` and `oxblast.h`, which cbindgen makes of the exported functions.

use std::fs;
use std::path::Path;

use cbindgen::{Builder, Config, DocumentationStyle, ItemType, Language, Layout, Style};

use super::c_text::{PRELUDE, banner, wrap_declarations};
use super::enums::c_prefix;
use super::table::Enum;
use super::text::each;

/// The hand-written exports of each header.
const CLBLAST_SOURCES: &[&str] = &["src/ffi/management.rs"];
const OXBLAST_SOURCES: &[&str] =
    &["src/ffi/diagnosis.rs", "src/ffi/gemm_ex.rs", "src/ffi/parameters.rs"];

pub fn clblast_c(exports: &str, enums: &[Enum], out_dir: &Path) -> String {
    let source = out_dir.join("exports_for_cbindgen.rs");
    fs::write(&source, with_real_enums(exports, enums)).expect("OUT_DIR is writable");
    let builder = builder("The C interface of CLBlast.", "CLBLAST_CLBLAST_C_H_", PRELUDE);
    generate(builder.with_src(source), CLBLAST_SOURCES)
}

pub fn oxblast(exports: &str, out_dir: &Path) -> String {
    let source = out_dir.join("extensions_for_cbindgen.rs");
    fs::write(&source, exports).expect("OUT_DIR is writable");
    let subject = "What oxblast adds to the interface of CLBlast.";
    let builder =
        builder(subject, "OXBLAST_H_", "#include \"clblast_c.h\"\n").with_style(Style::Both);
    // No declaration names these enums, since Rust takes their values as integers.
    let enums = ["OxBlastInputs", "OxBlastType", "OxBlastActivation", "OxBlastSgemm"];
    generate(
        enums.into_iter().fold(builder, Builder::include_item).with_src(source),
        OXBLAST_SOURCES,
    )
}

/// Rust takes the enums as integers, since C may pass any value. The header declares them as
/// CLBlast does, with a tag and a typedef.
fn with_real_enums(exports: &str, enums: &[Enum]) -> String {
    let mut source = exports.to_owned();
    for Enum { name, variants, .. } in enums {
        let alias = format!("pub type CLBlast{name} = c_int;");
        assert!(source.contains(&alias), "the exports lack `{alias}`");
        let constants = each(variants, |v| {
            format!("/// {}\nCLBlast{}{} = {},\n", v.meaning, c_prefix(name), v.name, v.value)
        });
        let tagged = format!(
            "#[repr(C)] pub enum CLBlast{name}_ {{\n{constants}}}\n\
             pub type CLBlast{name} = CLBlast{name}_;"
        );
        source = source.replace(&alias, &tagged);
    }
    source
}

fn builder(subject: &str, include_guard: &str, prelude: &str) -> Builder {
    let mut config = Config {
        language: Language::C,
        cpp_compat: true,
        style: Style::Tag,
        usize_is_size_t: true,
        documentation_style: DocumentationStyle::Doxy,
        header: Some(banner(subject)),
        include_guard: Some(include_guard.to_owned()),
        no_includes: true,
        after_includes: Some(prelude.trim_end().to_owned()),
        ..Config::default()
    };
    config.export.item_types =
        vec![ItemType::Enums, ItemType::Structs, ItemType::Typedefs, ItemType::Functions];
    config.function.prefix = Some("PUBLIC_API".to_owned());
    // One line each, to be wrapped afterwards: cbindgen would give every argument a line.
    config.function.args = Layout::Horizontal;
    Builder::new().with_config(config)
}

fn generate(mut builder: Builder, sources: &[&str]) -> String {
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
        builder = builder.with_src(source);
    }
    let mut header = Vec::new();
    builder.generate().expect("cbindgen reads the exports").write(&mut header);
    wrap_declarations(&String::from_utf8(header).expect("cbindgen writes text"))
}
