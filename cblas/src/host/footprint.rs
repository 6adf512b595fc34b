//! Which elements of an operand are referenced, and where each lies on the host and on the device.
//!
//! An operand is a number of lines: columns, or rows in the row-major layout. Element `i` of line
//! `j` is on diagonal `i - j`.

use std::ops::Range;

/// The fastest kernels want each line to start at a multiple of so many elements.
pub const LINE_ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    length: isize,
    lines: isize,
    /// The first and the last diagonal that is referenced.
    diagonals: [isize; 2],
    host: Storage,
    device: Storage,
    /// At least 1, as oxblast wants it, even if there are no elements.
    pub device_ld: usize,
    /// The elements that the device's buffer must hold. At least 1.
    pub device_len: usize,
}

/// The part of each line that a triangle takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Half {
    UpToDiagonal,
    FromDiagonal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Storage {
    Strided { first: isize, step: isize },
    Packed(Half),
}

/// Elements that follow each other in both places.
#[derive(Debug)]
pub struct Run {
    pub host: isize,
    pub device: usize,
    pub len: usize,
}

impl Footprint {
    pub fn dense(length: usize, lines: usize, ld: usize) -> Self {
        let strided = |step: usize| Storage::Strided { first: 0, step: step.cast_signed() };
        let device_ld = length.max(1);
        Self {
            length: length.cast_signed(),
            lines: lines.cast_signed(),
            diagonals: [-lines.cast_signed(), length.cast_signed()],
            host: strided(if lines > 1 { ld } else { device_ld }),
            device: strided(device_ld),
            device_ld,
            device_len: device_ld * lines.max(1),
        }
    }

    pub fn leading(self, order: usize) -> Self {
        Self { length: order.cast_signed(), lines: order.cast_signed(), ..self }
    }

    /// Some lines of a matrix that is neither a band nor packed, and where they start on the host.
    pub fn panel(self, lines: Range<usize>) -> (isize, Self) {
        let first = lines.start.cast_signed();
        let panel = Self {
            lines: lines.len().cast_signed(),
            diagonals: self.diagonals.map(|diagonal| diagonal + first),
            device_len: self.device_ld * lines.len(),
            ..self
        };
        (self.place(self.host, 0, first), panel)
    }

    pub fn vector(len: usize, inc: isize) -> Self {
        Self::tuples(1, len, inc)
    }

    /// A vector whose elements are `width` numbers each.
    pub fn tuples(width: usize, len: usize, inc: isize) -> Self {
        if inc == 1 {
            return Self::dense(width * len, 1, width * len);
        }
        let [first, step] = [vector_start(len, inc), inc].map(|i| i * width.cast_signed());
        Self { host: Storage::Strided { first, step }, ..Self::dense(width, len, width) }
    }

    /// With so many diagonals before the main one, and after it.
    pub fn band(length: usize, lines: usize, ld: usize, [before, after]: [usize; 2]) -> Self {
        // Each line is moved back by one more than the last, so that diagonals keep their place.
        let skewed = |ld: usize| Storage::Strided {
            first: before.cast_signed(),
            step: ld.cast_signed() - 1,
        };
        let width = before + after + 1;
        Self {
            length: length.cast_signed(),
            diagonals: [-before.cast_signed(), after.cast_signed()],
            host: skewed(ld),
            device: skewed(width),
            ..Self::dense(width, lines, ld)
        }
    }

    /// On the host it is packed if it has no `ld`. On the device it is part of a square.
    pub fn triangle(order: usize, half: Half, ld: Option<usize>) -> Self {
        let square = Self::dense(order, order, ld.unwrap_or(order));
        let [first, last] = square.diagonals;
        Self {
            diagonals: if half == Half::UpToDiagonal { [first, 0] } else { [0, last] },
            host: if ld.is_some() { square.host } else { Storage::Packed(half) },
            ..square
        }
    }

    /// Halves what travels of a triangle.
    pub fn packed_on_device(self) -> Self {
        let order = self.lines();
        let device_len = (order * (order + 1) / 2).max(1);
        Self { device: Storage::Packed(self.half()), device_len, ..self }
    }

    /// Pads the lines, if they are long enough for that to cost little.
    pub fn aligned_on_device(self) -> Self {
        if self.device_ld < 16 * LINE_ALIGNMENT {
            return self;
        }
        let ld = self.device_ld.next_multiple_of(LINE_ALIGNMENT);
        let Self { device, device_ld, device_len, .. } = Self::dense(ld, self.lines(), ld);
        Self { device, device_ld, device_len, ..self }
    }

    /// For a triangle, which may be a band.
    pub fn without_diagonal(self) -> Self {
        let [first, last] = self.diagonals;
        let diagonals = if self.half() == Half::UpToDiagonal { [first, -1] } else { [1, last] };
        Self { diagonals, ..self }
    }

    pub fn is_empty(self) -> bool {
        self.length == 0 || self.lines == 0
    }

    pub fn lines(self) -> usize {
        self.lines.cast_unsigned()
    }

