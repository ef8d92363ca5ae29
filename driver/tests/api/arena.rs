//! The block that compiled code keeps for its temporaries between calls.

use std::fs;
use std::process::Command;

use crate::command::opt;

/// The sum of the first `%count` multiples of `%step`, by way of a temporary that it reads backwards.
const SUM: &str = "
func.func @sum(%count: index, %step: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc(%count) : memref<?xindex>
  %second = memref.alloc(%count) : memref<?xindex>
  scf.for %i = %c0 to %count step %c1 {
    %x = arith.muli %i, %step : index
    memref.store %x, %first[%i] : memref<?xindex>
  }
  %last = arith.subi %count, %c1 : index
  scf.for %i = %c0 to %count step %c1 {
    %j = arith.subi %last, %i : index
    %x = memref.load %first[%j] : memref<?xindex>
    memref.store %x, %second[%i] : memref<?xindex>
  }
  %sum = scf.for %i = %c0 to %count step %c1 iter_args(%total = %c0) -> index {
    %x = memref.load %second[%i] : memref<?xindex>
    %next = arith.addi %total, %x : index
    scf.yield %next : index
  }
  return %sum : index
}";

const MAIN: &str = r#"
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int64_t _mlir_ciface_sum(int64_t count, int64_t step);
void *__real_malloc(size_t bytes);
void __real_free(void *block);
static _Atomic int allocated, freed, wrong;

void *__wrap_malloc(size_t bytes) { allocated++; return __real_malloc(bytes); }
void __wrap_free(void *block) { freed += block != NULL; __real_free(block); }

static void check(int64_t count, int64_t step) { wrong += _mlir_ciface_sum(count, step) != count * (count - 1) / 2 * step; }

static void *work(void *step) {
  for (int round = 0; round < 20; round++) check(100000 + 5000 * round, (intptr_t)step);
  return NULL;
}

int main(void) {
  for (int round = 0; round < 3; round++) check(200000 - round, 1);
  printf("%d %d, ", allocated, freed);
  pthread_t threads[3];
  for (intptr_t step = 0; step < 3; step++) pthread_create(&threads[step], NULL, work, (void *)(step + 2));
  for (int step = 0; step < 3; step++) pthread_join(threads[step], NULL);
  check(400000, 1);
  printf("%d %d", allocated - freed, wrong);
}"#;

#[test]
fn calls_share_one_block_but_never_at_once() {
    let Some(clang) = xtask::tools::for_test("clang") else { return };
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    opt(&["--tensor-to-cfg-pipeline", "--emit=object", "-o", folder.join("sum.o").to_str().unwrap()], SUM).output();
    fs::write(folder.join("main.c"), MAIN).unwrap();
    let flags = ["main.c", "sum.o", "-Wl,--wrap=malloc,--wrap=free", "-lm", "-pthread", "-o", "main"];
    assert!(Command::new(clang).current_dir(folder).args(flags).status().unwrap().success());
    let printed = Command::new(folder.join("main")).output().unwrap().stdout;
    assert_eq!(String::from_utf8_lossy(&printed), "1 0, 1 0");
}
