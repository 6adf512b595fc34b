/* The program around a call stays whole. These scenarios have another BLAS behind ours. */

#include "support.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (strcmp(scenario, name) == 0)
#define COL CblasColMajor
#define NO CblasNoTrans

/* A device that is named gets a product of this size. */
enum { LARGE = 1000 };

static double *filled(size_t count, double value) {
  double *values = malloc(count * sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = value;
  return values;
}

/* C = A A^T + beta C, where C starts as ones unless it must not be read. */
static void multiply(int n, int k, double beta) {
  double *a = filled((size_t)n * k, 0.5), *c = filled((size_t)n * n, beta ? 1 : NAN);
  cblas_dgemm(COL, NO, CblasTrans, n, n, k, 1, a, n, a, n, beta, c, n);
  for (size_t i = 0; i < (size_t)n * n; i++) EXPECT(c[i] == k / 4 + beta);
  free(a), free(c);
}

static void multiply_large(void) { multiply(LARGE, LARGE, 0); }

static int status_of_a_child(void (*work)(void)) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(200);
    work();
    exit(0);
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child);
  return status;
}

static volatile sig_atomic_t signals_counted;
static void count_signal(int number) { signals_counted += number == SIGUSR1; }

static void signals(void) {
  const int handled[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGSEGV, SIGBUS, SIGFPE};
  for (int i = 0; i < 8; i++) signal(handled[i], count_signal);
  struct sigaction before[32] = {0}, after;
  for (int i = 1; i < 32; i++) sigaction(i, NULL, before + i);
  multiply_large();
  for (int i = 1; i < 32; i++) {
    EXPECT(sigaction(i, NULL, &after) == 0 && after.sa_handler == before[i].sa_handler);
  }
  raise(SIGUSR1);
  EXPECT(signals_counted == 1);

  /* Blocked only now, so a thread that had inherited the program's mask would take it. */
  sigset_t alarms, mask;
  sigemptyset(&alarms), sigaddset(&alarms, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarms, &mask);
  for (int i = 1; i < 32; i++) EXPECT(!sigismember(&mask, i));
  kill(getpid(), SIGALRM);
  multiply_large();
  EXPECT(sigtimedwait(&alarms, NULL, &(struct timespec){0, 0}) == SIGALRM);
}

static atomic_int is_done;

static void *multiply_meanwhile(void *unused) {
  multiply(64, 64, 2);
  is_done = 1;
  return unused;
}

/* Repeats a step while another thread makes the first call, which opens the device. */
static void during_the_first_call(void (*step)(void)) {
  pthread_t thread;
  EXPECT(!pthread_create(&thread, NULL, multiply_meanwhile, NULL));
  for (; !is_done; usleep(200)) step();
  EXPECT(!pthread_join(thread, NULL));
}

static void take_a_signal(void) {
  const int before = signals_counted;
  raise(SIGUSR1);
  EXPECT(signals_counted == before + 1);
}

static atomic_int products_done;

static void *keep_multiplying(void *unused) {
  for (; !is_done; products_done++) multiply(64, 32, 2);
  return unused;
}

/* A module that is loaded after the driver sets a handler while another thread is in a call. */
static void late_handler(void) {
  multiply(64, 32, 2);
  void (*handler)(int) = dlsym(dlopen(getenv("MODULE"), RTLD_NOW), "cblas_dnrm2");
  pthread_t thread;
  EXPECT(handler && !pthread_create(&thread, NULL, keep_multiplying, NULL));
  for (int i = 0; i < 100; i++) {
    void (*wanted)(int) = i % 2 ? handler : SIG_DFL;
    signal(SIGUSR2, wanted);
    for (const int until = products_done + 2; products_done < until;) usleep(100);
    EXPECT(signal(SIGUSR2, wanted) == wanted);
  }
  is_done = 1;
  EXPECT(!pthread_join(thread, NULL));
}

/* The parent has not called this routine, so the child needs the dynamic loader. */
static void add_up(void) { EXPECT(cblas_sasum(2, FLOATS(1, -2), 1) == 3), _exit(0); }

static void fork_a_child(void) { EXPECT(status_of_a_child(add_up) == 0); }

/* The last tile overflows, after the others have changed C. */
static void overflow(void) {
  enum { N = 64 };
  double *a = filled(N * N, 1), *c = filled(N * N, 1);
  a[N - 1] = 1e200;
  feclearexcept(FE_ALL_EXCEPT);
  cblas_dgemm(COL, NO, CblasTrans, N, N, N, 1, a, N, a, N, 2, c, N);
  EXPECT(fetestexcept(FE_OVERFLOW) && c[0] == N + 2 && isinf(c[N * N - 1]));
}

/* First C is A, and then they are the upper and the lower half of one matrix, as in LAPACK. */
static void overlap(void) {
  enum { N = 32 };
  double *a = filled(2 * N * N, 0), *b = filled(N * N, 1);
  cblas_dgemm(COL, NO, NO, N, N, N, 1, a, 2 * N, b, N, 0, a, 2 * N);
  cblas_dgemm(COL, NO, NO, N, N, N, 1, a, 2 * N, b, N, 0, a + N, 2 * N);
}

/* 1 + 2^-60. */
static double inexact_sum(void) {
  double c = 1;
  cblas_dgemm(COL, NO, NO, 1, 1, 1, 1, &(double){0x1p-60}, 1, &(double){1}, 1, 1, &c, 1);
  return c;
}

