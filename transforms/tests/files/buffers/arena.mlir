// RUN: remarks buffer-deallocation-pipeline,plan-buffer-arena
// The third buffer takes the space of the first. The result is no temporary.
func.func private @kernel(%from: memref<64xf32>, %to: memref<64xf32>) {
  linalg.exp ins(%from : memref<64xf32>) outs(%to : memref<64xf32>)
  return
}
func.func @chain(%input: memref<64xf32>) -> memref<1xf32> {
  %a = memref.alloc() : memref<64xf32>
  call @kernel(%input, %a) : (memref<64xf32>, memref<64xf32>) -> ()
  %b = memref.alloc() : memref<64xf32>
  call @kernel(%a, %b) : (memref<64xf32>, memref<64xf32>) -> ()
  %c = memref.alloc() : memref<64xf32>
  call @kernel(%b, %c) : (memref<64xf32>, memref<64xf32>) -> ()
  %result = memref.alloc() : memref<1xf32>
  %x = affine.load %c[3] : memref<64xf32>
  affine.store %x, %result[0] : memref<1xf32>
  return %result : memref<1xf32>
}
// -----
// Dynamic sizes are computed before the arena.
func.func @dynamic(%input: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %input, %c0 : memref<?xf32>
  %a = memref.alloc(%n) : memref<?xf32>
  memref.copy %input, %a : memref<?xf32> to memref<?xf32>
  %late = memref.dim %input, %c0 : memref<?xf32>
  %b = memref.alloc(%late) : memref<?xf32>
  memref.copy %a, %b : memref<?xf32> to memref<?xf32>
  memref.copy %b, %input : memref<?xf32> to memref<?xf32>
  return
}
