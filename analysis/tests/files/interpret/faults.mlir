// RUN: interpret
func.func @main() {
  %m = memref.alloc() : memref<4xi32>
  %i = arith.constant 4 : index
  %x = memref.load %m[%i] : memref<4xi32>
  return
}
// -----
func.func @main() {
  %m = memref.alloc() : memref<4xi32>
  %i = arith.constant 0 : index
  memref.dealloc %m : memref<4xi32>
  %x = memref.load %m[%i] : memref<4xi32>
  return
}
// -----
func.func @main() {
  %m = memref.alloc() : memref<4xi32>
  memref.dealloc %m : memref<4xi32>
  memref.dealloc %m : memref<4xi32>
  return
}
// -----
func.func @main() {
  %m = memref.alloc() : memref<4xi32>
  %i = arith.constant 0 : index
  %x = memref.load %m[%i] : memref<4xi32>
  %y = arith.addi %x, %x : i32
  vector.print %y : i32
  return
}
// -----
func.func @main() {
  %t = tensor.empty() : tensor<i1>
  %c = tensor.extract %t[] : tensor<i1>
  scf.if %c {
  }
  return
}
// -----
memref.global constant @g : memref<i32> = dense<1>
func.func @main() {
  %m = memref.get_global @g : memref<i32>
  %x = memref.load %m[] : memref<i32>
  memref.store %x, %m[] : memref<i32>
  return
}
// -----
func.func @main() {
  %m = memref.alloca() : memref<4xi32>
  memref.dealloc %m : memref<4xi32>
  return
}
// -----
func.func @local() -> memref<4xi32> {
  %m = memref.alloca() : memref<4xi32>
  return %m : memref<4xi32>
}
func.func @main() {
  %m = func.call @local() : () -> memref<4xi32>
  %i = arith.constant 0 : index
  %x = memref.load %m[%i] : memref<4xi32>
  return
}
// -----
func.func @main() {
  affine.for %i = 0 to 3 {
    %m = memref.alloc() : memref<4xi32>
  }
  return
}
// -----
func.func @main() {
  %m = memref.alloc() : memref<4xi32>
  %i = arith.constant 1 : index
  %v = memref.subview %m[%i] [4] [1] : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}
// -----
func.func @main() {
  %m = memref.alloc() : memref<4xi32>
  %i = arith.constant 1 : index
  %v = memref.subview %m[%i] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
  %w = memref.cast %v : memref<2xi32, strided<[1], offset: ?>> to memref<2xi32>
  return
}
// -----
func.func @main() {
  %i = arith.constant 3 : index
  %t = tensor.empty(%i) : tensor<?xi8>
  %u = tensor.cast %t : tensor<?xi8> to tensor<4xi8>
  return
}
// -----
func.func @main() {
  %i = arith.constant 3 : index
  %short = tensor.empty(%i) : tensor<?xi8>
  %long = tensor.empty() : tensor<4xi8>
  %t = linalg.copy ins(%short : tensor<?xi8>) outs(%long : tensor<4xi8>) -> tensor<4xi8>
  return
}
// -----
func.func @main() {
  %i = arith.constant -1 : index
  %m = memref.alloc(%i) : memref<?xi8>
  return
}
// -----
func.func @main() {
  %i = arith.constant 0 : index
  %q = arith.remui %i, %i : index
  return
}
// -----
func.func @main() {
  %i = arith.constant 64 : index
  %p = arith.shli %i, %i : index
  vector.print %p : index
  return
}
// -----
func.func @main() {
  %false = arith.constant false
  cf.assert %false, "sizes differ"
  return
}
// -----
func.func @main() {
  %t = arith.constant dense<0> : tensor<1000000x1000000xi8>
  return
}
// -----
func.func @main() {
  func.call @main() : () -> ()
  return
}
// -----
func.func @main() {
  %true = arith.constant true
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    scf.yield
  }
  return
}
// -----
func.func private @elsewhere()
func.func @main() {
  func.call @elsewhere() : () -> ()
  return
}
// -----
func.func @main() {
  %false = arith.constant false
  scf.if %false {
    "never.reached"() : () -> ()
  }
  "some.op"() : () -> ()
  return
}
// -----
// Dynamic sizes must agree as static ones must, even where every access is in bounds.
func.func @main() {
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %small = tensor.empty(%two) : tensor<?xf32>
  %large = tensor.empty(%three) : tensor<?xf32>
  %copy = linalg.copy ins(%small : tensor<?xf32>) outs(%large : tensor<?xf32>) -> tensor<?xf32>
  return
}
// -----
func.func @main() -> tensor<4xi8> {
  %s = arith.constant dense<1.0> : tensor<1x1xf32>
  %t = arith.constant dense<2.0> : tensor<4xf32>
  %i = arith.constant dense<0> : tensor<1x1xindex>
  %0 = tensor.scatter %s into %t[%i] scatter_dims([0]) unique : (tensor<1x1xf32>, tensor<4xf32>, tensor<1x1xindex>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}
