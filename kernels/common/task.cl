// How a launch maps to work-groups. A launch is a number of tasks, each for one work-group of
// GROUP_SIZE work-items. There is a work-group for each task, unless GROUPS fixes their number:
// then they are persistent, and take the tasks in a grid-stride loop.
//
// Every kernel begins with task.cl, value.cl, pocl.cl, element.cl and view.cl, in this order. So
// no other file lists these or their options among its needs.
//
// Needs: GROUP_SIZE, and optionally GROUPS and MESA.
// Supplies: KERNEL, FOR_EACH_TASK and FOR_EACH_ADJACENT_TASK, ITEM, SCRATCH, `index`, `Range`, and
// small macros.

// Wide enough for any element of any buffer.
typedef long index;

// The half-open interval [first, end).
typedef struct {
  index first, end;
} Range;

// Mesa keeps a struct in memory, and not in registers, if it has padding, if its initialiser is all
// zeros, or if Clang inlines a function that takes it. Mesa 22 then also loses a pointer in
// the triangular solves. Only those and `gemm_registers` are built with MESA.
#ifdef MESA
#define INLINE static inline
#define UNPADDED __attribute__((packed))
#else
#define INLINE static inline __attribute__((always_inline))
#define UNPADDED
#endif

// For a CPU's inner loops. Inlined, they are copied for each case of the loops around them, and the
// first call waits for the compiler.
#define OUT_OF_LINE static __attribute__((noinline))

#define UNROLL _Pragma("unroll")
#define DO_NOT_UNROLL _Pragma("unroll 1")

// A kernel's first parameter is always `const index tasks`.
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

// The loop is uniform across a work-group, so its body may hold barriers.
#ifdef GROUPS
#define FOR_EACH_TASK(task) for (index task = get_group_id(0); task < tasks; task += GROUPS)
#else
// A loop that is known to run once costs no registers.
#define FOR_EACH_TASK(task) for (index task = get_group_id(0), once = 1; once; once = 0)
#endif

// For tasks of equal work whose data lie side by side. A CPU's core takes consecutive ones, or it
// would share cache lines and prefetches with the others.
#if GROUP_SIZE == 1 && defined(GROUPS)
#define FOR_EACH_ADJACENT_TASK(task)                                                   \
  for (index share = DIVIDE_UP(tasks, GROUPS), task = get_group_id(0) * share,         \
             last_task = min(task + share, tasks) - 1;                                 \
       task <= last_task; task++)
#else
#define FOR_EACH_ADJACENT_TASK FOR_EACH_TASK
#endif

// This work-item's local id, which CUDA calls its thread index.
#define ITEM (GROUP_SIZE == 1 ? 0 : (int)get_local_id(0))

// The parameters for a region of scratch memory, and the region as a pointer.
#define SCRATCH(name) global char *name##_memory, const index name##_offset
#define SCRATCH_OF(type, name) ((global type *)(name##_memory + name##_offset))

#define DIVIDE_UP(dividend, divisor) (((dividend) + (divisor) - 1) / (divisor))
#define ROUND_UP(x, multiple) (DIVIDE_UP(x, multiple) * (multiple))
#define SMALLER(x, y) ((x) < (y) ? (x) : (y))
#define LARGER(x, y) ((x) > (y) ? (x) : (y))
#define JOIN(left, right) JOIN_EXPANDED(left, right)
#define JOIN_EXPANDED(left, right) left##right
