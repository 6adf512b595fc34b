/* Threads, a clock and the environment, on Windows and on POSIX systems. */

#ifndef GEMM_MULTI_THREADED_SYSTEM_H_
#define GEMM_MULTI_THREADED_SYSTEM_H_

#include <stddef.h>

/* Runs task(0, shared) ... task(count - 1, shared), each on a thread of its own, and waits for
 * them all. No task starts before every thread exists, so that they start at the same moment. */
void run_together(size_t count, void (*task)(size_t index, void *shared), void *shared);

/* Seconds on a clock that never goes back. */
double now(void);

/* Sets an environment variable, unless the user has. */
void set_default_environment(const char *name, const char *value);

#endif
