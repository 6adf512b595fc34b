//! The committed headers are the generated ones, and declare what Debian's CLBlast declares.
//!
//! After a change to the interface: `OXBLAST_UPDATE_HEADERS=1 cargo test --release --test headers`.

mod debian;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use debian::output_of;

const HEADERS: [&str; 3] = ["clblast_c.h", "clblast.h", "oxblast.h"];

fn generated(header: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join("include").join(header)
}

#[test]
fn committed_headers_are_up_to_date() {
    for header in HEADERS {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("include").join(header);
        if env::var_os("OXBLAST_UPDATE_HEADERS").is_some() {
            fs::copy(generated(header), &committed).unwrap();
        }
        assert!(
            fs::read(committed).unwrap() == fs::read(generated(header)).unwrap(),
            "include/{header} is out of date. \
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
    let functions = functions(&code);
    assert_eq!(functions.len(), 235);
    assert_eq!(self::functions(&without_comments(&generated("clblast_c.h"))), functions);

    let mut probes: Vec<_> = functions.keys().map(|name| format!("TYPE(&{name})")).collect();
    for (tag, constants) in enums(&code, "typedef enum ") {
        probes.push(format!("TYPE({})", tag.trim_end_matches('_')));
        probes.extend(constants.iter().map(|constant| format!("VALUE({constant})")));
    }
    assert_compiler_sees_the_same("clblast_c.h", &theirs, &probes);
}

#[test]
fn cpp_header_matches_clblast() {
    let Some(theirs) = debian::installed("include/clblast.h") else { return };
    let code = without_comments(&theirs);
    let functions = functions(&code);
    assert_eq!(self::functions(&without_comments(&generated("clblast.h"))), functions);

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
    assert_compiler_sees_the_same("clblast.h", &theirs, &probes);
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

/// Each function's parameter names and defaults. The compiler would not notice two sizes swapped.
fn functions(code: &str) -> BTreeMap<String, Vec<String>> {
    let parameter = |text: &str| match text.split_once('=') {
        Some((declaration, default)) => format!("{} ={default}", last_identifier(declaration)),
        None => last_identifier(text).to_owned(),
    };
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
fn assert_compiler_sees_the_same(header: &str, theirs: &Path, probes: &[String]) {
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
        let flags = ["-Wall", "-Wextra", "-Werror", "-DCL_TARGET_OPENCL_VERSION=120", "-include"];
        output_of(Command::new("c++").args(flags).arg(header).arg(&source).arg("-o").arg(&program));
        output_of(&mut Command::new(&program))
    };
    let (ours, theirs) = (seen_in(&generated(header)), seen_in(theirs));
    assert!(theirs.lines().count() >= probes.len());
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert_eq!(ours, theirs);
    }
}
