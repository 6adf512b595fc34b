// How a GPU reads a dense matrix. A team of work-items reads `team * CHUNK` consecutive elements
// of a line at a time: a chunk each where that is aligned, and else every `team`th element.

// A work-item loads IN_FLIGHT chunks before it uses the first. Without a fence between the two,
// NVIDIA's compiler saves registers by moving each load down to its use, where it waits alone.
INLINE void end_of_loads(void) { mem_fence(CLK_LOCAL_MEM_FENCE); }

typedef union {
  uint4 bits;
  element parts[CHUNK];
} Chunk;

// Where in its team's elements a part of this work-item's chunk is.
INLINE int place_of(int part, int team, bool by_chunks) {
  const int member = ITEM & (team - 1);
  return by_chunks ? member * CHUNK + part : part * team + member;
}

// Whether lines of `length` elements, `step` apart, are made of whole and aligned chunks.
INLINE bool are_chunks(global const element *first, index length, index step) {
  return is_aligned(first) && ((length | step) & (CHUNK - 1)) == 0;
}
