// GEMV on a CPU, for a matrix of any storage. One work-item streams through the stored part of the
// block in memory order: by an AXPY for each column, or by a dot product for each row. Both use
// 512-bit vectors and a scalar remainder loop.
//
// Needs: level1/load_store.cl, storage.cl, MAX_BLOCK_ROWS and LONGEST_SUM.
// Supplies: the main loop that product.cl needs.

#define PRODUCT level2_cpu
#define MAX_PARTIAL_SUMS MAX_BLOCK_ROWS

// The columns or rows that it reads at once. They share their accesses to the sums or to x, and a
// core needs several streams to keep enough cache misses in flight.
#define STREAMS 4

INLINE Vector contiguous_from(Matrix a, index i, index j) {
  const Vector x = {address(a, i, j), 0, 1, (a.traits & CONJUGATED) != 0};
  return x;
}

INLINE vec512 vec512_at(Vector x, index first) {
  return load_values(x, tile_at(first, first + VEC512_LEN, 1, x.stride == 1));
}

// Adds `count` columns from `j` on, which all store the same rows.
INLINE void add_columns(Matrix a, Vector x, Range rows, index j, int count, local value *sums) {
  const Range stored = stored_rows(a, j, rows);
  Vector columns[STREAMS];
  value factors[STREAMS];
  UNROLL for (int n = 0; n < count; n++) {
    columns[n] = contiguous_from(a, stored.first, j + n);
    factors[n] = vector_at(x, j + n);
  }
  local value *to = sums + (stored.first - rows.first);
  index done = 0;
  for (; done + VEC512_LEN <= length_of(stored); done += VEC512_LEN) {
    vec512 sum = *(local unaligned_vec512 *)(to + done);
    UNROLL for (int n = 0; n < count; n++) {
      sum += vec_scale(factors[n], vec512_at(columns[n], done));
    }
    *(local unaligned_vec512 *)(to + done) = sum;
  }
  DO_NOT_UNROLL for (; done < length_of(stored); done++) {
    UNROLL for (int n = 0; n < count; n++) {
      to[done] += scale(factors[n], vector_at(columns[n], done));
    }
  }
}

// Adds the dot products of `count` rows from `i` on, which all store the same columns.
INLINE void add_rows(Matrix a, Vector x, index i, Range cols, int count, local value *sums) {
  const Range stored = stored_cols(a, i, cols);
  Vector rows[STREAMS];
  vec512 products[STREAMS];
  UNROLL for (int n = 0; n < count; n++) {
    rows[n] = contiguous_from(a, i + n, stored.first);
    products[n] = 0;
  }
  index done = 0;
  for (; done + VEC512_LEN <= length_of(stored); done += VEC512_LEN) {
    const vec512 factors = vec512_at(x, stored.first + done);
    UNROLL for (int n = 0; n < count; n++) {
      products[n] += vec_multiply(vec512_at(rows[n], done), factors);
    }
  }
  value totals[STREAMS];
  UNROLL for (int n = 0; n < count; n++) totals[n] = sum_of_values(products[n]);
  DO_NOT_UNROLL for (; done < length_of(stored); done++) {
    const value factor = vector_at(x, stored.first + done);
    UNROLL for (int n = 0; n < count; n++) {
      totals[n] = multiply_add(vector_at(rows[n], done), factor, totals[n]);
    }
  }
  UNROLL for (int n = 0; n < count; n++) sums[n] += totals[n];
}

INLINE bool are_equal(Range x, Range y) { return x.first == y.first && x.end == y.end; }

OUT_OF_LINE void add_by_columns(Matrix a, Vector x, Range rows, Range cols, local value *sums) {
  const index end = stored_cols(a, rows.end - 1, cols).end;
  for (index j = stored_cols(a, rows.first, cols).first; j < end;) {
    const index last = j + STREAMS - 1;
    if (last < end && are_equal(stored_rows(a, j, rows), stored_rows(a, last, rows))) {
      add_columns(a, x, rows, j, STREAMS, sums);
      j += STREAMS;
    } else {
      add_columns(a, x, rows, j++, 1, sums);
    }
  }
}

OUT_OF_LINE void add_by_rows(Matrix a, Vector x, Range rows, Range cols, local value *sums) {
  for (index i = rows.first; i < rows.end;) {
    local value *to = sums + (i - rows.first);
    const index last = i + STREAMS - 1;
    // The addresses of a strided x would crowd the streams out of the registers.
    if (x.stride == 1 && last < rows.end &&
        are_equal(stored_cols(a, i, cols), stored_cols(a, last, cols))) {
      x.stride = 1;  // Now the compiler knows.
      add_rows(a, x, i, cols, STREAMS, to);
      i += STREAMS;
    } else {
      add_rows(a, x, i++, cols, 1, to);
    }
  }
}

INLINE void sum_chunk(Matrix a, Vector x, Range rows, Range cols, local value *sums) {
  const int height = length_of(rows);
  DO_NOT_UNROLL for (int row = 0; row < height; row++) {
    sums[row] = diagonal_term(a, x, rows.first + row, cols);
  }
  DO_NOT_UNROLL for (int number = 0; number < stored_part_count(a); number++) {
    const Matrix part = stored_part(a, number);
    if (is_column_major(part)) {
      add_by_columns(part, x, rows, cols, sums);
    } else {
      add_by_rows(part, x, rows, cols, sums);
    }
  }
}

// For accuracy, long rows are summed in chunks of LONGEST_SUM columns. The planner then leaves half
// of `sums` free, for the chunks after the first.
INLINE void sum_block(Matrix a, Vector x, Range rows, Range cols, int threads_per_row,
                      local value *sums) {
  const int height = length_of(rows);
  const bool has_long_rows = a.kl + a.ku >= LONGEST_SUM && 2 * height <= MAX_BLOCK_ROWS;
  const index chunk_cols = has_long_rows ? LONGEST_SUM : length_of(cols);
  DO_NOT_UNROLL for (index chunk = 0; chunk * chunk_cols < length_of(cols); chunk++) {
    sum_chunk(a, x, rows, subrange(cols, chunk_cols, chunk), chunk == 0 ? sums : sums + height);
    for (int row = 0; chunk > 0 && row < height; row++) sums[row] += sums[height + row];
  }
}
