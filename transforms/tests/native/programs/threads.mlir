// Loops for threads: with bounds and a step, without iterations, within each other, and with tasks that allocate.
func.func private @fill(%grid: memref<?x3xi64>, %lower: index, %upper: index, %scale: vector<2x1xi64>, %count: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  scf.parallel (%i) = (%lower) to (%upper) step (%c2) {
    %own = memref.alloc() : memref<index>
    memref.store %i, %own[] : memref<index>
    scf.parallel (%j) = (%c0) to (%c3) step (%c1) {
      %row = memref.load %own[] : memref<index>
      %sum = arith.addi %row, %j : index
      %number = arith.index_cast %sum : index to i64
      %factor = vector.extract %scale[1, 0] : i64 from vector<2x1xi64>
      %product = arith.muli %number, %factor : i64
      memref.store %product, %grid[%i, %j] : memref<?x3xi64>
      %before = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    } {tessir.threads = 2}
    memref.dealloc %own : memref<index>
  } {tessir.threads = 3}
  return
}

memref.global "private" @grid : memref<6x3xi64> = dense<0>
memref.global "private" @count : memref<i32> = dense<0>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %scale = arith.constant dense<[[0], [10]]> : vector<2x1xi64>
  %fixed = memref.get_global @grid : memref<6x3xi64>
  %count = memref.get_global @count : memref<i32>
  %grid = memref.cast %fixed : memref<6x3xi64> to memref<?x3xi64>
  call @fill(%grid, %c1, %c6, %scale, %count) : (memref<?x3xi64>, index, index, vector<2x1xi64>, memref<i32>) -> ()
  call @fill(%grid, %c6, %c0, %scale, %count) : (memref<?x3xi64>, index, index, vector<2x1xi64>, memref<i32>) -> ()
  %all = vector.load %fixed[%c0, %c0] : memref<6x3xi64>, vector<6x3xi64>
  vector.print %all : vector<6x3xi64>
  %tasks = memref.load %count[] : memref<i32>
  vector.print %tasks : i32
  return
}
