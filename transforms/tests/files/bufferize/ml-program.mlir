// RUN: one-shot-bufferize{bufferize-function-boundaries},canonicalize
ml_program.global private mutable @state(dense<[5, 6]> : tensor<2xi32>) : tensor<2xi32>
ml_program.global private @table(dense<[1, 2]> : tensor<2xi32>) : tensor<?xi32>
ml_program.global private mutable @count(0 : i32) : i32

// The old state is read after the new one is stored, and the table is updated in a copy.
func.func @main() -> (i32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %old = ml_program.global_load @state : tensor<2xi32>
  %table = ml_program.global_load_const @table : tensor<?xi32>
  %updated = tensor.insert %nine into %table[%c0] : tensor<?xi32>
  %new = tensor.cast %updated : tensor<?xi32> to tensor<2xi32>
  ml_program.global_store @state = %new : tensor<2xi32>
  ml_program.global_store @count = %nine : i32
  %now = ml_program.global_load @state : tensor<2xi32>
  %0 = tensor.extract %old[%c0] : tensor<2xi32>
  %1 = tensor.extract %now[%c0] : tensor<2xi32>
  %2 = tensor.extract %table[%c0] : tensor<?xi32>
  %3 = ml_program.global_load @count : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}
// -----
ml_program.global private mutable @grows(dense<1> : tensor<2xi32>) : tensor<?xi32>
