//! The committed headers are the generated ones, and declare what Debian's CLBlast declares.
//!
//! After a change to the interface: `OXBLAST_UPDATE_HEADERS=1 cargo test --release --test headers`.

mod debian;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use debian::output_of;

const HEADERS: [&str; 3] = ["clblast_c.h", "clblast.h", "oxblast.h"];
/// Debian's CLBlast may be older than 1.7.0, and then has no default.
const SAME_OPENCL: &str = "-DCL_TARGET_OPENCL_VERSION=120";

fn generated(header: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join("include").join(header)
}

#[test]
fn committed_files_are_up_to_date() {
    let headers = HEADERS.map(|header| (generated(header), format!("include/{header}")));
    let python = (Path::new(env!("OUT_DIR")).join("blas.py"), "python/oxblast/blas.py".into());
    for (generated, name) in headers.into_iter().chain([python]) {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join(&name);
        if env::var_os("OXBLAST_UPDATE_HEADERS").is_some() {
            fs::copy(&generated, &committed).unwrap();
        }
        assert!(
            fs::read(committed).unwrap() == fs::read(generated).unwrap(),
            "{name} is out of date. \
             Run: OXBLAST_UPDATE_HEADERS=1 cargo test --release --test headers"
        );
    }
}

#[test]
fn every_function_is_documented() {
    for header in HEADERS {
        let text = fs::read_to_string(generated(header)).unwrap();
        let lines: Vec<_> = text.lines().collect();
        for pair in lines.windows(2) {
            if pair[1].starts_with("PUBLIC_API") || pair[1].starts_with("template") {
                assert!(pair[0].ends_with("*/"), "{header} says nothing about `{}`", pair[1]);
            }
        }
    }
}

#[test]
fn c_header_matches_clblast() {
    let Some(theirs) = debian::installed("include/clblast_c.h") else { return };
    let code = without_comments(&theirs);
    // The compiler would not notice two sizes swapped.
    let names = |code: &str| functions(code, |parameter| last_identifier(parameter).to_owned());
    let functions = names(&code);
    assert_eq!(functions.len(), 235);
    assert_eq!(names(&without_comments(&generated("clblast_c.h"))), functions);

    let mut probes: Vec<_> = functions.keys().map(|name| format!("TYPE(&{name})")).collect();
    for (tag, constants) in enums(&code, "typedef enum ") {
        probes.push(format!("TYPE({})", tag.trim_end_matches('_')));
        probes.extend(constants.iter().map(|constant| format!("VALUE({constant})")));
    }
    assert_compiler_sees_the_same(&generated("clblast_c.h"), &theirs, &probes);
}

#[test]
fn cpp_header_matches_clblast() {
    let Some(theirs) = debian::installed("include/clblast.h") else { return };
    let code = without_comments(&theirs);
    // Whole, since MSVC's names hold a `const` that is no part of the function's type.
    let declarations = |code: &str| functions(code, |parameter| parameter.replace(' ', ""));
    let functions = declarations(&code);
    assert_eq!(declarations(&without_comments(&generated("clblast.h"))), functions);

    let mut probes = Vec::new();
    for name in functions.keys() {
        let types = if code.contains(&format!("typename U> StatusCode {name}(")) {
            "<T, U>"
        } else if code.contains(&format!("typename T> StatusCode {name}(")) {
            "<T>"
        } else {
            ""
        };
        probes.push(format!("TYPE(&clblast::{name}{types})"));
    }
    for (class, constants) in enums(&code, "enum class ") {
        probes.extend(constants.iter().map(|name| format!("VALUE(clblast::{class}::{name})")));
    }
    assert_compiler_sees_the_same(&generated("clblast.h"), &theirs, &probes);
}

/// Each header that includes OpenCL's, in each language that it is for.
const OPENCL_USERS: [(&str, &str); 5] = [
    ("clblast_c.h", "c"),
    ("clblast_c.h", "c++"),
    ("clblast.h", "c++"),
    ("oxblast.h", "c"),
    ("oxblast.h", "c++"),
];

#[test]
fn opencl_is_1_1_unless_the_program_asks_for_more() {
    let deprecated = |value: &str| {
        let define = |version| format!("#define CL_USE_DEPRECATED_OPENCL_{version}_APIS {value}\n");
        ["1_1", "1_2", "2_0"].map(define).concat()
    };
    let target = |version: u32| format!("#define CL_TARGET_OPENCL_VERSION {version}\n");
    let (old, new) = ("clCreateCommandQueue", "clCreateCommandQueueWithProperties");
    // What the program defines before and after the header, the version then, and what it calls.
    let programs = [
        (String::new(), String::new(), 110, old),
        (deprecated("1"), String::new(), 110, old),
        (String::new(), target(110) + &deprecated(""), 110, old),
        (target(100), String::new(), 110, old),
        (target(120), String::new(), 120, old),
        (target(300), String::new(), 300, new),
        (target(300) + &deprecated(""), String::new(), 300, old),
        (target(300), deprecated("1"), 300, new),
    ];
    for (header, language) in OPENCL_USERS {
        for (before, after, version, function) in &programs {
            let source = format!(
                "{before}#include <{header}>\n{after}\
                 #if CL_TARGET_OPENCL_VERSION != {version}\n#error another version\n#endif\n\
                 int main(void) {{ return !{function}(0, 0, 0, 0); }}\n"
            );
            compile(&source, language, &generated(""), &["-fsyntax-only"]);
        }
    }
}

