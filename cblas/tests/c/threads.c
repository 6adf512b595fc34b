/* Threads make their first calls at once, and each adds to its own rows of one matrix. */

#include "support.h"

#include <pthread.h>

enum { THREADS = 8, CALLS = 100, ROWS = 2, COLS = 3, LD = THREADS * ROWS };

static float c[LD * COLS];
static pthread_barrier_t start;

static void *work(void *number) {
  const size_t thread = (size_t)number;
  const float a[ROWS] = {thread, thread}, b[COLS] = {1, 2, 3};
  pthread_barrier_wait(&start);
  for (int call = 0; call < CALLS; call++) {
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, ROWS, COLS, 1, 1, a, ROWS, b, 1, 1,
                c + thread * ROWS, LD);
    EXPECT(cblas_sasum(COLS, c + thread * ROWS, LD) == 6 * thread * (call + 1));
  }
  return NULL;
}

static void test(const char *scenario) {
  (void)scenario;
  pthread_t threads[THREADS];
  pthread_barrier_init(&start, NULL, THREADS);
  for (size_t i = 0; i < THREADS; i++) EXPECT(!pthread_create(&threads[i], NULL, work, (void *)i));
  for (size_t i = 0; i < THREADS; i++) EXPECT(!pthread_join(threads[i], NULL));
  for (int i = 0; i < LD * COLS; i++) EXPECT(c[i] == CALLS * (i % LD / ROWS) * (i / LD + 1));
}
