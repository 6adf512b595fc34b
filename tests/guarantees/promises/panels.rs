//! Calls whose temporary matrices exceed the 64 MiB that one panel of scratch may have. Each test
//! counts the launches of a kernel that runs for every panel, which shows that its call was cut.
//!
//! Panels are cut alike for both kernel families, so these large calls run on the device's own.

use oxblast_guarantees::{Client, Driver, Process, enqueue, layer};
use oxblast_verify::{Case, HostBuffer, Precision, Uploaded, Value, constant, function};

/// Runs a scenario with the kernel caches on, since compiles would take most of its time.
fn with_caches(scenario: impl FnOnce(&Client)) {
    process_with_caches(scenario).run();
}

fn process_with_caches(scenario: impl FnOnce(&Client)) -> Process {
    Process::of(Driver::Real, || scenario(&Client::open()))
        .env("OXBLAST_DISK_CACHE", "1")
        .env("POCL_WORK_GROUP_SPECIALIZATION", "0")
}

/// Values from -1 to 1, of which one in `rarity` is not 0, so that every sum here is exact.
fn signs(count: usize, rarity: u8, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let sign = |_| [1.0, -1.0].get(usize::from(random.u8(..2 * rarity))).copied().unwrap_or(0.0);
    (0..count).map(sign).collect()
}

/// A call whose operands each fill a buffer of their own.
struct Call(Case);

impl Call {
    fn of(routine: &str, precision: Precision) -> Self {
        Self(Case::minimal(function(routine, precision).unwrap()))
    }

    /// Gives each of the space-separated arguments this value.
    fn set(mut self, names: &str, value: Value) -> Self {
        names.split(' ').for_each(|name| self.0.arguments.set(name, value.clone()));
        self
    }

    fn size(self, names: &str, size: usize) -> Self {
        self.set(names, Value::Size(size))
    }

    fn scalar(self, name: &str, value: f64) -> Self {
        self.set(name, Value::Scalar(value.into()))
    }

    fn choice(self, name: &str, enumeration: &str, variant: &str) -> Self {
        self.set(name, Value::Choice(constant(enumeration, variant)))
    }

    fn operand(mut self, name: &str, values: &[f32]) -> Self {
        let mut buffer = HostBuffer::zeros(self.0.function.precision, values.len());
        for (position, &value) in values.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            buffer.set_real_part(position, value.into());
        }
        self.0.buffers[self.0.arguments.buffer(name)] = buffer;
        self
    }
}

/// Makes the call, which must launch `kernel` so many times and leave `expected` in its last
/// operand.
#[track_caller]
fn assert_cut_and_right(
    client: &Client,
    uploaded: &Uploaded,
    (kernel, launches): (&str, usize),
    expected: impl Fn(usize) -> f32,
) {
    let record = layer::record(|| enqueue(uploaded, &client.queue).unwrap().wait().unwrap());
    let launched = record.launched_kernels();
    assert_eq!(launched.iter().filter(|&&name| name == kernel).count(), launches, "{launched:?}");
    let result = uploaded.read(&client.queue).unwrap().pop().unwrap();
    for position in 0..result.length() {
        assert_eq!(result.get(position).re, expected(position).into(), "element {position}");
    }
}

#[test]
fn trmm_takes_the_columns_in_panels() {
    with_caches(|client| {
        let (m, n) = (16, 1_050_000);
        let (a, b) = (signs(m * m, 1, 0), signs(m * n, 1, 1));
        let Call(case) = Call::of("Trmm", Precision::Single)
            .choice("layout", "Layout", "ColMajor")
            .choice("side", "Side", "Left")
            .choice("triangle", "Triangle", "Lower")
            .choice("a_transpose", "Transpose", "No")
            .choice("diagonal", "Diagonal", "NonUnit")
            .size("m a_ld b_ld", m)
            .size("n", n)
            .scalar("alpha", 1.0)
            .operand("a", &a)
            .operand("b", &b);
        assert_cut_and_right(client, &client.upload(&case), ("copy_matrix", 2), |at| {
            (0..=at % m).map(|k| a[at % m + k * m] * b[at / m * m + k]).sum()
        });
    });
}

