/* Products that are enqueued and cannot run yet, for the tests of exit and of unloading. */

#ifndef OXBLAST_TEST_WORK_H_
#define OXBLAST_TEST_WORK_H_

struct work;

/* Enqueues the products behind a user event. The kernel has run once before, since PoCL itself can
 * crash if the process exits while it compiles. */
struct work *start_work(void);

/* Lets the products run, waits for them, checks the result and releases everything. */
void finish_work(struct work *work);

#endif
