// Calls the function of kernel.mlir:
//
//   tessir-opt kernel.mlir --tensor-to-cfg-pipeline --emit=llvm-ir -o kernel.ll
//   clang -O2 main.c kernel.ll -lm -o layer && ./layer
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// The descriptor of a memref<?x?xf32>. The offset and the strides count elements.
typedef struct {
  float *allocated;
  float *aligned;
  int64_t offset;
  int64_t sizes[2];
  int64_t strides[2];
} Matrix;

// A result that is a memref comes first, as a pointer to its descriptor.
void _mlir_ciface_layer(Matrix *result, Matrix *x);

int main(void) {
  float rows[3][3] = {{1, 2, 3}, {3, 4, 6}, {-1, 0, -1}};
  Matrix x = {rows[0], rows[0], 0, {3, 3}, {3, 1}};
  Matrix y;
  _mlir_ciface_layer(&y, &x);

  for (int64_t row = 0; row < y.sizes[0]; row++) {
    const float *values = y.aligned + y.offset + row * y.strides[0];
    printf("%g %g\n", values[0], values[1]);
  }
  // The caller owns what the function returns.
  free(y.allocated);
  return 0;
}
