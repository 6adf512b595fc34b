// A CPU's own prefetcher stops at the end of each page.
//
// Needs: nothing.
// Supplies: `prefetch_ahead`, which does nothing on a GPU.

// It never faults, wherever it points.
INLINE void prefetch_ahead(global const element *from, index bytes) {
#if GROUP_SIZE == 1 && (defined(__x86_64__) || defined(__aarch64__))
  __builtin_prefetch((const char *)((size_t)from + bytes));
#endif
}
