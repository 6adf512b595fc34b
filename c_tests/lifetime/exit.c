/* Exits with work in flight and a full cache, and still calls the library from an exit handler. */

#include <stdlib.h>

#include "support.h"
#include "work.h"

/* Has external linkage, so that a leak checker finds the work still in use. */
struct work *never_finished;

static void work_during_exit(void) { finish_work(start_work()); }

int main(void) {
  never_finished = start_work();
  /* Registered last, it runs before the driver's own handlers. */
  if (atexit(work_during_exit) != 0) fail("atexit failed");
  return EXIT_SUCCESS;
}
