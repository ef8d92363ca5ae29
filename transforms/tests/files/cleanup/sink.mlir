// RUN: control-flow-sink

// A load stays, as does a value that both branches use, and nothing moves into a loop.
func.func @branches(%c: i1, %d: i1, %x: i32, %m: memref<i32>) -> i32 {
  %square = arith.muli %x, %x : i32
  %cube = arith.muli %square, %x : i32
  %both = arith.addi %x, %x : i32
  %loaded = memref.load %m[] : memref<i32>
  %in_loop = arith.subi %x, %both : i32
  %r = scf.if %c -> i32 {
    %inner = scf.if %d -> i32 {
      scf.yield %cube : i32
    } else {
      scf.yield %both : i32
    }
    scf.yield %inner : i32
  } else {
    affine.for %i = 0 to 2 {
      memref.store %in_loop, %m[] : memref<i32>
    }
    %sum = arith.addi %loaded, %both : i32
    scf.yield %sum : i32
  }
  return %r : i32
}

// -----

// Within the conditional, the index would be no affine symbol.
func.func @symbol(%c: i1, %n: i1) {
  %bound = arith.index_castui %n : i1 to index
  scf.if %c {
    affine.for %i = 0 to %bound {
      vector.print %i : index
    }
  }
  return
}