    /// What is referenced of a line, if anything is.
    pub fn run(self, line: usize) -> Option<Run> {
        let ([first, last], line) = (self.diagonals, line.cast_signed());
        let (start, end) = ((line + first).max(0), (line + last + 1).min(self.length));
        (start < end).then(|| Run {
            host: self.place(self.host, start, line),
            device: self.place(self.device, start, line).cast_unsigned(),
            len: (end - start).cast_unsigned(),
        })
    }

    fn runs(self) -> impl Iterator<Item = Run> {
        (0..self.lines()).filter_map(move |line| self.run(line))
    }

    /// Whether the host has just what the device's buffer is to hold, and all of it is referenced.
    pub fn is_contiguous(self) -> bool {
        self.host == self.device && self.runs().map(|run| run.len).sum::<usize>() == self.device_len
    }

    fn half(self) -> Half {
        if self.diagonals[1] <= 0 { Half::UpToDiagonal } else { Half::FromDiagonal }
    }

    fn place(self, storage: Storage, i: isize, j: isize) -> isize {
        i.wrapping_add(match storage {
            // NumPy gives a stride of -8 bytes as an increment of 2⁶¹ - 1, and so relies on this.
            Storage::Strided { first, step } => first.wrapping_add(j.wrapping_mul(step)),
            Storage::Packed(Half::UpToDiagonal) => j * (j + 1) / 2,
            Storage::Packed(Half::FromDiagonal) => j * self.length - j * (j + 1) / 2,
        })
    }
}

/// Where element 0 of a vector lies. With a negative increment that is at the far end.
pub fn vector_start(len: usize, inc: isize) -> isize {
    inc.min(0) * (1 - len.cast_signed())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each referenced element's place on the host and on the device.
    fn places(footprint: Footprint) -> (Vec<isize>, Vec<usize>) {
        let elements = |run: Run| (run.host..).zip(run.device..).take(run.len);
        footprint.runs().flat_map(elements).unzip()
    }

    #[test]
    fn vectors_run_backwards_from_their_far_end_or_stand_still() {
        assert_eq!(places(Footprint::vector(3, 2)), (vec![0, 2, 4], vec![0, 1, 2]));
        assert_eq!(places(Footprint::vector(3, -2)).0, [4, 2, 0]);
        assert_eq!(places(Footprint::vector(3, 0)).0, [0, 0, 0]);
    }

    #[test]
    fn an_increment_wraps_around_as_addresses_do() {
        let runs = Footprint::vector(9, isize::MAX / 4).runs();
        assert!(runs.map(|run| run.host.wrapping_mul(8)).eq((0..9).map(|i| -8 * i)));
    }

    #[test]
    fn a_band_leaves_out_its_corners_and_padding() {
        let (host, device) = places(Footprint::band(3, 5, 10, [1, 1]));
        assert_eq!(host, [1, 2, 10, 11, 12, 20, 21, 30]);
        assert_eq!(device, [1, 2, 3, 4, 5, 6, 7, 9]);
        assert_eq!(places(Footprint::band(3, 3, 10, [0, 1]).without_diagonal()).0, [1, 11]);
        assert_eq!(places(Footprint::band(3, 3, 10, [0, 0]).without_diagonal()).0, []);
    }

    #[test]
    fn a_triangle_leaves_out_the_other_and_a_unit_diagonal() {
        let upper = Footprint::triangle(3, Half::UpToDiagonal, Some(10));
        assert_eq!(places(upper), (vec![0, 10, 11, 20, 21, 22], vec![0, 3, 4, 6, 7, 8]));
        let unit = upper.packed_on_device().without_diagonal();
        assert_eq!(places(unit), (vec![10, 20, 21], vec![1, 3, 4]));

        let lower = Footprint::triangle(3, Half::FromDiagonal, None);
        assert_eq!(places(lower), (vec![0, 1, 2, 3, 4, 5], vec![0, 1, 2, 4, 5, 8]));
        assert_eq!(places(lower.without_diagonal()).0, [1, 2, 4]);
    }

    #[test]
    fn only_what_has_no_gaps_travels_without_a_copy() {
        let packed = Footprint::triangle(3, Half::FromDiagonal, None).packed_on_device();
        for whole in [Footprint::vector(5, 1), Footprint::dense(3, 1, 9), packed] {
            assert!(whole.is_contiguous(), "{whole:?}");
        }
        for broken in [
            Footprint::vector(5, -1),
            Footprint::dense(3, 2, 4),
            Footprint::dense(0, 2, 1),
            Footprint::band(3, 3, 2, [1, 0]),
            Footprint::triangle(3, Half::FromDiagonal, Some(3)),
            packed.without_diagonal(),
        ] {
            assert!(!broken.is_contiguous(), "{broken:?}");
        }
    }

    #[test]
    fn the_largest_arguments_do_not_overflow() {
        let most = i32::MAX as usize;
        assert_eq!(Footprint::band(most, most, most, [most / 2; 2]).device_len, most * most);
        let first = Footprint::vector(most, i32::MIN as isize).runs().next().unwrap();
        assert_eq!(first.host, (most as isize - 1) << 31);
    }
}