static void floating_point(void) {
  fesetround(FE_UPWARD);
  EXPECT(inexact_sum() > 1 && fegetround() == FE_UPWARD);
  fesetround(FE_TONEAREST);

  feclearexcept(FE_ALL_EXCEPT), feraiseexcept(FE_UNDERFLOW);
  const int flags = fetestexcept(FE_ALL_EXCEPT);
  EXPECT(inexact_sum() == 1 && fetestexcept(FE_ALL_EXCEPT) == flags);

  /* Not every processor can trap. */
  if (feenableexcept(FE_DIVBYZERO) < 0) fesetround(FE_UPWARD);
  inexact_sum();
}

static void fit_with_a_nan(void) {
  void (*dgelsd)(int *, int *, int *, double *, int *, double *, int *, double *, double *, int *,
                 double *, int *, int *, int *) =
      dlsym(dlopen("liblapack.so.3", RTLD_LAZY), "dgelsd_");
  double a[] = {1, 1, 1, 1, 0, 1, NAN, 3}, b[] = {2, 4, 6, 8}, values[2], cutoff = -1;
  int m = 4, n = 2, one = 1, room = 4096, rank, info, integers[4096];
  dgelsd(&m, &n, &one, a, &m, b, &m, values, &cutoff, &rank, filled(room, 0), &room, integers,
         &info);
  puts("it returned");
}

/* The device finds the NaN only when its factors have replaced the matrix. */
static void solve_with_a_nan(void) {
  void (*dgesv)(int *, int *, double *, int *, int *, double *, int *, int *) =
      dlsym(RTLD_DEFAULT, "dgesv_");
  double a[] = {1, 4, 0, 2.25, 1, 0, 0, 0, NAN}, b[] = {1, 1, 1};
  int n = 3, one = 1, pivots[3], info;
  dgesv(&n, &one, a, &n, pivots, b, &n, &info);
  EXPECT(pivots[0] == 2 && a[0] == 4 && a[1] == 0.25 && a[3] == 1 && a[4] == 2 && isnan(b[2]));
}

/* Each of these destroys its input, so it is wrong if the host redoes what the device has begun. */
static void solve(void) {
  enum { M = 64, N = 64 };
  double *a = filled(M * M, 1), *b = filled(M * N, 1);
  cblas_dtrsm(COL, CblasLeft, CblasLower, NO, CblasUnit, M, N, 2, a, M, b, M);
  for (int i = 0; i < M * N; i++) EXPECT(b[i] == (i % M == 0 ? 2 : 0));
}

static void swap(void) {
  float x[] = {1, 2}, y[] = {3, 4};
  cblas_sswap(2, x, 1, y, 1);
  EXPECT_FLOATS(FLOATS(x[0], x[1], y[0], y[1]), 3, 4, 1, 2);
}

static void *multiply_on_thread(void *unused) {
  multiply(64, 64, 2);
  return unused;
}

static void small_stack(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 160 << 10);
  EXPECT(!pthread_create(&thread, &attributes, multiply_on_thread, NULL));
  EXPECT(!pthread_join(thread, NULL));
}

static void *exit_on_thread(void *unused) {
  (void)unused;
  exit(0);
}

/* The handler is older than the driver, so it runs after the driver's destructors. */
static void solve_at_exit(int is_on_main_thread) {
  atexit(solve);
  multiply(64, 32, 2);
  if (is_on_main_thread) atexit(solve), exit(0);
  pthread_t thread;
  EXPECT(!pthread_create(&thread, NULL, exit_on_thread, NULL));
  pthread_join(thread, NULL);
}

static void test(const char *scenario) {
  if (IS("small")) multiply(300, 300, 0), solve(), swap();
  if (IS("sizes")) multiply(600, 600, 0), multiply_large();
  if (IS("large")) multiply_large();
  if (IS("beyond the largest buffer")) multiply(6000, 800, 0);
  if (IS("update")) multiply(64, 32, 2);
  if (IS("solve")) solve();
  if (IS("swap")) swap();
  if (IS("signals")) signals();
  if (IS("floating point")) floating_point();
  if (IS("NaN")) fit_with_a_nan();
  if (IS("NaN in a system")) solve_with_a_nan();
  if (IS("small stack")) small_stack();
  if (IS("overflow")) overflow(), multiply(64, 32, 2);
  if (IS("overlap")) overlap();
  if (IS("exit") || IS("exit on a thread")) solve_at_exit(IS("exit"));
  if (IS("signals meanwhile")) signal(SIGUSR1, count_signal), during_the_first_call(take_a_signal);
  if (IS("no zombies")) signal(SIGCHLD, SIG_IGN), multiply_large();
  if (IS("late handler")) late_handler();
  if (IS("forks meanwhile")) during_the_first_call(fork_a_child);
  if (IS("constructor")) alarm(200), EXPECT(dlopen(getenv("MODULE"), RTLD_NOW)), multiply(64, 32, 2);
  if (IS("fork")) {
    EXPECT(status_of_a_child(multiply_large) == 0);
    multiply_large();
    EXPECT(status_of_a_child(multiply_large) == 0);
    multiply_large();
  }
  if (IS("illegal")) {
    /* OpenBLAS takes CblasConjNoTrans, and reports the negative size. */
    double c = 0;
    cblas_dgemm(COL, (CBLAS_TRANSPOSE)114, NO, 1, 1, 1, 2, &(double){3}, 1, &(double){4}, 1, 0, &c, 1);
    cblas_dgemm(COL, NO, NO, -1, 1, 1, 1, &c, 1, &c, 1, 0, &c, 1);
    EXPECT(c == 24);
  }
  say_if_a_driver_is_loaded();
}
