/* The command line. */

#ifndef GEMM_MULTI_THREADED_OPTIONS_H_
#define GEMM_MULTI_THREADED_OPTIONS_H_

#include <stdbool.h>
#include <stddef.h>

enum { MAX_DEVICES = 64 };
enum { EXIT_BAD_USAGE = 2, EXIT_TOO_FEW_DEVICES = 3 };

typedef struct {
  size_t m, n, k;
  size_t devices; /* 0: not given */
  size_t threads; /* 0: not given */
  size_t calls;
  bool parallel;
  bool split;
} Options;

/* Ends the process after -help, and after a mistake. */
Options parse_options(int argc, char **argv);

#endif
