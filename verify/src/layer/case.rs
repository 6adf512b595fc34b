//! A layer with its data.

use fastrand::Rng;

use super::{Format, Layer};

/// Lines repeat after so many, which makes a large operand quick to fill. It is a prime.
const PERIOD: usize = 509;

/// An operand in its buffer: lines of values, for each member. All else is NaN, or -1.
#[derive(Clone)]
pub struct Stored {
    pub format: Format,
    pub bytes: Vec<u8>,
    /// The number of lines, and the values in each.
    pub extent: [usize; 2],
    /// These three count the format's units.
    pub offset: usize,
    pub ld: usize,
    pub stride: usize,
}

pub struct LayerCase {
    pub layer: Layer,
    pub alpha: f64,
    pub beta: f64,
    /// A, B and C.
    pub matrices: [Stored; 3],
    pub terms: [Option<Stored>; 4],
}

impl Stored {
    /// With no `random` it is all NaN. With one member its stride is 0.
    fn new(
        format: Format,
        extent: [usize; 2],
        members: usize,
        gap: usize,
        random: Option<&mut Rng>,
    ) -> Self {
        let ([lines, length], unit) = (extent, format.unit());
        let (line_bytes, gap) = (format.bytes(length), gap << usize::from(format.has_blocks()));
        let ld = line_bytes / unit + gap;
        let stride = if members == 1 { 0 } else { lines * ld + gap };
        let bytes = vec![0xff; (gap + (members - 1) * stride + lines * ld - gap) * unit];
        let mut stored = Self { format, bytes, extent, offset: gap, ld, stride };
        if let Some(random) = random {
            for (member, line) in (0..members).flat_map(|x| (0..lines).map(move |y| (x, y))) {
                let start = stored.start(member, line);
                match line.checked_sub(PERIOD).map(|earlier| stored.start(member, earlier)) {
                    Some(earlier) => stored.bytes.copy_within(earlier..earlier + line_bytes, start),
                    None => format.fill(&mut stored.bytes[start..][..line_bytes], random),
                }
            }
        }
        stored
    }

    /// The byte at which a line starts.
    pub fn start(&self, member: usize, line: usize) -> usize {
        (self.offset + member * self.stride + line * self.ld) * self.format.unit()
    }

    pub fn get(&self, member: usize, line: usize, place: usize) -> f64 {
        self.format.decode(&self.bytes[self.start(member, line)..], place)
    }

    /// The same values as floats of another type, without gaps. There is one member.
    pub fn converted(&self, format: Format) -> Self {
        let mut copy = Self::new(format, self.extent, 1, 0, None);
        let period = PERIOD.min(self.extent[0]) * format.bytes(self.extent[1]);
        let (first, rest) = copy.bytes.split_at_mut(period);
        for (position, to) in first.chunks_mut(format.unit()).enumerate() {
            format.encode(self.get(0, position / self.extent[1], position % self.extent[1]), to);
        }
        rest.chunks_mut(period).for_each(|to| to.copy_from_slice(&first[..to.len()]));
        copy
    }
}

impl LayerCase {
    pub fn new(layer: Layer) -> Self {
        let Layer { sizes: [m, n, k], formats, batch, gap, has_alpha, has_beta, .. } = layer;
        let (random, sharers) = (&mut Rng::with_seed(0), if layer.is_shared { 1 } else { batch });
        let mut stored = |which: usize, extent, members, is_read: bool| {
            Stored::new(formats[which], extent, members, gap, is_read.then_some(random))
        };
        let lines = |rows, cols, by_rows| if by_rows { [rows, cols] } else { [cols, rows] };
        let matrices = [
            stored(0, lines(m, k, layer.is_k_major(0)), sharers, has_alpha),
            stored(1, lines(n, k, layer.is_k_major(1)), batch, has_alpha),
            stored(2, lines(m, n, layer.is_row_major), batch, has_beta),
        ];
        let terms = [0, 1, 2, 3].map(|term| {
            let (length, is_bias) = ([m, n][term % 2], term >= 2);
            layer.terms[term]
                .then(|| stored(3 + term / 2, [1, length], sharers, has_alpha || is_bias))
        });
        // The results then lie where the activations bend.
        let usual = 8.0 / (formats[0].magnitude() * formats[1].magnitude() * (k as f64).sqrt());
        let [alpha, beta] = if formats[2] == Format::Int32 { [1.0, 1.0] } else { [usual, -0.5] };
        let or_zero = |x: f64, is_there: bool| if is_there { f64::from(x as f32) } else { 0.0 };
        Self {
            layer,
            alpha: or_zero(alpha, has_alpha),
            beta: or_zero(beta, has_beta),
            matrices,
            terms,
        }
    }
}
