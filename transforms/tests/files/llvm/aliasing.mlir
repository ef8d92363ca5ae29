// RUN: llvm-ir
// Only @distinct and the promised argument of @open may get `noalias`.
func.func private @distinct(%a: memref<f32>, %b: memref<f32>) {
  return
}

func.func private @same_buffer(%a: memref<f32>, %b: memref<f32>) {
  return
}

func.func private @escaped_before(%a: memref<f32>) {
  return
}

func.func private @keep(memref<f32>)

func.func @open(%promised: memref<f32> {llvm.noalias}, %any: memref<f32>) {
  %a = memref.alloca() : memref<f32>
  %b = memref.alloca() : memref<f32>
  %c = memref.alloca() : memref<f32>
  call @distinct(%a, %b) : (memref<f32>, memref<f32>) -> ()
  %view = memref.cast %a : memref<f32> to memref<f32>
  call @same_buffer(%a, %view) : (memref<f32>, memref<f32>) -> ()
  call @keep(%c) : (memref<f32>) -> ()
  call @escaped_before(%c) : (memref<f32>) -> ()
  return
}
