// RUN: reuse-buffers{dead-buffers=false}
func.func @independent(%x: f32) -> (f32, f32) {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  %0 = memref.load %a[] : memref<f32>
  memref.store %x, %b[] : memref<f32>
  %1 = memref.load %b[] : memref<f32>
  return %0, %1 : f32, f32
}
