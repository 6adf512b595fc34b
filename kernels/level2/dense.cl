// How a GPU reads a dense matrix. A team of work-items reads `team * CHUNK` consecutive elements
// of a line at a time: a chunk each where that is aligned, and else every `team`th element.

// The chunks that a work-item loads before it uses the first. Unaligned halves would need too
// many registers for more.
#define IN_FLIGHT (IS_HALF ? 4 : 8)

typedef union {
  uint4 bits;
  element parts[CHUNK];
} Chunk;

// Where in its team's elements a part of this work-item's chunk is.
INLINE int place_of(int part, int team, bool by_chunks) {
  const int member = ITEM & (team - 1);
  return by_chunks ? member * CHUNK + part : part * team + member;
}

// This work-item's chunk of the elements from `start` on, with zeros from `end` on. For those it
// reads element 0 and drops it: a branch would keep the compiler from issuing loads together.
INLINE Chunk load_chunk(global const element *line, index step, int start, int end, int team,
                        bool by_chunks) {
  Chunk chunk;
  if (by_chunks) {
    const int place = start + place_of(0, team, true);
    chunk.bits = *(global const uint4 *)(line + (place < end ? place : 0));
    chunk.bits &= place < end ? UINT_MAX : 0;
  } else {
    UNROLL for (int part = 0; part < CHUNK; part++) {
      const int place = start + place_of(part, team, false);
      const element loaded = line[(place < end ? place : 0) * step], nothing = 0;
      chunk.parts[part] = place < end ? loaded : nothing;
    }
  }
  return chunk;
}

// Whether lines of `length` elements, `step` apart, are made of whole and aligned chunks.
INLINE bool are_chunks(global const element *first, index length, index step) {
  return is_aligned(first) && ((length | step) & (CHUNK - 1)) == 0;
}
