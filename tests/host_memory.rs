//! Buffers over the host's own memory, which may be aligned to no more than one real number.
#![allow(unsafe_code)]

mod buffers;

use buffers::Bench;
use clblast::opencl3::memory::{Buffer, CL_MEM_USE_HOST_PTR};
use clblast::{Complex64, Layout, Matrix, Transpose, Vector};
use oxblast_verify::settings;

/// `count` ones of type `T`, 8 bytes past a multiple of 16. The memory is never freed.
fn misaligned<T: Copy>(bench: &Bench, one: T, count: usize) -> Buffer<T> {
    let memory = vec![0f64; count * size_of::<T>() / 8 + 1].leak();
    let skipped = usize::from(memory.as_ptr().addr().is_multiple_of(16));
    let start = memory[skipped..].as_mut_ptr().cast::<T>();
    // SAFETY: there is room for `count` elements, which need an alignment of 8 at most.
    unsafe {
        std::slice::from_raw_parts_mut(start, count).fill(one);
        Buffer::create(&bench.target.context, CL_MEM_USE_HOST_PTR, count, start.cast()).unwrap()
    }
}

#[test]
fn a_product_takes_no_vector_loads_from_them() {
    const N: usize = 256;
    for (family, target) in settings::families() {
        let bench = Bench::on(target);
        let (ones, result) = (misaligned(&bench, 1.0, N * N), bench.upload(&vec![0f64; N * N]));
        let (a, c, no) = (Matrix::new(&ones, N), Matrix::new(&result, N), Transpose::No);
        let call =
            clblast::gemm(&bench.queue, Layout::ColMajor, no, no, N, N, N, 1.0, a, a, 0.0, c);
        assert!(bench.after(call, &result).iter().all(|&sum| sum == N as f64), "{family}");
    }
}

#[test]
fn complex_numbers_need_only_the_alignment_of_their_parts() {
    let target = settings::target();
    let bench = Bench::on(&target);
    let [x, y] = [Complex64::I, Complex64::ONE].map(|value| misaligned(&bench, value, 37));
    let call = clblast::axpy(&bench.queue, 37, Complex64::ONE, Vector::new(&x), Vector::new(&y));
    assert_eq!(bench.after(call, &y), [Complex64::new(1.0, 1.0); 37]);
}
