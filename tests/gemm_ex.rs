//! `OxBlastGemmEx` on one queue. The guarantees' tests have its wait lists and several queues.
#![allow(unsafe_code)]

mod buffers;

use std::ptr::{null, null_mut};

use buffers::Bench;
use clblast::ffi::{OxBlastGemmArguments, OxBlastGemmEx};
use clblast::opencl3::memory::Buffer;
use clblast::{GemmOptions, Layout, StridedMatrices, Transpose, bf16, gemm_ex};
use oxblast_verify::{Case, Failure, Inputs, Library, Order, Precision, function, settings};

#[test]
fn every_type_agrees_with_the_reference() {
    for (family, target) in settings::families() {
        for function in settings::functions_of("GemmStridedBatched", target) {
            for inputs in Inputs::ALL.into_iter().filter(|x| x.exist_for(function.precision)) {
                // Like inputs take the plain GEMM's kernels, which have tests of their own.
                let count = if inputs == Inputs::LikeC { 1 } else { 8 };
                for seed in settings::seeds(count) {
                    let case = Case::extended(function, inputs, settings::scale(), seed);
                    let queue = target.queue(Order::of_seed(seed)).unwrap();
                    let result = case.check(&Library::Linked, &target.context, &queue);
                    result.unwrap_or_else(|failure| panic!("{case}\n{family}: {failure}"));
                }
            }
        }
    }
}

#[test]
fn a_long_single_column_of_narrow_inputs_is_right() {
    let bench = Bench::on(&settings::families()[0].1);
    let (m, k) = (300, 300);
    // Beyond the range of half, and a sum that needs more bits than bfloat16 has.
    let huge = bf16::from_f32(2f32.powi(100));
    let (a, b) = (bench.upload(&vec![huge; m * k]), bench.upload(&vec![bf16::from_f32(3.5); k]));
    let (c, queues) = (bench.upload(&vec![f32::NAN; m]), [&bench.queue]);
    let (a, b, c_matrix) = (whole(&a, m), whole(&b, k), whole(&c, m));
    let (layout, no, options) = (Layout::ColMajor, Transpose::No, GemmOptions::default());
    let call = gemm_ex(&queues, layout, no, no, m, 1, k, 0.5, a, b, 0.0, c_matrix, 1, options);
    assert_eq!(bench.after(call, &c), vec![525.0 * 2f32.powi(100); m]);
}

#[test]
fn bad_arguments_get_their_status_and_change_nothing() {
    type Spoil = fn(&mut OxBlastGemmArguments);
    const NULL_EVENTS: [usize; 1] = [0];
    let faults: [(Spoil, i32, &str); 18] = [
        (|x| x.size -= 8, -30, "size is"),
        (|x| x.size = usize::MAX, -30, "size is"),
        (|x| x.precision = -1, -30, "precision is -1"),
        (|x| x.precision = 16, -30, "need a C in single precision"),
        (|x| x.inputs = 3, -30, "inputs is 3"),
        (|x| x.sgemm = -1, -30, "sgemm is -1"),
        (|x| x.layout = 0, -30, "layout is 0"),
        (|x| x.beta_imaginary = 1.0, -30, "imaginary"),
        (|x| x.speeds = &f64::NAN, -30, "speeds"),
        (|x| x.speeds = &0.0, -30, "speeds"),
        (|x| x.wait_count = 1, -57, "wait list"),
        (|x| (x.wait_count, x.wait_list) = (1, NULL_EVENTS.as_ptr().cast()), -57, "wait list"),
        (|x| x.k = 0, -1017, "k is 0"),
        (|x| x.batch_count = 0, -2049, "batch_count is 0"),
        (|x| x.a.ld = 1, -1016, "a_ld is 1"),
        (|x| x.b.stride = usize::MAX, -1010, "b reaches outside"),
        // C has room for twice as many of the inputs' elements.
        (|x| x.c.offset = 1, -1009, "c_buffer has"),
        (|x| x.c.buffer = null_mut(), -1020, "c_buffer is not"),
    ];
    let (_, target) = &settings::families()[0];
    let mut case = Case::snug(function("GemmStridedBatched", Precision::Single).unwrap());
    case.extended = Some(Inputs::Half);
    let queue = target.queue(Order::InOrder).unwrap();
    let uploaded = case.upload(&target.context).unwrap();
    for (spoil, expected, words) in faults {
        let mut arguments = uploaded.gemm_arguments();
        spoil(&mut arguments);
        // SAFETY: every pointer is null or to as many values as its count says.
        let failure = unsafe { uploaded.enqueue_extended(&arguments, &[&queue]) }.unwrap_err();
        let is_expected = matches!(failure, Failure::Status { code, .. } if code == expected);
        assert!(is_expected && failure.to_string().contains(words), "{failure}, not {words}");
    }

    let elsewhere = settings::target().queue(Order::InOrder).unwrap();
    let (arguments, both) = (uploaded.gemm_arguments(), [queue.get(), elsewhere.get()]);
    // SAFETY: as above.
    let status =
        |arguments, count, queues| unsafe { OxBlastGemmEx(arguments, count, queues, null_mut()) };
    assert_eq!(status(null(), 1, both.as_ptr()), -30);
    assert_eq!(status(&arguments, 0, both.as_ptr()), -36);
    assert_eq!(status(&arguments, 1, null()), -36);
    assert_eq!(status(&arguments, 2, [both[0], null_mut()].as_ptr()), -36);
    assert_eq!(status(&arguments, 2, both.as_ptr()), -34);
    assert!(uploaded.read(&queue).unwrap() == case.buffers);
}

#[test]
fn the_struct_of_a_later_release_is_taken_if_its_new_fields_are_zero() {
    #[repr(C)]
    struct Later(OxBlastGemmArguments, u64);

    let (_, target) = &settings::families()[0];
    let case = Case::snug(function("Gemm", Precision::Single).unwrap());
    let (uploaded, queue) =
        (case.upload(&target.context).unwrap(), target.queue(Order::InOrder).unwrap());
    let known = OxBlastGemmArguments { size: size_of::<Later>(), ..uploaded.gemm_arguments() };
    // SAFETY: the struct is as large as it says.
    let status =
        |x: Later| unsafe { OxBlastGemmEx((&raw const x).cast(), 1, &queue.get(), null_mut()) };
    assert_eq!([Later(known, 1 << 63), Later(known, 0)].map(status), [-30, 0]);
    case.compare(&uploaded.read(&queue).unwrap()).unwrap();
}

/// Programs that were built against this layout must go on working.
#[cfg(target_pointer_width = "64")]
#[test]
fn the_first_layout_of_the_struct_stays() {
    macro_rules! offsets {
        ($($field:ident)*) => { [$(std::mem::offset_of!(OxBlastGemmArguments, $field)),*] };
    }
    assert_eq!(
        offsets!(size precision inputs sgemm layout a_transpose b_transpose),
        [0, 8, 12, 16, 20, 24, 28]
    );
    assert_eq!(offsets!(m n k batch_count a b c), [32, 40, 48, 56, 64, 96, 128]);
    assert_eq!(offsets!(wait_count wait_list speeds), [160, 168, 176]);
    assert_eq!(offsets!(alpha alpha_imaginary beta beta_imaginary), [184, 192, 200, 208]);
}

fn whole<T>(buffer: &Buffer<T>, ld: usize) -> StridedMatrices<'_, T> {
    StridedMatrices { buffer, offset: 0, ld, stride: 0 }
}
