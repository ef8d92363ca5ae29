// Vectors of any rank, lane width and sign, in registers, blocks, calls and memory.
func.func private @swap_rows(%v: vector<2x3xi32>, %i: index) -> (vector<2x3xi32>, i32) {
  %c1 = arith.constant 1 : index
  %other = arith.subi %c1, %i : index
  %a = vector.extract %v[%i] : vector<3xi32> from vector<2x3xi32>
  %b = vector.extract %v[%other] : vector<3xi32> from vector<2x3xi32>
  %half = vector.insert %b, %v[%i] : vector<3xi32> into vector<2x3xi32>
  %whole = vector.insert %a, %half[%other] : vector<3xi32> into vector<2x3xi32>
  %lane = vector.extract %whole[%other, %i] : i32 from vector<2x3xi32>
  %changed = vector.insert %lane, %whole[%i, 2] : i32 into vector<2x3xi32>
  return %changed, %lane : vector<2x3xi32>, i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%held = %v) -> vector<2x3xi32> {
    %next, %lane = func.call @swap_rows(%held, %i) : (vector<2x3xi32>, index) -> (vector<2x3xi32>, i32)
    vector.print %next : vector<2x3xi32>
    vector.print %lane : i32
    %regrouped = vector.shape_cast %next : vector<2x3xi32> to vector<3x1x2xi32>
    vector.print %regrouped : vector<3x1x2xi32>
    %flat = vector.shape_cast %regrouped : vector<3x1x2xi32> to vector<6xi32>
    %most = vector.reduction <maxsi>, %flat : vector<6xi32> into i32
    vector.print %most : i32
    %mask = vector.create_mask %i, %c2 : vector<2x3xi1>
    %chosen = arith.select %mask, %next, %v : vector<2x3xi1>, vector<2x3xi32>
    %stretched = vector.broadcast %chosen : vector<2x3xi32> to vector<2x2x3xi32>
    vector.print %stretched : vector<2x2x3xi32>
    %single = vector.broadcast %lane : i32 to vector<i32>
    %doubled = arith.addi %single, %single : vector<i32>
    vector.print %doubled : vector<i32>
    scf.yield %next : vector<2x3xi32>
  }

  %table = memref.alloc() : memref<2xvector<2x3xi32>>
  memref.store %v, %table[%c0] : memref<2xvector<2x3xi32>>
  memref.store %last, %table[%c1] : memref<2xvector<2x3xi32>>
  %packed = memref.alloc() : memref<2xvector<2x3xi3>>
  %bits = memref.alloc() : memref<2x3xi1>
  scf.for %i = %c0 to %c2 step %c1 {
    %stored = memref.load %table[%i] : memref<2xvector<2x3xi32>>
    %narrow = arith.trunci %stored : vector<2x3xi32> to vector<2x3xi3>
    memref.store %narrow, %packed[%i] : memref<2xvector<2x3xi3>>
    %odd = arith.trunci %stored : vector<2x3xi32> to vector<2x3xi1>
    vector.store %odd, %bits[%c0, %c0] : memref<2x3xi1>, vector<2x3xi1>
    %bit = memref.load %bits[%i, %i] : memref<2x3xi1>
    vector.print %bit : i1
  }
  scf.for %i = %c0 to %c2 step %c1 {
    %narrow = memref.load %packed[%i] : memref<2xvector<2x3xi3>>
    vector.print %narrow : vector<2x3xi3>
    %row = vector.load %bits[%i, %c0] : memref<2x3xi1>, vector<3xi1>
    vector.print %row : vector<3xi1>
  }
  memref.dealloc %table : memref<2xvector<2x3xi32>>
  memref.dealloc %packed : memref<2xvector<2x3xi3>>
  memref.dealloc %bits : memref<2x3xi1>

  %unsigned = arith.constant dense<[[200, 1], [255, 0]]> : vector<2x2xui8>
  vector.print %unsigned : vector<2x2xui8>
  return
}
