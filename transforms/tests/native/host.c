// Loads the library of library.mlir, calls it from two threads and from a child, replaces its hooks, and unloads it.
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 37, ROUNDS = 300 };

struct Array { int64_t *allocated, *aligned, offset, size, stride; };

struct Hooks {
  void (*fail)(const char *);
  void *print, *allocate, *release;
  void (*parallel_for)(void (*)(void *, int64_t), void *, int64_t, int64_t);
};

static void (*count)(struct Array *, int64_t);
static jmp_buf on_failure;
static int64_t hooked_loops;

// Gives the number of elements that were counted once in each round.
static void *count_right(void *unused) {
  int64_t elements[SIZE] = {0};
  count(&(struct Array){elements, elements, 0, SIZE, 1}, ROUNDS);
  intptr_t right = 0;
  for (int i = 0; i < SIZE; i++) right += elements[i] == ROUNDS;
  return (void *)right;
}

static void backwards(void (*task)(void *, int64_t), void *closure, int64_t tasks, int64_t threads) {
  hooked_loops += threads == 3;
  while (tasks > 0) task(closure, --tasks);
}

static void jump_out(const char *message) {
  puts(message);
  longjmp(on_failure, 1);
}

int main(int argc, char **argv) {
  for (int load = 0; load < 2; load++) {
    void *library = dlopen(argv[1], RTLD_NOW);
    count = dlsym(library, "_mlir_ciface_count");
    pthread_t other;
    void *theirs;
    pthread_create(&other, NULL, count_right, NULL);
    void *ours = count_right(NULL);
    pthread_join(other, &theirs);
    printf("callers %ld %ld\n", (long)ours, (long)theirs);

    usleep(20000);
    fflush(stdout);
    int status;
    if (fork() == 0) exit((int)(intptr_t)count_right(NULL));
    wait(&status);
    printf("child %d, after a pause %ld\n", WEXITSTATUS(status), (long)count_right(NULL));

    if (load == 1) {
      struct Hooks *hooks = dlsym(library, "tessir_hooks");
      hooks->parallel_for = backwards;
      hooks->fail = jump_out;
      ours = count_right(NULL);
      printf("hooked %ld in %ld loops\n", (long)ours, (long)hooked_loops);
      if (!setjmp(on_failure)) count(&(struct Array){0}, 1);
    }
    // A worker that outlived its code would crash in the pause.
    dlclose(library);
    usleep(5000);
  }
}
