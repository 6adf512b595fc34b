//! Multiplies two small matrices on the first OpenCL device: `cargo run --release --example gemm`.
#![allow(unsafe_code, reason = "opencl3 marks making and reading buffers as unsafe")]

use std::error::Error;

use clblast::opencl3::command_queue::CommandQueue;
use clblast::opencl3::context::Context;
use clblast::opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use clblast::opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use clblast::opencl3::types::CL_BLOCKING;
use clblast::{Layout, Matrix, Transpose};

fn main() -> Result<(), Box<dyn Error>> {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL)?;
    let device = Device::new(*devices.first().ok_or("there is no OpenCL device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;

    let (m, n, k) = (2, 2, 3);
    let mut product = vec![0.0; m * n];
    let a = upload(&context, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    let b = upload(&context, &[7.0, 8.0, 9.0, 10.0, 11.0, 12.0])?;
    let c = upload(&context, &product)?;

    // C = 1 A B + 0 C. The call only enqueues the work.
    let done = clblast::gemm(
        &queue,
        Layout::RowMajor,
        Transpose::No,
        Transpose::No,
        m,
        n,
        k,
        1.0,
        Matrix::new(&a, k),
        Matrix::new(&b, n),
        0.0,
        Matrix::new(&c, n),
    )?;

    // SAFETY: the read blocks, and `product` is as long as the buffer.
    unsafe { queue.enqueue_read_buffer(&c, CL_BLOCKING, 0, &mut product, &[done.get()]) }?;
    println!("A B on {}:", device.name()?);
    for row in product.chunks(n) {
        println!("{row:?}");
    }
    Ok(())
}

fn upload(context: &Context, values: &[f32]) -> Result<Buffer<f32>, Box<dyn Error>> {
    let data = values.as_ptr().cast_mut().cast();
    // SAFETY: OpenCL only reads the values, and has copied them when it returns.
    Ok(unsafe { Buffer::create(context, CL_MEM_COPY_HOST_PTR, values.len(), data) }?)
}
