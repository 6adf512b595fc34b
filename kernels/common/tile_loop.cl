// Loops in which a work-group shares out the elements of a tile.

// Unrolling lets the waits of a GPU's loads overlap. On a CPU it would only slow the compiler.
#if GROUP_SIZE >= 128
#define UNROLL_IN_LARGE_GROUPS UNROLL
#else
#define UNROLL_IN_LARGE_GROUPS
#endif

// This work-item's positions below `count`, which is a constant power of two.
#define FOR_EACH_OWN(position, count)                                                            \
  UNROLL_IN_LARGE_GROUPS                                                                         \
  for (uint turn = 0, position = ITEM; turn < DIVIDE_UP(count, GROUP_SIZE);                      \
       turn++, position += GROUP_SIZE)                                                           \
    if ((count) >= GROUP_SIZE || position < (count))
