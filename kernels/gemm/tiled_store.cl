// Takes a work-item's sums from its registers to C, or to the partial sums of a slice.

INLINE Run run_of(const value *column, int i) {
  Run run;
  UNROLL for (int r = 0; r < RUN; r++) run.at[r] = column[i + r];
  return run;
}

INLINE void store_partials(value sums[ITEM_N][ITEM_M], global value *tile) {
  global value *seat = tile + own_seat().y * TILE_M + own_seat().x;
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    UNROLL for (int i = 0; i < ITEM_M; i += RUN) {
      *(global packet *)(seat + across_to(j) * TILE_M + down_to(i)) = run_of(sums[j], i).whole;
    }
  }
}

INLINE bool takes_whole_runs(Matrix c, Tile tile) {
  const size_t alignment = (size_t)c.data | c.col_step * sizeof(result);
  return alignment % (RUN * sizeof(result)) == 0 &&
         tile.row + TILE_M <= c.rows && tile.col + TILE_N <= c.cols &&
         is_plain_block(c, tile.row, TILE_M, tile.col, TILE_N);
}

INLINE void store_whole_runs(value sums[ITEM_N][ITEM_M], Product p, Tile tile) {
  global result *seat =
      results_of(p.c) + tile.row + own_seat().x + (tile.col + own_seat().y) * p.c.col_step;
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    global result *column = seat + across_to(j) * p.c.col_step;
    // A column's loads come before its first store, so that their waits overlap.
    Run runs[ITEM_M / RUN];
    UNROLL for (int i = 0; i < ITEM_M; i += RUN) {
      runs[i / RUN].whole = is_zero(p.beta) ? (packet)0 : get_results(column + down_to(i));
    }
    UNROLL for (int i = 0; i < ITEM_M; i += RUN) {
      Run run = runs[i / RUN];
      UNROLL for (int r = 0; r < RUN; r++) {
        run.at[r] = scale(p.alpha, sums[j][i + r]) + scale(p.beta, run.at[r]);
      }
      put_results(column + down_to(i), run);
    }
  }
}

// For edges, diagonals and a C that is not aligned.
INLINE void store_elements(value sums[ITEM_N][ITEM_M], Product p, Tile tile) {
  // A copy in memory lets the loop stay rolled, which keeps the compile short.
  value columns[ITEM_N][ITEM_M];
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    UNROLL for (int i = 0; i < ITEM_M; i++) columns[j][i] = sums[j][i];
  }
  const index row = tile.row + own_seat().x;
  DO_NOT_UNROLL for (int j = 0; j < ITEM_N; j++) {
    const index col = tile.col + own_seat().y + across_to(j);
    if (col >= p.c.cols) break;
    const int first = clamp(col - p.c.above - row, 0L, (index)TILE_M);
    const int end = clamp(min(p.c.rows, col + p.c.below + 1) - row, 0L, (index)TILE_M);
    value old[ITEM_M];
    UNROLL for (int i = 0; i < ITEM_M; i++) {
      const bool wanted = first <= down_to(i) && down_to(i) < end;
      old[i] = wanted ? old_result(p, row + down_to(i), col) : ZERO;
    }
    UNROLL for (int i = 0; i < ITEM_M; i++) {
      const bool wanted = first <= down_to(i) && down_to(i) < end;
      if (wanted) store_result(p, row + down_to(i), col, columns[j][i], old[i]);
    }
  }
}