/// Adds A B^T + B A^T to `beta` times a row-major upper triangle of ones. With a zero beta, C is
/// write-only.
fn syr2k(precision: Precision, [n, k]: [usize; 2], beta: f32, launches: (&str, usize)) -> Process {
    process_with_caches(|client| {
        let [a, b] = [0, 1].map(|seed| signs(n * k, if k == 1 { 1 } else { 16 }, seed));
        let Call(case) = Call::of("Syr2k", precision)
            .choice("layout", "Layout", "RowMajor")
            .choice("triangle", "Triangle", "Upper")
            .choice("ab_transpose", "Transpose", "No")
            .size("n c_ld", n)
            .size("k a_ld b_ld", k)
            .scalar("alpha", 1.0)
            .scalar("beta", beta.into())
            .operand("a", &a)
            .operand("b", &b)
            .operand("c", &vec![1.0; n * n]);
        let uploaded = if beta == 0.0 {
            client.upload_with_write_only(&case, case.arguments.buffer("c"))
        } else {
            client.upload(&case)
        };
        let dot = |i: usize, j: usize| -> f32 {
            a[i * k..][..k].iter().zip(&b[j * k..]).map(|(a, b)| a * b).sum()
        };
        let expected = |at| match (at / n, at % n) {
            (i, j) if i <= j => dot(i, j) + dot(j, i) + beta,
            _ => 1.0,
        };
        assert_cut_and_right(client, &uploaded, launches, expected);
    })
}

/// A and B are joined once for each of three blocks on the diagonal, and twice for the others.
#[test]
fn hsyr2k_takes_the_triangle_in_blocks() {
    syr2k(Precision::Half, [24, 466_100], 2.0, ("join_factors", 3 + 2 * 3)).run();
}

/// A and B are joined for each of three ranges.
#[test]
fn hsyr2k_takes_k_in_ranges() {
    syr2k(Precision::Half, [1, 11_200_000], 2.0, ("join_factors", 3)).run();
}

/// Each of three blocks is copied out of scratch. A GPU would join such small factors.
#[test]
fn syr2k_takes_a_write_only_triangle_in_blocks() {
    syr2k(Precision::Single, [3000, 1], 0.0, ("copy_matrix", 3))
        .env("OXBLAST_KERNELS", "cpu")
        .run();
}

/// Applies two square kernels to square images, without padding.
fn convgemm(batch_count: usize, channels: usize, side: usize, taps: usize, panels: usize) {
    with_caches(|client| {
        let (outputs, patch_size) = (side - taps + 1, channels * taps * taps);
        let images = signs(batch_count * channels * side * side, 2, 0);
        let kernels = signs(2 * patch_size, 2, 1);
        let Call(case) = Call::of("Convgemm", Precision::Single)
            .choice("kernel_mode", "KernelMode", "CrossCorrelation")
            .size("channels", channels)
            .size("height width", side)
            .size("kernel_h kernel_w", taps)
            .size("pad_h pad_w", 0)
            .size("stride_h stride_w dilation_h dilation_w", 1)
            .size("num_kernels", 2)
            .size("batch_count", batch_count)
            .operand("im", &images)
            .operand("kernel", &kernels)
            .operand("result", &vec![f32::NAN; batch_count * 2 * outputs * outputs]);
        let coordinates =
            |at: usize, side: usize| (at / (side * side), at / side % side, at % side);
        assert_cut_and_right(client, &client.upload(&case), ("im2col", panels), |at| {
            let (plane, y, x) = coordinates(at, outputs);
            let term = |tap: usize| {
                let (channel, tap_y, tap_x) = coordinates(tap, taps);
                let row = (plane / 2 * channels + channel) * side + y + tap_y;
                kernels[plane % 2 * patch_size + tap] * images[row * side + x + tap_x]
            };
            (0..patch_size).map(term).sum()
        });
    });
}

#[test]
fn convgemm_takes_the_images_in_groups() {
    convgemm(301, 16, 22, 3, 2);
}

/// Two parts of each of two images.
#[test]
fn convgemm_takes_a_large_image_in_parts() {
    convgemm(2, 16, 350, 3, 4);
}

#[test]
fn convgemm_takes_a_large_patch_in_pieces() {
    convgemm(1, 1_870_000, 3, 3, 2);
}
