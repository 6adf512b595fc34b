//! `OxBlastGemmEx` on one queue. The guarantees' tests have its wait lists and several queues.
#![allow(unsafe_code)]

mod buffers;

use std::ptr::{null, null_mut};

use buffers::Fixture;
use clblast::ffi::{OxBlastGemmArguments, OxBlastGemmEx};
use clblast::opencl3::memory::Buffer;
use clblast::{GemmOptions, Layout, Storage, StridedMatrices, Transpose, bf16, f16, gemm_ex};
use oxblast_verify::{
    Case, Failure, Inputs, Library, Order, Precision, Target, function, settings,
};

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

/// These go to GEMV, whose y then has another type than A and x.
#[test]
fn a_long_single_row_or_column_of_narrow_inputs_is_right() {
    for (_, target) in settings::families() {
        // The second is so long that it is split along k.
        for (m, k) in [(303, 301), (3, 40_000)] {
            check_matrix_times_vector(target, [m, k], 1.0, f16::from_f32);
            // Beyond the range of half.
            check_matrix_times_vector(target, [m, k], 2f32.powi(100), bf16::from_f32);
        }
    }
}

/// A holds small multiples of `unit`, so the sums are exact in fp32 and in no narrower type.
fn check_matrix_times_vector<I: Storage>(
    target: &Target,
    [m, k]: [usize; 2],
    unit: f32,
    narrow: fn(f32) -> I,
) {
    let (fixture, mut random) = (Fixture::on(target), fastrand::Rng::with_seed(0));
    let mut values = |count| (0..count).map(|_| f32::from(random.u8(..16))).collect::<Vec<_>>();
    let (a, x, old) = (values(m * k), values(k), values(3 + 2 * m));
    let upload = |values: &[f32], unit| {
        fixture.upload(&values.iter().map(|x| narrow(x * unit)).collect::<Vec<_>>())
    };
    let (a_buffer, x_buffer) = (upload(&a, unit), upload(&x, 1.0));
    let old: Vec<_> = old.iter().map(|value| value * unit).collect();
    let (no, yes, options) = (Transpose::No, Transpose::Yes, GemmOptions::default());
    for (a_op, ld, [row_stride, col_stride]) in [(yes, m, [1, m]), (no, k, [k, 1])] {
        // In a row-major C, the column has a stride. It starts at an offset that counts floats.
        let y = fixture.upload(&old);
        let c = StridedMatrices { offset: 3, ..whole(&y, 2) };
        let layout = Layout::RowMajor;
        let (a_matrix, b_matrix, queues) =
            (whole(&a_buffer, ld), whole(&x_buffer, 1), [&fixture.queue]);
        let call = gemm_ex(
            &queues, layout, a_op, no, m, 1, k, 0.5, a_matrix, b_matrix, 2.0, c, 1, options,
        );
        let mut expected = old.clone();
        for i in 0..m {
            let sum: f32 = (0..k).map(|j| a[i * row_stride + j * col_stride] * x[j]).sum();
            expected[3 + 2 * i] = 0.5 * sum * unit + 2.0 * old[3 + 2 * i];
        }
        assert_eq!(fixture.after(call, &y), expected, "{m} by {k}, {a_op:?}");
    }
}

#[test]
fn bad_arguments_get_their_status_and_change_nothing() {
    type Spoil = fn(&mut OxBlastGemmArguments);
    const NULL_EVENTS: [usize; 1] = [0];
    let faults: [(Spoil, i32, &str); 18] = [
        (|x| x.size -= 8, -30, "size is"),
        (|x| x.size = usize::MAX, -30, "size is"),
        (|x| x.precision = -1, -30, "precision is -1"),
        (|x| x.precision = 64, -30, "no product of half and half that gives double"),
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
    let mut case = Case::minimal(function("GemmStridedBatched", Precision::Single).unwrap());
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
    let case = Case::minimal(function("Gemm", Precision::Single).unwrap());
    let (uploaded, queue) =
        (case.upload(&target.context).unwrap(), target.queue(Order::InOrder).unwrap());
    let known = OxBlastGemmArguments { size: size_of::<Later>(), ..uploaded.gemm_arguments() };
    // SAFETY: the struct is as large as it says.
    let status =
        |x: Later| unsafe { OxBlastGemmEx((&raw const x).cast(), 1, &queue.get(), null_mut()) };
    assert_eq!([Later(known, 1 << 63), Later(known, 0)].map(status), [-30, 0]);
    case.compare(&uploaded.read(&queue).unwrap()).unwrap();
}

#[test]
fn the_struct_of_the_first_release_is_not_read_beyond_its_end() {
    let (_, target) = &settings::families()[0];
    let case = Case::minimal(function("Gemm", Precision::Single).unwrap());
    let (uploaded, queue) =
        (case.upload(&target.context).unwrap(), target.queue(Order::InOrder).unwrap());
    let size = std::mem::offset_of!(OxBlastGemmArguments, a_type);
    let first =
        OxBlastGemmArguments { size, a_type: -1, activation: 1, ..uploaded.gemm_arguments() };
    // SAFETY: the struct is larger than it says.
    let event = unsafe { uploaded.enqueue_extended(&first, &[&queue]) }.unwrap();
    uploaded.check(&queue, &event).unwrap();
}

/// Programs that were built against this layout must go on working.
#[cfg(target_pointer_width = "64")]
#[test]
fn the_layout_of_the_struct_stays() {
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
    assert_eq!(offsets!(a_type b_type c_type scales_type bias_type), [216, 220, 224, 228, 232]);
    assert_eq!(offsets!(activation row_scales column_scales), [236, 240, 264]);
    assert_eq!(offsets!(row_bias column_bias), [288, 312]);
}

fn whole<T>(buffer: &Buffer<T>, ld: usize) -> StridedMatrices<'_, T> {
    StridedMatrices { buffer, offset: 0, ld, stride: 0 }
}
