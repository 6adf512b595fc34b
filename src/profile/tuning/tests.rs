use std::fs;

use super::file::MAX_BYTES;
use super::*;
use crate::plan::gemm::tiled;
use crate::settings::Family;

const SAMPLE: &str = "\
# Café
format = 1
device = Acme GPU 9000

sgemm large: tile_m=64 tile_n=32 tile_k=8 item_m=8 item_n=4  # measured
sgemm 1000x12x4096: default
daxpy: group=64
";

fn parsed(text: impl AsRef<[u8]>) -> TuningFile {
    TuningFile::parse("mine.txt", text.as_ref()).unwrap()
}

fn named(name: &str) -> Identity<'_> {
    Identity { name, ..Identity::default() }
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|x| u8::try_from(x).unwrap()).collect()
}

fn rule(text: &str) -> Rule {
    text.parse().unwrap()
}

fn tiles(scope: &str, tile_m: usize) -> String {
    format!("sgemm {scope}: tile_m={tile_m} tile_n=8 tile_k=8 item_m=4 item_n=4\n")
}

fn tile_m(tuning: &Tuning, sizes: Sizes) -> Vec<usize> {
    let fits = |choice: &Choice| choice.set() == &tiled::PARAMETERS && choice.values() != [256];
    let rules = tuning.rules("sgemm".parse().unwrap(), sizes, fits);
    rules.iter().map(|rule| rule.choice.unwrap().values::<1>()[0]).collect()
}

fn with_rule(text: &str, rule: &Rule) -> String {
    Edit::from(*rule).apply(text)
}

