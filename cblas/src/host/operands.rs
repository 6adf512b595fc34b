//! From an operand's arguments to its region, with Netlib's checks of `inc` and `ld`.

use std::ffi::c_int;

use clblast::{Diagonal, Layout, Transpose, Triangle};
use num_complex::Complex;

use super::footprint::{Footprint, Half, vector_start};
use super::{Pointer, Region};
use crate::failure::{Failure, Result};

#[derive(Clone, Copy)]
pub struct Vector<T> {
    start: Pointer<T>,
    pub inc: isize,
    /// That of `inc` among the arguments.
    position: c_int,
}

#[derive(Clone, Copy)]
pub struct Matrix<T> {
    start: Pointer<T>,
    /// With its position among the arguments. A packed triangle has none.
    ld: Option<(isize, c_int)>,
}

impl<T: Copy> Vector<T> {
    pub fn new(start: Pointer<T>, inc: isize, position: c_int) -> Self {
        Self { start, inc, position }
    }

    /// For level 1, where an increment of 0 repeats one element.
    pub fn elements(self, len: usize) -> Region<T> {
        Region { start: self.start, footprint: Footprint::vector(len, self.inc) }
    }

    /// For the other levels, where it is illegal.
    pub fn checked(self, len: usize) -> Result<Region<T>> {
        match self.inc {
            0 => Err(Failure::IllegalArgument { position: self.position }),
            _ => Ok(self.elements(len)),
        }
    }

    pub fn each(self, len: usize) -> impl Iterator<Item = Pointer<T>> {
        let first = self.start.offset(vector_start(len, self.inc));
        (0..len.cast_signed()).map(move |index| first.offset(index.wrapping_mul(self.inc)))
    }
}

impl<T: Copy> Vector<Complex<T>> {
    /// The real parts, and the imaginary ones.
    pub fn parts(self) -> [Vector<T>; 2] {
        let (real, inc, position) = (self.start.real_part(), 2 * self.inc, self.position);
        [real, real.offset(1)].map(|start| Vector { start, inc, position })
    }

    /// Both parts of every element.
    pub fn reals(self, len: usize) -> Region<T> {
        Region { start: self.start.real_part(), footprint: Footprint::tuples(2, len, self.inc) }
    }
}

impl<T: Copy> Matrix<T> {
    pub fn new(start: Pointer<T>, ld: isize, position: c_int) -> Self {
        Self { start, ld: Some((ld, position)) }
    }

    pub fn packed(start: Pointer<T>) -> Self {
        Self { start, ld: None }
    }

    /// The part that starts at this row and column.
    pub fn starting_at(self, layout: Layout, corner: [usize; 2]) -> Self {
        let [along, line] = swapped_if(layout == Layout::RowMajor, corner).map(usize::cast_signed);
        Self { start: self.start.offset(along + line * self.raw().1), ..self }
    }

    /// The address and the leading dimension.
    pub fn raw(self) -> (*mut T, isize) {
        (self.start.address(), self.ld.expect("only triangles are packed").0)
    }

    /// Whether two matrices share a byte. The lines of two blocks of one matrix alternate, and do
    /// not.
    pub fn overlaps(
        self,
        shape: [usize; 2],
        other: Self,
        other_shape: [usize; 2],
        layout: Layout,
    ) -> bool {
        let in_bytes = |matrix: Self, shape| {
            let [length, lines] = swapped_if(layout == Layout::RowMajor, shape);
            let (start, ld) = matrix.raw();
            (start.addr(), length * size_of::<T>(), ld.cast_unsigned() * size_of::<T>(), lines)
        };
        let (start, length, ld, lines) = in_bytes(self, shape);
        let (other_start, other_length, other_ld, other_lines) = in_bytes(other, other_shape);
        let meets_the_other = |line_start: usize| {
            // The first of the other's lines that ends after this one starts.
            let past_first = line_start.checked_sub(other_start + other_length);
            let line = past_first.map_or(0, |bytes| bytes / other_ld + 1);
            line < other_lines && other_start + line * other_ld < line_start + length
        };
        length.min(other_length) > 0
            && (0..lines).map(|line| start + line * ld).any(meets_the_other)
    }

