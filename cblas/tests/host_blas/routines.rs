//! Results, and the handling of illegal arguments.

use crate::program::{Program, netlib};

fn passes(source: &str) {
    Program::build(source).run("", &[]).succeeds();
}

#[test]
fn only_referenced_elements_are_touched() {
    passes("tests/c/memory.c");
}

#[test]
fn level_1_follows_netlib() {
    passes("tests/c/level1.c");
}

#[test]
fn the_additions_of_clblast_work() {
    passes("tests/c/additions.c");
}

#[test]
fn the_wide_and_prefixed_names_and_the_newer_routines_work() {
    Program::build("tests/c/names.c").run("all", &[]).succeeds();
}

#[test]
fn the_factorizations_follow_lapack_with_integers_of_both_widths() {
    passes("tests/c/lapack.c");
}

#[test]
fn level_3_is_right_in_tiles_that_do_not_all_fit_on_the_device() {
    let Some(netlib) = netlib() else { return };
    let program = Program::build("tests/c/tiles.c").with_mock_driver();
    // Tiles of 16 by 16 with room for six, and of 32 by 32 with room for twenty.
    for memory in ["50000", "660000"] {
        program.run("70", &[("REFERENCE_BLAS", &netlib), ("DRIVER_MEMORY", memory)]).succeeds();
    }
}

#[test]
fn threads_may_share_a_matrix_and_one_context() {
    let outcome = Program::build("tests/c/threads.c").run("", &[("OXBLAST_LOG", "1")]).succeeds();
    assert_eq!(outcome.stderr.matches("oxblast_cblas: using").count(), 1);
}

#[test]
fn a_program_may_handle_illegal_arguments() {
    passes("tests/c/handlers.c");
}

#[test]
fn otherwise_an_illegal_argument_ends_it() {
    let program = Program::build("tests/c/scenarios.c");
    for (scenario, message) in [
        ("illegal in C", "oxblast_cblas: cblas_sspr failed: argument 3 has an illegal value\n"),
        ("illegal in Fortran", "oxblast_cblas: SSPR failed: argument 2 has an illegal value\n"),
    ] {
        let outcome = program.run(scenario, &[]);
        assert_eq!((outcome.status.code(), outcome.stderr.as_str()), (Some(1), message));
    }
}

#[test]
fn the_example_multiplies() {
    let outcome = Program::build("examples/gemm.c").run("", &[("OXBLAST_LOG", "1")]).succeeds();
    assert_eq!(outcome.says("oxblast_cblas: using").stdout, "58 64\n139 154\n");
}

#[test]
fn the_benchmark_builds_and_says_how_to_use_it() {
    Program::build("examples/break_even.c").run("", &[]).says("give liboxblast_cblas.so");
}
