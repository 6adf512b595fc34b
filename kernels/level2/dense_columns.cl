// A GPU's product with a dense matrix whose columns are contiguous. Each team spans the block's
// rows, and is one lane: it takes every `lanes`th column.

#define PRODUCT level2_dense_columns
#define SUMS (GROUP_SIZE * CHUNK)

INLINE void sum_columns(Matrix a, Vector x, Range rows, Range cols, int lanes,
                        local value *sums, bool by_chunks) {
  const int team = GROUP_SIZE / lanes, lane = ITEM / team, height = length_of(rows);
  value own[CHUNK];
  UNROLL for (int part = 0; part < CHUNK; part++) own[part] = ZERO;

  DO_NOT_UNROLL for (index left = cols.first + lane; left < cols.end; left += IN_FLIGHT * lanes) {
    const int width = min(cols.end - left, (index)IN_FLIGHT * lanes);
    global const element *corner = a.data + rows.first + left * a.col_step;
    Chunk chunks[IN_FLIGHT];
    value factors[IN_FLIGHT];
    UNROLL for (int turn = 0; turn < IN_FLIGHT; turn++) {
      const bool is_inside = turn * lanes < width;
      const int col = is_inside ? turn * lanes : 0, end = is_inside ? height : 0;
      chunks[turn] = load_chunk(corner + col * a.col_step, 1, 0, end, team, by_chunks);
      factors[turn] = load(x.data + (left + col) * x.step);
    }
    // conj(A) x is conj(A conj(x)), which has far fewer signs to change.
    UNROLL for (int turn = 0; turn < IN_FLIGHT; turn++) {
      const value factor = as_seen_in(a, turn * lanes < width ? factors[turn] : ZERO);
      UNROLL for (int part = 0; part < CHUNK; part++) {
        own[part] = multiply_add(widen(chunks[turn].parts[part]), factor, own[part]);
      }
    }
  }

  UNROLL for (int part = 0; part < CHUNK; part++) {
    sums[lane * team * CHUNK + place_of(part, team, by_chunks)] = as_seen_in(a, own[part]);
  }
}

INLINE void sum_block(Matrix a, Vector x, Range rows, Range cols, int lanes,
                      local value *sums) {
  if (are_chunks(a.data + rows.first, length_of(rows), a.col_step)) {
    sum_columns(a, x, rows, cols, lanes, sums, true);
  } else {
    sum_columns(a, x, rows, cols, lanes, sums, false);
  }
}
