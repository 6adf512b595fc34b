// Brings an operand's next TILE_K depths into local memory, where they lie depth by depth. It goes
// in two steps, so that the multiplying can hide the wait: `fetch` into registers, later `stash`.

// RUN neighbouring values, which are moved as one vector.
typedef JOIN(REAL, RUN_REALS) packet;
typedef union {
  packet whole;
  value at[RUN];
} Run;

// The padding spreads the depths over the banks of local memory.
#define PITCH(rows) ((rows) + RUN)

INLINE packet load_packet(global const element *from) {
#if IS_HALF
  return JOIN(vloada_half, RUN)(0, (global const half *)from);
#else
  return *(global const packet *)from;
#endif
}

// All constants. The operand is contiguous along its lines, which are rows or depths.
typedef struct {
  int rows;
  bool lines_are_rows;
  int width;  // RUN if the operand is aligned for vector loads, else 1.
} Feed;

typedef struct {
  int line, along;
} Spot;

INLINE int line_count(Feed f) { return f.lines_are_rows ? f.rows : TILE_K; }
INLINE int line_length(Feed f) { return f.lines_are_rows ? TILE_K : f.rows; }

// The work-items side by side on a line. Few go along the depth, as their stores would collide.
INLINE int lanes(Feed f) {
  const int wanted = f.lines_are_rows ? K_SPAN / f.width : 32;
  return SMALLER(SMALLER(wanted, GROUP_SIZE), line_length(f) / f.width);
}

INLINE int turns_per_line(Feed f) { return line_length(f) / f.width / lanes(f); }

INLINE int turns(Feed f) {
  return turns_per_line(f) * DIVIDE_UP(line_count(f), GROUP_SIZE / lanes(f));
}

// Enough registers for `turns` loads of any feed.
#define FETCHED(rows) (DIVIDE_UP((rows) * TILE_K, GROUP_SIZE * RUN) * RUN * FETCH_SLACK)

// What a work-item moves in a turn is its own spot plus the turn's.
INLINE Spot own_spot(Feed f) {
  const Spot spot = {(uint)ITEM / lanes(f), (uint)ITEM % lanes(f) * f.width};
  return spot;
}

INLINE Spot turn_spot(Feed f, int turn) {
  const Spot spot = {turn / turns_per_line(f) * (GROUP_SIZE / lanes(f)),
                     turn % turns_per_line(f) * lanes(f) * f.width};
  return spot;
}

INLINE bool is_in_tile(Feed f, Spot own, Spot turn) {
  return line_count(f) % (GROUP_SIZE / lanes(f)) == 0 || own.line + turn.line < line_count(f);
}

// Loads from a tile whose first element is `corner`. If `clipped`, what is beyond `limit` is 0.
INLINE void load_turns(value *fetched, Feed f, global const element *corner, index line_step,
                       bool clipped, Spot limit) {
  const Spot own = own_spot(f);
  global const element *own_first = corner + own.line * line_step + own.along;
  UNROLL for (int t = 0; t < turns(f); t++) {
    const Spot turn = turn_spot(f, t);
    global const element *from = own_first + turn.line * line_step + turn.along;
    const bool exists = clipped ? turn.line < limit.line - own.line && turn.along < limit.along - own.along
                                : is_in_tile(f, own, turn);
    if (f.width == 1) {
      fetched[t] = exists ? load(from) : ZERO;
    } else {
      const Run run = {exists ? load_packet(from) : (packet)0};
      UNROLL for (int r = 0; r < RUN; r++) fetched[t * RUN + r] = run.at[r];
    }
  }
}

INLINE void fetch_plain(value *fetched, Feed f, Matrix x, index row, Range depths) {
  const int rows = min(x.rows - row, (index)f.rows);
  const int depth = min(depths.end - depths.first, (index)TILE_K);
  const index line_step = f.lines_are_rows ? x.row_step : x.col_step;
  global const element *corner = f.lines_are_rows ? x.data + row * line_step + depths.first
                                                  : x.data + depths.first * line_step + row;
  const Spot limit = {f.lines_are_rows ? rows : depth, f.lines_are_rows ? depth : rows};
  if (FAST_PATH && rows == f.rows && depth == TILE_K) {
    load_turns(fetched, f, corner, line_step, false, limit);
  } else {
    load_turns(fetched, f, corner, line_step, true, limit);
  }
}

INLINE void stash_plain(local value *tile, Feed f, const value *fetched, bool conjugated) {
  const Spot own = own_spot(f);
  UNROLL for (int t = 0; t < turns(f); t++) {
    const Spot turn = turn_spot(f, t);
    if (!is_in_tile(f, own, turn)) continue;
    const int line = own.line + turn.line, along = own.along + turn.along;
    Run run;
    UNROLL for (int r = 0; r < f.width; r++) {
      run.at[r] = conjugated ? conjugate(fetched[t * f.width + r]) : fetched[t * f.width + r];
    }
    if (f.lines_are_rows) {
      UNROLL for (int r = 0; r < f.width; r++) tile[(along + r) * PITCH(f.rows) + line] = run.at[r];
    } else if (f.width == 1) {
      tile[line * PITCH(f.rows) + along] = run.at[0];
    } else {
      *(local packet *)(tile + line * PITCH(f.rows) + along) = run.whole;
    }
  }
}

// A tile of a symmetric or triangular operand is stored as it is, or across the diagonal, or has
// to be put together element by element. A tile of a dense one is always plain.
INLINE bool is_plain_tile(Feed f, Matrix x, index row, Range depths) {
  return is_plain_block(x, row, f.rows, depths.first, TILE_K);
}

INLINE bool is_mirrored_tile(Feed f, Matrix x, index row, Range depths) {
  return (x.traits & MIRRORED) && is_plain_block(x, depths.first, TILE_K, row, f.rows);
}

INLINE Feed turned(Feed f) {
  f.lines_are_rows = !f.lines_are_rows;
  return f;
}

// Starts to load the tile at `row` and the first TILE_K of `depths`.
INLINE void fetch(value *fetched, Feed f, Matrix x, index row, Range depths) {
  if (is_plain_tile(f, x, row, depths)) {
    fetch_plain(fetched, f, x, row, depths);
  } else if (is_mirrored_tile(f, x, row, depths)) {
    fetch_plain(fetched, turned(f), mirror_image(x), row, depths);
  }
}

INLINE void stash(local value *tile, const value *fetched, Feed f, Matrix x, index row, Range depths) {
  if (is_plain_tile(f, x, row, depths)) {
    stash_plain(tile, f, fetched, x.traits & CONJUGATED);
  } else if (is_mirrored_tile(f, x, row, depths)) {
    stash_plain(tile, turned(f), fetched, mirror_image(x).traits & CONJUGATED);
  } else {
    DO_NOT_UNROLL for (int position = ITEM; position < f.rows * TILE_K; position += GROUP_SIZE) {
      const int i = position % f.rows, k = position / f.rows;
      const bool exists = row + i < x.rows && depths.first + k < depths.end;
      tile[k * PITCH(f.rows) + i] = exists ? matrix_at(x, row + i, depths.first + k) : ZERO;
    }
  }
}
