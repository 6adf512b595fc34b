// Vectors and matrices, as src/view describes them. A kernel declares MATRIX(a) among its
// parameters, and begins with `const Matrix a = MATRIX_OF(a)`.
//
// Where OUTPUT differs from INPUT, an output's view comes from OUTPUT_MATRIX_OF or
// OUTPUT_VECTOR_OF, and its elements are reached only through `output_address` or `output_at`.
//
// Needs: element.cl.
// Supplies: `Vector` and `Matrix`, their parameter macros, and access to their elements.

#define MEMORY(name) global aligned_unit *name##_memory
#define MEMORY_OF(name) ((global element *)name##_memory)

// Adds an offset that counts outputs.
INLINE global element *offset_output(global element *data, index offset) {
  return (global element *)((global output *)data + offset);
}

typedef struct {
  global element *data;
  index length, stride;
  bool conjugated;
} Vector;

#define VECTOR(name) MEMORY(name), const long4 name##_view
#define VECTOR_OF(name) vector_of(MEMORY_OF(name) + name##_view.s0, name##_view)
#define OUTPUT_VECTOR_OF(name) \
  vector_of(offset_output(MEMORY_OF(name), name##_view.s0), name##_view)

INLINE Vector vector_of(global element *data, long4 view) {
  const Vector x = {data, view.s1, view.s2, view.s3 != 0};
  return x;
}

INLINE value vector_at(Vector x, index i) {
  const value stored = load(x.data + i * x.stride);
  return x.conjugated ? conjugate(stored) : stored;
}

INLINE global output *output_at(Vector y, index i) {
  return (global output *)y.data + i * y.stride;
}

INLINE void vector_set(Vector y, index i, output_value to) { store(output_at(y, i), to); }

enum Trait {
  CONJUGATED = 1,
  UNIT_DIAGONAL = 2,
  MIRRORED = 4,
  HERMITIAN = 8,
  PACKED = 16,
  PACKED_BY_ROWS = 32,
  PACKED_SHRINKING = 64,
};

typedef struct UNPADDED {
  global element *data;
  index rows, cols, row_stride, col_stride;
  index kl, ku;  // The stored subdiagonals and superdiagonals, as in band storage.
  int traits;
} Matrix;

#define MATRIX(name) MEMORY(name), const long8 name##_view
#define MATRIX_OF(name) matrix_of(MEMORY_OF(name) + name##_view.s0, name##_view)
#define OUTPUT_MATRIX_OF(name) \
  matrix_of(offset_output(MEMORY_OF(name), name##_view.s0), name##_view)

INLINE Matrix matrix_of(global element *data, long8 view) {
  const Matrix a = {data, view.s1, view.s2, view.s3, view.s4, view.s5, view.s6, (int)view.s7};
  return a;
}

INLINE bool is_stored(Matrix a, index i, index j) { return i - j <= a.kl && j - i <= a.ku; }

// The store predicate: whether (i, j) is in bounds and in the output's stored triangle or band.
INLINE bool is_wanted(Matrix c, index i, index j) {
  return i < c.rows && j < c.cols && is_stored(c, i, j);
}

// The address of a stored element, unless the matrix is packed.
INLINE global element *strided_address(Matrix a, index i, index j) {
  return a.data + i * a.row_stride + j * a.col_stride;
}

INLINE global output *output_address(Matrix c, index i, index j) {
  return (global output *)c.data + i * c.row_stride + j * c.col_stride;
}

// The address of a stored element, in any storage.
INLINE global element *address(Matrix a, index i, index j) {
  if (!(a.traits & PACKED)) return strided_address(a, i, j);
  const index line = a.traits & PACKED_BY_ROWS ? i : j;
  const index triangle = line * (line + 1) / 2;
  return a.data + (i * a.row_stride + j * a.col_stride +
                   (a.traits & PACKED_SHRINKING ? -triangle : triangle));
}

// Applies the view's conjugation to an element that was loaded by its address.
INLINE value as_seen_in(Matrix a, value stored) {
  return a.traits & CONJUGATED ? conjugate(stored) : stored;
}

// Any element, stored or implied. Reads nothing that BLAS leaves unreferenced.
INLINE value matrix_at(Matrix a, index i, index j) {
  const bool mirrored = (a.traits & MIRRORED) && !is_stored(a, i, j);
  const index row = mirrored ? j : i, col = mirrored ? i : j;
  if (!is_stored(a, row, col)) return ZERO;
  if (i == j && (a.traits & UNIT_DIAGONAL)) return ONE;
  const value stored = load(address(a, row, col));
  if (i == j && (a.traits & HERMITIAN)) return from_real(real_part(stored));
  const bool conjugated = (a.traits & CONJUGATED) != 0;
  return conjugated != (mirrored && (a.traits & HERMITIAN)) ? conjugate(stored) : stored;
}

// Whether a block is as good as dense: it is stored whole, and misses any unit or real diagonal.
INLINE bool is_plain_block(Matrix a, index row, index rows, index col, index cols) {
  const bool meets_diagonal = row < col + cols && col < row + rows;
  return is_stored(a, row + rows - 1, col) && is_stored(a, row, col + cols - 1) &&
         !(meets_diagonal && (a.traits & (UNIT_DIAGONAL | HERMITIAN)));
}

// A view whose stored triangle is the one that a symmetric or Hermitian matrix only implies.
INLINE Matrix mirror_image(Matrix a) {
  const int traits = a.traits & HERMITIAN ? a.traits ^ CONJUGATED : a.traits;
  const Matrix image = {a.data, a.rows, a.cols, a.col_stride, a.row_stride, a.ku, a.kl, traits};
  return image;
}
