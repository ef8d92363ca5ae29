// Masked accesses touch no lane that is clear, also past the end of a buffer.
memref.global "private" @numbers : memref<6xf32> = dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %rest = arith.constant dense<-1.0> : vector<4xf32>
  %picks = arith.constant dense<[1, 0, 900, -900]> : vector<4xi32>
  %two = vector.constant_mask [2] : vector<4xi1>
  %numbers = memref.get_global @numbers : memref<6xf32>
  scf.for %i = %c0 to %c6 step %c4 {
    %left = arith.subi %c6, %i : index
    %mask = vector.create_mask %left : vector<4xi1>
    %some = vector.maskedload %numbers[%i], %mask, %rest : memref<6xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %squares = vector.fma %some, %some, %rest : vector<4xf32>
    vector.maskedstore %numbers[%i], %mask, %squares : memref<6xf32>, vector<4xi1>, vector<4xf32>
    %swapped = vector.gather %numbers[%i] [%picks], %two, %rest
        : memref<6xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.print %swapped : vector<4xf32>
    vector.scatter %numbers[%i] [%picks], %two, %some : memref<6xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
    memref.prefetch %numbers[%left], read, locality<3>, data : memref<6xf32>
  }
  %all = vector.load %numbers[%c0] : memref<6xf32>, vector<6xf32>
  %mixed = vector.shuffle %rest, %all [9, 0, 4, 5] : vector<4xf32>, vector<6xf32>
  vector.print %mixed : vector<4xf32>
  %sum = vector.reduction <add>, %all : vector<6xf32> into f32
  vector.print %sum : f32

  %steps = vector.step : vector<[4]xindex>
  %three = arith.constant 3 : index
  %scalable_mask = vector.create_mask %three : vector<[4]xi1>
  %zeros = arith.constant dense<0.0> : vector<[4]xf32>
  %scalable = vector.gather %numbers[%c0] [%steps], %scalable_mask, %zeros
      : memref<6xf32>, vector<[4]xindex>, vector<[4]xi1>, vector<[4]xf32> into vector<[4]xf32>
  vector.print %scalable : vector<[4]xf32>
  return
}
