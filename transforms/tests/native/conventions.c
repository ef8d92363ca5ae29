#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int32_t *allocated, *aligned; int64_t offset, size, stride; } Row;
typedef struct { int32_t *allocated, *aligned; int64_t offset, sizes[2], strides[2]; } Grid;
typedef struct { int64_t rank; void *descriptor; } Unranked;
typedef struct { int64_t number; Row row; } Pair;

int32_t sum(int32_t *allocated, int32_t *aligned, int64_t offset, int64_t size, int64_t stride);
void _mlir_ciface_last_column(Pair *result, Grid *grid);
int64_t _mlir_ciface_call_back(Grid *grid);

void _mlir_ciface_print_rank(Unranked *memref) { printf("rank %d\n", (int)memref->rank); }

void _mlir_ciface_make_three(Row *result) {
  int32_t *values = calloc(3, sizeof *values);
  *result = (Row){values, values, 0, 3, 1};
}

int main(void) {
  int32_t values[6] = {1, 2, 3, 19, 5, 30};
  printf("sum %d\n", sum(values, values, 1, 2, 2));

  Grid grid = {values, values, 0, {3, 2}, {2, 1}};
  Pair pair;
  _mlir_ciface_last_column(&pair, &grid);
  printf("row %d %d %d %d\n", (int)pair.row.size, (int)pair.number, pair.row.aligned[0], pair.row.aligned[2]);
  free(pair.row.allocated);

  printf("echoed %d\n", (int)_mlir_ciface_call_back(&grid));
  return 0;
}
