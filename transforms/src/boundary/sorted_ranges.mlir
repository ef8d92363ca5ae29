// Each row of the table is a range of addresses: its start, its end, and its end again if it is written, or else 0.
// Gives whether no written range meets another range.
func.func @are_apart(%table: memref<?x3xindex>, %count: index) -> i1 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %true = arith.constant true

  // Heapsort by the start. The first %half rounds build the heap, and each later one moves its top to the back.
  %half = arith.divui %count, %c2 : index
  %rounds = arith.addi %half, %count : index
  scf.for %round = %c1 to %rounds step %c1 {
    %left = arith.subi %rounds, %round : index
    %size = arith.minui %left, %count : index
    %root = arith.subi %left, %size : index
    %is_built = arith.cmpi ult, %left, %count : index
    scf.if %is_built {
      scf.for %column = %c0 to %c3 step %c1 {
        %top = memref.load %table[%c0, %column] : memref<?x3xindex>
        %back = memref.load %table[%size, %column] : memref<?x3xindex>
        memref.store %back, %table[%c0, %column] : memref<?x3xindex>
        memref.store %top, %table[%size, %column] : memref<?x3xindex>
      }
    }
    // Sifts the root down. A child beyond the heap counts as its last row, which then stays where it is.
    %last = arith.subi %size, %c1 : index
    %settled:2 = scf.while (%parent = %root) : (index) -> (index, index) {
      %twice = arith.muli %parent, %c2 : index
      %first = arith.addi %twice, %c1 : index
      %second = arith.addi %twice, %c2 : index
      %one = arith.minui %first, %last : index
      %other = arith.minui %second, %last : index
      %one_start = memref.load %table[%one, %c0] : memref<?x3xindex>
      %other_start = memref.load %table[%other, %c0] : memref<?x3xindex>
      %parent_start = memref.load %table[%parent, %c0] : memref<?x3xindex>
      %takes_other = arith.cmpi ult, %one_start, %other_start : index
      %child = arith.select %takes_other, %other, %one : index
      %child_start = arith.maxui %one_start, %other_start : index
      %has_child = arith.cmpi ule, %first, %last : index
      %is_smaller = arith.cmpi ult, %parent_start, %child_start : index
      %sinks = arith.andi %has_child, %is_smaller : i1
      scf.condition(%sinks) %parent, %child : index, index
    } do {
    ^bb0(%parent: index, %child: index):
      scf.for %column = %c0 to %c3 step %c1 {
        %upper = memref.load %table[%parent, %column] : memref<?x3xindex>
        %lower = memref.load %table[%child, %column] : memref<?x3xindex>
        memref.store %lower, %table[%parent, %column] : memref<?x3xindex>
        memref.store %upper, %table[%child, %column] : memref<?x3xindex>
      }
      scf.yield %child : index
    }
  }

  // A written range must start after all earlier ranges end, and any other after all earlier written ones end.
  %swept:3 = scf.for %row = %c0 to %count step %c1
      iter_args(%are_apart = %true, %end_of_any = %c0, %end_of_written = %c0) -> (i1, index, index) {
    %start = memref.load %table[%row, %c0] : memref<?x3xindex>
    %end = memref.load %table[%row, %c1] : memref<?x3xindex>
    %written_end = memref.load %table[%row, %c2] : memref<?x3xindex>
    %is_written = arith.cmpi ne, %written_end, %c0 : index
    %limit = arith.select %is_written, %end_of_any, %end_of_written : index
    %is_clear = arith.cmpi ule, %limit, %start : index
    %still_apart = arith.andi %are_apart, %is_clear : i1
    %next_of_any = arith.maxui %end_of_any, %end : index
    %next_of_written = arith.maxui %end_of_written, %written_end : index
    scf.yield %still_apart, %next_of_any, %next_of_written : i1, index, index
  }
  return %swept#0 : i1
}
