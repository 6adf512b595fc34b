#include "options.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZE = 1 << 20, MAX_THREADS = 1024, MAX_CALLS = 1000000000 };

static const char USAGE[] =
    "Usage: GemmMultiThreaded [options]\n"
    "Runs SGEMM on several devices of one OpenCL context, and checks every result.\n"
    "\n"
    "  -M m, -N n, -K k  C is m by n, and the inner size is k (default: 100 each)\n"
    "  -gpus N           use N GPUs, or PoCL devices if there are not that many\n"
    "                    (default: every GPU of one platform, or else two PoCL devices)\n"
    "  -parallel         start all threads at once, instead of one after another\n"
    "  -threads N        threads in all, each with its own queue, dealt out over the devices\n"
    "                    (default: one a device)\n"
    "  -calls N          calls a thread (default: 200)\n"
    "  -split            no threads: share each product among the devices, and compare that\n"
    "                    with one device. It takes sizes of some thousands to gain.\n"
    "  -help             show this\n"
    "\n"
    "Exit status: 0 passed, 1 failed, 2 bad usage, 3 too few devices.\n";

static void refuse(const char *format, ...) {
  va_list arguments;
  fputs("GemmMultiThreaded: ", stderr);
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputs("\nRun it with -help for the options.\n", stderr);
  exit(EXIT_BAD_USAGE);
}

/* `text` is null after the last argument. */
static size_t parse_count(const char *flag, const char *text, unsigned long most) {
  if (!text) refuse("%s needs a number after it", flag);
  char *end;
  const unsigned long count = strtoul(text, &end, 10);
  if (!isdigit((unsigned char)text[0]) || *end != '\0' || count < 1 || count > most) {
    refuse("%s needs a whole number from 1 to %lu, not '%s'", flag, most, text);
  }
  return count;
}

Options parse_options(int argc, char **argv) {
  Options options = {.m = 100, .n = 100, .k = 100, .calls = 200};
  for (int i = 1; i < argc; i++) {
    const char *flag = argv[i];
    if (!strcmp(flag, "-M")) {
      options.m = parse_count(flag, argv[++i], MAX_SIZE);
    } else if (!strcmp(flag, "-N")) {
      options.n = parse_count(flag, argv[++i], MAX_SIZE);
    } else if (!strcmp(flag, "-K")) {
      options.k = parse_count(flag, argv[++i], MAX_SIZE);
    } else if (!strcmp(flag, "-gpus")) {
      options.devices = parse_count(flag, argv[++i], MAX_DEVICES);
    } else if (!strcmp(flag, "-threads")) {
      options.threads = parse_count(flag, argv[++i], MAX_THREADS);
    } else if (!strcmp(flag, "-calls")) {
      options.calls = parse_count(flag, argv[++i], MAX_CALLS);
    } else if (!strcmp(flag, "-parallel")) {
      options.parallel = true;
    } else if (!strcmp(flag, "-split")) {
      options.split = true;
    } else if (!strcmp(flag, "-help") || !strcmp(flag, "--help") || !strcmp(flag, "-h")) {
      fputs(USAGE, stdout);
      exit(EXIT_SUCCESS);
    } else {
      refuse("unknown option '%s'", flag);
    }
  }
  if (options.split && (options.threads || options.parallel)) {
    refuse("-split does not go with -threads or -parallel");
  }
  if (options.threads && options.threads < options.devices) {
    refuse("-threads %zu would leave some of the %zu devices idle", options.threads,
           options.devices);
  }
  return options;
}