#[test]
fn a_file_gives_its_rules_and_defaults_for_the_rest() {
    let file = parsed(SAMPLE);
    assert_eq!(
        file.rules.iter().map(Rule::to_string).collect::<Vec<_>>(),
        [
            "sgemm large: tile_m=64 tile_n=32 tile_k=8 item_m=8 item_n=4 resident=2 speed=100 \
             lone=150",
            "sgemm 1000x12x4096: default",
            "daxpy: group=64"
        ]
    );
    assert_eq!((file.device.as_deref(), file.lines), (Some("acme gpu 9000"), vec![5, 6, 7]));
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let utf16 = || "\u{feff}".encode_utf16().chain(SAMPLE.encode_utf16());
    let texts = [
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r\r\n"),
        SAMPLE.replace('\n', "\r"),
        SAMPLE.trim_end().into(),
        SAMPLE.to_uppercase(),
        SAMPLE.replace('\n', " \t\n  ").replace('=', "  =\t").replace(':', " : "),
        SAMPLE.replace(' ', "\u{a0}"),
        SAMPLE.replace("1000x12x4096", "1000 × 12 x 4096").replace(" item", ", item"),
        SAMPLE.replace("Acme GPU 9000", "\"Acme  GPU 9000\""),
    ];
    let others = [
        utf16().flat_map(u16::to_le_bytes).collect(),
        utf16().flat_map(u16::to_be_bytes).collect(),
        latin1(SAMPLE),
        latin1(&SAMPLE.replace("x12x", "\u{a0}×12×")),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        assert_eq!(parsed(&bytes), parsed(SAMPLE), "{:?}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_wrong_file_gives_its_name_line_and_cause() {
    let too_long = "#\n".repeat(MAX_BYTES);
    for (old, new, message) in [
        (SAMPLE, "", "1: the file must start with `format = 1`"),
        ("format = 1\n", "", "2: the file must start with `format = 1`"),
        ("format = 1", "format = 2", "2: format is 2, and this oxblast reads only 1"),
        ("device", "devise", "3: \"devise\" is not format, device, vendor or vector_bits"),
        ("\n\n", "\ndevice = other\n", "4: device is given twice"),
        ("\n\n", "\nvector_bits = 128\n", "4: a file may have only one of device, vendor"),
        ("\n\n", "\nvendor = Intel\n", "4: a file may have only one of device, vendor"),
        (
            "device",
            "vendor",
            "3: \"acme gpu 9000\" is none of the vendors: nvidia, mesa, intel, amd, mobile",
        ),
        ("large:", "large", "5: \"sgemm large tile_m\" is not format"),
        ("large", "huge", "5: \"huge\" is neither sizes"),
        ("=64 ", "=48 ", "5: tile_m is 48, and must be one of [4, 8, 16, 32, 64, 128, 256]"),
        ("=64 ", "=-64 ", "5: tile_m is \"-64\", and must be a whole number"),
        ("=64 ", "=64) ", "5: tile_m is \"64)\", and must be a whole number"),
        ("=64 ", "=99999999999999999999 ", "5: tile_m is \"99999999999999999999\""),
        ("=64 ", "=64 -Dx ", "5: \"-dx tile_n =\" is not of the form name=number"),
        ("=64 ", "=64 tile_m=64 ", "5: tile_m is given twice"),
        ("=64 ", "=64 speed=0 ", "5: speed is 0, and must be from 1 to 1000000"),
        ("=64 ", "=64 lanes=8 ", "5: \"lanes\" does not go with tile_m"),
        ("=64 ", "=4 ", "5: item_m and item_n must not exceed"),
        ("=64 tile_n=32", "=256 tile_n=64", "5: a tile takes 512 work-items, and may take 256"),
        ("=8 item_n=4", "=16 item_n=16", "5: item_m times item_n is 256, and may be 128"),
        (" tile_k=8", "", "5: tile_k is missing"),
        ("x12x", "x0x", "6: \"1000x0x4096\" is neither sizes"),
        ("1000x12x4096", "large", "6: line 5 is already for these calls"),
        ("daxpy", "axpy", "7: \"axpy\" is not s, d, c, z or h before one of gemm"),
        ("daxpy", "daxpy large", "7: daxpy takes no class or sizes"),
        ("group=64", "", "7: there are no parameters"),
        ("group", "tile_m", "7: \"tile_m\" is none of its parameters: group for a GPU; span for"),
        ("daxpy:", "daxpy: kernel=fast", "7: axpy takes no kernel"),
        ("large:", "large: kernel=fast", "5: kernel is \"fast\", and must be left out or one of"),
        ("large:", "large: kernel=a kernel=a", "5: kernel is given twice"),
        ("large:", "large: kernel=nvidia_mma_half", "5: \"item_m\" does not go with nvidia_mma"),
        ("daxpy:", "cost:", "7: \"group\" is none of the costs: launch_ns, "),
        ("daxpy: group=64", "cost: launch_ns=0", "7: launch_ns is 0, and must be from 1"),
        ("daxpy: group=64", "cost: launch_ns=1 launch_ns=2", "7: launch_ns is given twice"),
        (SAMPLE, &too_long, "131072: the file goes on past its limit of 256 KiB"),
    ] {
        let text = SAMPLE.replacen(old, new, 1);
        let problem = TuningFile::parse("mine.txt", text.as_bytes()).unwrap_err().to_string();
        assert!(problem.starts_with(&format!("mine.txt:{message}")), "{problem}");
    }
}

#[test]
fn a_file_is_for_the_devices_that_it_names() {
    let is_for =
        |pattern, name| parsed(format!("format = 1\ndevice = {pattern}")).is_for(named(name));
    assert!(is_for("RTX 3060", " rtx  3060 ") && !is_for("RTX 3060", "RTX 3060 Ti"));
    assert!(is_for("*Mali-G*0*", "ARM Mali-G710 r0") && !is_for("Mali*Mali", "Mali"));
    let saved = parsed(TuningFile::blank("RX 6800 (navi21, LLVM 15.0.6)"));
    assert!(
        saved.is_for(named("RX 6800 (navi21, LLVM 19.1.7)"))
            && !saved.is_for(named("RX 6800 XT (a.b)"))
    );
    for name in ["gfx906:xnack-", "a = b", "GPU #2", "\"quoted\"", "two\nlines\0", ""] {
        let file = parsed(TuningFile::blank(name));
        assert!(file.is_for(named(name)) && file.is_only_for(name), "{name:?}");
    }
}

#[test]
fn the_narrowest_rule_that_fits_wins() {
    let rules =
        [("", 4), ("large", 8), ("2000x2000x2000", 16), ("2400x2400x2400", 32), ("deep", 256)];
    let text = rules.map(|(scope, tile_m)| tiles(scope, tile_m)).concat() + "sgemm small: default";
    let tuning = Tuning::new(named("any"), vec![parsed(format!("format = 1\n{text}"))]);
    let found = [512, 1024, 2100, 2300].map(|side| tile_m(&tuning, [side, side, side, 1]));
    assert_eq!(found, [[4], [8], [16], [32]]);
    assert!(tuning.names_sizes());
    assert_eq!(tile_m(&tuning, [8, 8, 4096, 1]), [4], "the rule for deep does not fit");
    assert_eq!(
        tile_m(&tuning, [8, 8, 8, 1]),
        tile_m(&Tuning::new(named("any"), vec![]), [8, 8, 8, 1])
    );
}

#[test]
fn overrides_come_before_files_and_a_device_before_all_devices() {
    let file =
        |device, tile_m| parsed(format!("format = 1\ndevice = {device}\n{}", tiles("", tile_m)));
    let tuning =
        Tuning::new(named("Acme"), vec![file("*", 4), file("Acme", 8), file("Acme 2", 16)]);
    assert_eq!(tile_m(&tuning, [1; 4]), [8]);
    assert_eq!(tile_m(&tuning.trying(Some(rule(&tiles("", 32)))), [1; 4]), [32]);
    assert!(!tuning.names_sizes());
}

#[test]
fn each_cost_comes_from_the_first_file_that_gives_it() {
    let file = |device, costs| parsed(format!("format = 1\ndevice = {device}\nCost : {costs}"));
    let files = vec![file("*", "launch_ns=1, split_k_ns=2"), file("Acme", "LAUNCH_NS = 3")];
    let [own, built_in] = [files, vec![]].map(|files| Tuning::new(named("Acme"), files).files);
    assert_eq!(own.costs, Costs { launch_ns: 3.0, split_k_ns: 2.0, ..built_in.costs });
}

#[test]
fn every_cpu_gets_the_profile_for_its_vectors_in_every_precision() {
    for (bits, lanes) in [(32, [4, 4]), (128, [4, 4]), (256, [8, 4]), (512, [16, 8])] {
        let tuning = Tuning::new(Identity { vector_bits: bits, ..named("any") }, vec![]);
        let found = ["sgemm", "hgemm", "cgemm", "dgemm", "zgemm"].map(|subject| {
            let rules =
                tuning.rules(subject.parse().unwrap(), [1; 4], |x| x.set().family == Family::Cpu);
            rules[0].choice.unwrap().values::<1>()[0]
        });
        assert_eq!(found, [0, 0, 0, 1, 1].map(|is_double| lanes[is_double]), "{bits}");
    }
}

#[test]
fn a_new_rule_leaves_the_old_one_as_a_comment_and_all_else_as_it_was() {
    let old = "format = 1\r\nDAXPY: group=64 # mine\r\ndaxpy: span=1024\r\n# the end";
    assert_eq!(
        with_rule(old, &rule("daxpy: group=32")),
        "format = 1\r\n# DAXPY: group=64 # mine\r\ndaxpy: group=32\r\n\
         daxpy: span=1024\r\n# the end\r\n"
    );
    assert_eq!(parsed(with_rule(old, &rule("daxpy: default"))).rules, [rule("daxpy: default")]);
    let new = rule(&tiles("", 16));
    let several = format!("format = 1\n{}{}", tiles("", 4), tiles("", 8));
    assert_eq!(parsed(with_rule(&several, &new)).rules, [new]);
}

#[test]
fn a_new_cost_leaves_the_others_of_its_line_in_effect() {
    let edit = Edit { rules: Vec::new(), costs: vec![("launch_ns", 7)] };
    let old = "cost: launch_ns=1 split_k_ns=2";
    assert_eq!(
        edit.apply(&format!("format = 1\n{old}\ncost: scratch_ns=3\n")),
        format!("format = 1\n# {old}\ncost: split_k_ns=2\ncost: launch_ns=7\ncost: scratch_ns=3\n")
    );
}

#[test]
fn saving_finds_the_devices_file_and_harms_no_other() {
    let root = tempfile::tempdir().unwrap();
    let place = root.path().join("not yet there");
    let save = |device, text| folder::save(&place, device, &rule(text).into());
    let first = save("Acme/1", "saxpy: group=16").unwrap();
    assert_eq!(first, place.join("acme-1.txt"));
    assert_eq!(save("Acme 1", "saxpy: group=32").unwrap(), place.join("acme-1_.txt"));

    let renamed = place.join("MINE.TXT");
    fs::rename(first, &renamed).unwrap();
    assert_eq!(save("Acme/1", "sdot: group=64").unwrap(), renamed);
    let loaded = Tuning::load(named("Acme/1"), Some(&place));
    assert_eq!(loaded.files.users[0].rules, ["saxpy: group=16", "sdot: group=64"].map(rule));

    fs::write(&renamed, "half edited").unwrap();
    assert_eq!(save("Acme/1", "sdot: group=16").unwrap_err().line, Some(1));
    assert_eq!(fs::read_to_string(&renamed).unwrap(), "half edited");
    assert!(Tuning::load(named("Acme/1"), Some(&place)).files.users.is_empty());
}

/// Saves a rule into a file for `device` that holds `bytes`, and returns what it holds then.
fn after_saving(device: &str, bytes: &[u8]) -> (Result<(), Problem>, Vec<u8>) {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("mine.txt");
    fs::write(&path, bytes).unwrap();
    let saved = folder::save(root.path(), device, &rule("sdot: group=64").into());
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    (saved.map(drop), fs::read(path).unwrap())
}

#[test]
fn saving_keeps_every_byte_of_a_file_in_any_code_page() {
    let old =
        [latin1("format = 1\ndevice = Acme®\n# "), (128..=255).collect(), vec![b'\n']].concat();
    assert_eq!(after_saving("Acme®", &old), (Ok(()), [&old, &b"sdot: group=64\n"[..]].concat()));
}

#[test]
fn saving_keeps_unicode_and_refuses_a_file_with_malformed_bytes() {
    let text = "format = 1\ndevice = Acme\n# 速い";
    let utf16 = |end: &[u16]| -> Vec<u8> {
        let units = [0xfeff].into_iter().chain(text.encode_utf16()).chain(end.iter().copied());
        units.flat_map(u16::to_le_bytes).collect()
    };
    for old in [text.into(), utf16(&[])] {
        assert_eq!(
            after_saving("Acme", &old),
            (Ok(()), format!("{text}\nsdot: group=64\n").into())
        );
    }
    for old in [utf16(&[0xd800]), ["\u{feff}".as_bytes(), text.as_bytes(), &[0xe9]].concat()] {
        let (saved, new) = after_saving("Acme", &old);
        assert_eq!((saved.unwrap_err().line, new), (Some(3), old));
    }
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions_and_removes_stale_temporary_files() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let root = tempfile::tempdir().unwrap();
    let [place, target, stale, recent] =
        ["tuning", "target", "stale.oxtmp", "recent.oxtmp"].map(|name| root.path().join(name));
    fs::File::create(&stale).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::write(&recent, "").unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let path = folder::save(&place, "Acme", &rule("saxpy: group=16").into()).unwrap();
    assert_eq!(mode(&path), mode(&recent), "a new file has the umask's permissions");

    fs::rename(&path, &target).unwrap();
    symlink(&target, &path).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o604)).unwrap();
    folder::save(&place, "Acme", &rule("sdot: group=64").into()).unwrap();
    assert!(path.is_symlink());
    assert_eq!((mode(&target), parsed(fs::read(&target).unwrap()).rules.len()), (0o604, 2));
    assert_eq!([stale.exists(), recent.exists()], [false, true]);
}
