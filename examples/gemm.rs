//! Multiplies two small matrices on the best OpenCL device: `cargo run --release --example gemm`.

use clblast::{DeviceMatrix, Queue};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let queue = Queue::best()?;
    let a = DeviceMatrix::from_slice(&queue, [2, 3], &[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    let b = DeviceMatrix::from_slice(&queue, [3, 2], &[7.0, 8.0, 9.0, 10.0, 11.0, 12.0])?;

    // This only enqueues the work. Reading waits for it.
    let product = a.matmul(&b)?;

    println!("A B on {}:", queue.device().name()?);
    for row in product.to_vec()?.chunks(2) {
        println!("{row:?}");
    }
    Ok(())
}
