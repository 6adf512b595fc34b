/* Finds from which size the device, with its transfers, is faster than a BLAS on the host.
 *
 *   cc -O2 -I include cblas/examples/break_even.c -o break_even -ldl -lm
 *   ./break_even target/release/liboxblast_cblas.so libopenblas.so.0 [largest n]
 */

#include <clblast_netlib_c.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SMALLEST = 16, LARGEST = 8192, LEAST_CALLS = 3 };
static const double LEAST_SECONDS = 0.2;

/* Both libraries export the same names, so each is asked for its own. */
#define CALL(library, function) ((__typeof__(function) *)dlsym(library, #function))

/* Three n by n matrices. The result, in `c`, does not depend on what was there. */
typedef struct {
  const char *name;
  int is_double;
  void (*run)(void *library, int n, const void *a, const void *b, void *c);
} Work;

static void sgemm(void *library, int n, const void *a, const void *b, void *c) {
  CALL(library, cblas_sgemm)(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0,
                             c, n);
}

static void dgemm(void *library, int n, const void *a, const void *b, void *c) {
  CALL(library, cblas_dgemm)(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0,
                             c, n);
}

static void dsyrk(void *library, int n, const void *a, const void *b, void *c) {
  (void)b;
  CALL(library, cblas_dsyrk)(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, a, n, 0, c, n);
}

static void dgemv(void *library, int n, const void *a, const void *b, void *c) {
  CALL(library, cblas_dgemv)(CblasColMajor, CblasNoTrans, n, n, 1, a, n, b, 1, 0, c, 1);
}

static const Work WORKS[] = {
    {"sgemm", 0, sgemm}, {"dgemm", 1, dgemm}, {"dsyrk", 1, dsyrk}, {"dgemv", 1, dgemv}};

static void die(const char *reason) {
  fprintf(stderr, "break_even: %s\n", reason);
  exit(1);
}

static void *load(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library || !dlsym(library, "cblas_dgemm")) die(dlerror());
  return library;
}

/* Small whole numbers, so that every library's result is exact. */
static void *matrix(const Work *work, size_t count, unsigned seed) {
  void *values = calloc(count, sizeof(double));
  if (!values) die("out of memory");
  srand(seed);
  for (size_t i = 0; i < count; i++) {
    if (work->is_double) {
      ((double *)values)[i] = rand() % 7 - 3;
    } else {
      ((float *)values)[i] = rand() % 7 - 3;
    }
  }
  return values;
}

static double element(const Work *work, const void *values, size_t i) {
  return work->is_double ? ((const double *)values)[i] : ((const float *)values)[i];
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

/* The fastest call, after one that compiles. */
static double seconds(const Work *work, void *library, int n, void *a, void *b, void *c) {
  work->run(library, n, a, b, c);
  double best = INFINITY;
  const double first = now();
  for (int call = 0; call < LEAST_CALLS || now() - first < LEAST_SECONDS; call++) {
    const double start = now();
    work->run(library, n, a, b, c);
    best = fmin(best, now() - start);
  }
  return best;
}

/* Prints one line, and tells whether the device won. */
static int compare(const Work *work, void *libraries[2], int n) {
  const size_t count = (size_t)n * n;
  void *a = matrix(work, count, 1), *b = matrix(work, count, 2), *c[2];
  double times[2];
  for (int i = 0; i < 2; i++) {
    c[i] = matrix(work, count, 3);
    times[i] = seconds(work, libraries[i], n, a, b, c[i]);
  }
  for (size_t i = 0; i < count; i++) {
    if (element(work, c[0], i) != element(work, c[1], i)) die("the results differ");
  }
  printf("%s %6d %12.4f %12.4f %8.2f\n", work->name, n, times[0] * 1e3, times[1] * 1e3,
         times[1] / times[0]);
  free(a), free(b), free(c[0]), free(c[1]);
  return times[0] < times[1];
}

int main(int argc, char **argv) {
  const int largest = argc == 4 ? atoi(argv[3]) : LARGEST;
  if (argc < 3 || argc > 4 || largest < SMALLEST || largest > 1 << 16) {
    die("give liboxblast_cblas.so, a BLAS of the host, and perhaps the largest n (16 to 65536)");
  }
  void *libraries[2] = {load(argv[1]), load(argv[2])};
  printf("           n    device ms      host ms  speed-up\n");
  for (size_t i = 0; i < sizeof WORKS / sizeof *WORKS; i++) {
    int wins_from = 0;
    /* 16, 24, 32, 48 and so on. */
    for (int n = SMALLEST; n <= largest; n += n & (n - 1) ? n / 3 : n / 2) {
      wins_from = !compare(&WORKS[i], libraries, n) ? 0 : wins_from ? wins_from : n;
    }
    printf(wins_from ? "%s pays off from n = %d\n\n" : "%s does not pay off at n up to %d\n\n",
           WORKS[i].name, wins_from ? wins_from : largest);
  }
  return 0;
}
