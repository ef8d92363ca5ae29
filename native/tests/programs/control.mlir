// Switches, indirect calls, aligned stack buffers, atomics and a parallel loop.

memref.global @key : memref<i5> = dense<-3>

func.func private @choose(%key: i5) -> i32 attributes {no_inline} {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  cf.switch %key : i5, [default: ^exit(%one : i32), -3: ^exit(%two : i32), 4: ^exit(%three : i32)]
^exit(%chosen: i32):
  return %chosen : i32
}

func.func private @apply(%f: (i5) -> i32, %key: i5) -> i32 attributes {no_inline} {
  %result = call_indirect %f(%key) : (i5) -> i32
  return %result : i32
}

func.func @main() {
  %cell = memref.get_global @key : memref<i5>
  %key = memref.load %cell[] : memref<i5>
  %f = func.constant @choose : (i5) -> i32
  %chosen = call @apply(%f, %key) : ((i5) -> i32, i5) -> i32
  vector.print %chosen : i32

  %total = memref.alloca() {alignment = 256} : memref<i64>
  %zero = arith.constant 0 : i64
  memref.store %zero, %total[] : memref<i64>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  scf.parallel (%i) = (%c0) to (%c100) step (%c1) {
    %term = arith.index_cast %i : index to i64
    %old = memref.atomic_rmw addi %term, %total[] : (i64, memref<i64>) -> i64
    scf.reduce
  } {tessir.threads = 3 : i64}
  %sum = memref.load %total[] : memref<i64>
  vector.print %sum : i64
  return
}