    pub fn dense(self, layout: Layout, shape: [usize; 2]) -> Result<Region<T>> {
        let [length, lines] = swapped_if(layout == Layout::RowMajor, shape);
        Ok(self.region(Footprint::dense(length, lines, self.ld(length)?)))
    }

    /// The matrix A for which op(A) has this shape.
    pub fn before(self, op: Transpose, layout: Layout, shape: [usize; 2]) -> Result<Region<T>> {
        self.dense(layout, swapped_if(op != Transpose::No, shape))
    }

    pub fn band(
        self,
        layout: Layout,
        shape: [usize; 2],
        kl: usize,
        ku: usize,
    ) -> Result<Region<T>> {
        let [length, lines] = swapped_if(layout == Layout::RowMajor, shape);
        let diagonals = swapped_if(layout == Layout::RowMajor, [ku, kl]);
        Ok(self.region(Footprint::band(length, lines, self.ld(kl + ku + 1)?, diagonals)))
    }

    /// One triangle of a band with `k` diagonals on either side of the main one.
    pub fn half_band(
        self,
        layout: Layout,
        triangle: Triangle,
        n: usize,
        k: usize,
    ) -> Result<Region<T>> {
        let [kl, ku] = swapped_if(triangle == Triangle::Lower, [0, k]);
        self.band(layout, [n, n], kl, ku)
    }

    pub fn triangle(self, layout: Layout, triangle: Triangle, n: usize) -> Result<Region<T>> {
        let ends_at_diagonal = (triangle == Triangle::Upper) == (layout == Layout::ColMajor);
        let half = if ends_at_diagonal { Half::UpToDiagonal } else { Half::FromDiagonal };
        let ld = self.ld.map(|_| self.ld(n)).transpose()?;
        Ok(self.region(Footprint::triangle(n, half, ld)))
    }

    fn ld(self, needed: usize) -> Result<usize> {
        let (ld, position) = self.ld.expect("only triangles are packed");
        let legal = usize::try_from(ld).ok().filter(|&ld| ld >= needed.max(1));
        legal.ok_or(Failure::IllegalArgument { position })
    }

    fn region(self, footprint: Footprint) -> Region<T> {
        Region { start: self.start, footprint }
    }
}

impl<T> Region<T> {
    /// For a triangle: level 2 has the device work on packed ones, however the host keeps them.
    pub fn packed_on_device(self) -> Self {
        Self { footprint: self.footprint.packed_on_device(), ..self }
    }

    /// For a matrix that is neither a band nor packed.
    pub fn aligned_on_device(self) -> Self {
        Self { footprint: self.footprint.aligned_on_device(), ..self }
    }

    /// The first so many rows and columns of a square matrix, whose places on the device stay.
    pub fn leading(self, order: usize) -> Self {
        Self { footprint: self.footprint.leading(order), ..self }
    }

    /// For a triangular matrix.
    pub fn with_diagonal(self, diagonal: Diagonal) -> Self {
        match diagonal {
            Diagonal::NonUnit => self,
            Diagonal::Unit => Self { footprint: self.footprint.without_diagonal(), ..self },
        }
    }
}

pub fn swapped_if<T>(is_swapped: bool, [first, second]: [T; 2]) -> [T; 2] {
    if is_swapped { [second, first] } else { [first, second] }
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use super::*;

    #[test]
    fn matrices_overlap_just_if_they_share_an_element() {
        let mut memory = [0f32; 64];
        // SAFETY: nothing is read or written.
        let memory = unsafe { Pointer::new(memory.as_mut_ptr()) };
        let forms = [(2, [2, 3]), (5, [2, 3]), (5, [3, 1]), (7, [1, 4]), (3, [0, 2])];
        let all = || (0..16).flat_map(|start| forms.map(|(ld, shape)| (start, ld, shape)));
        let elements = |(start, ld, [rows, cols]): (isize, isize, [usize; 2])| {
            (0..cols as isize).flat_map(move |j| (start + j * ld..).take(rows))
        };
        let matrix = |(start, ld, _)| Matrix::new(memory.offset(start), ld, 0);
        for (x, y) in all().flat_map(|x| all().map(move |y| (x, y))) {
            let share = elements(x).any(|place| elements(y).any(|other| other == place));
            assert_eq!(
                matrix(x).overlaps(x.2, matrix(y), y.2, Layout::ColMajor),
                share,
                "{x:?} {y:?}"
            );
        }
    }
}