/// Programs also rest on the macros, typedefs and other headers that come along.
#[test]
fn headers_supply_all_that_clblast_does() {
    let Some(theirs) = debian::installed("include/clblast_half.h") else { return };
    let ours = Path::new(env!("CARGO_MANIFEST_DIR")).join("include");
    let headers = [("clblast_half.h", "c"), ("clblast_half.h", "c++")];
    for (header, language) in headers.iter().chain(&OPENCL_USERS[..3]) {
        let source = format!("#include <{header}>\n");
        // An included header shows by its guard.
        let macros = |folder: &Path| -> BTreeSet<String> {
            let list = compile(&source, language, folder, &["-E", "-dM", SAME_OPENCL]);
            list.lines().map(|line| line.split(' ').nth(1).unwrap().to_owned()).collect()
        };
        let missing = &macros(theirs.parent().unwrap()) - &macros(&ours);
        assert!(missing.is_empty(), "{header} in {language} lacks {missing:?}");
    }

    let probes = [
        "half",
        "ConversionBits",
        "&ConversionBits::i32",
        "&ConversionBits::f32",
        "&FloatToHalf",
        "&HalfToFloat",
    ];
    let probes = probes.map(|name| format!("TYPE({name})"));
    assert_compiler_sees_the_same(&ours.join("clblast_half.h"), &theirs, &probes);
}

/// What the compiler prints for a source that includes headers from `folder`. It must not complain.
fn compile(source: &str, language: &str, folder: &Path, options: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-x", language]).args(options);
    let output = compiler.arg("-I").arg(folder).arg(file.path()).output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaints.is_empty(), "{source}{complaints}");
    String::from_utf8(output.stdout).unwrap()
}

/// The header as one line of code.
fn without_comments(header: &Path) -> String {
    let text = fs::read_to_string(header).unwrap();
    let lines: Vec<_> = text.lines().map(|line| line.split("//").next().unwrap()).collect();
    let text = lines.join(" ");
    let outside = text.split("*/").map(|piece| piece.split("/*").next().unwrap());
    outside.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

fn last_identifier(text: &str) -> &str {
    text.trim_end().rsplit([' ', '*', '&']).next().unwrap()
}

/// Each function, with what `parameter` keeps of each of its parameters.
fn functions(code: &str, parameter: fn(&str) -> String) -> BTreeMap<String, Vec<String>> {
    let function = |statement: &str| {
        let (head, parameters) = statement.strip_suffix(')')?.rsplit_once('(')?;
        let parameters = parameters.replace("string,", "string"); // Inside a map's type.
        let parameters = parameters.split_terminator(',').filter(|text| *text != "void");
        Some((last_identifier(head).to_owned(), parameters.map(parameter).collect()))
    };
    code.split(';').filter_map(function).collect()
}

/// Each enum that starts with `keywords`, with its constants.
fn enums<'a>(code: &'a str, keywords: &str) -> Vec<(&'a str, Vec<&'a str>)> {
    let enumeration = |text: &'a str| {
        let (name, body) = text[..text.find('}').unwrap()].split_once('{').unwrap();
        let constants = body.split(',').filter_map(|entry| Some(entry.split_once('=')?.0.trim()));
        (name.trim(), constants.collect())
    };
    let enums: Vec<_> = code.split(keywords).skip(1).map(enumeration).collect();
    assert_eq!(enums.len(), 8);
    enums
}

/// Compiles one program against each header, and compares the types and values that they print.
/// A mangled type holds the tags of its enums and every argument's type.
fn assert_compiler_sees_the_same(ours: &Path, theirs: &Path, probes: &[String]) {
    let header = ours.file_name().unwrap().display();
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{header}.cpp"));
    let program = source.with_extension("probe");
    let text = format!(
        "#include <cstdio>\n\
         #include <typeinfo>\n\
         #define TYPE(...) printf(#__VA_ARGS__ \": %s\\n\", typeid(__VA_ARGS__).name())\n\
         #define VALUE(name) TYPE(name); printf(#name \" = %d\\n\", static_cast<int>(name))\n\
         struct T {{}};\n\
         struct U {{}};\n\
         int main() {{\n{};\n}}\n",
        probes.join(";\n")
    );
    fs::write(&source, text).unwrap();

    let seen_in = |header: &Path| {
        let flags = ["-Wall", "-Wextra", "-Werror", SAME_OPENCL, "-include"];
        output_of(Command::new("c++").args(flags).arg(header).arg(&source).arg("-o").arg(&program));
        output_of(&mut Command::new(&program))
    };
    let (ours, theirs) = (seen_in(ours), seen_in(theirs));
    assert!(theirs.lines().count() >= probes.len());
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert_eq!(ours, theirs);
    }
}
