// Stack buffers and descriptors that have no fixed size, or that outlive an iteration.
func.func private @any_rank(%m: memref<?xindex>) -> memref<*xindex> {
  %any = memref.cast %m : memref<?xindex> to memref<*xindex>
  return %any : memref<*xindex>
}

func.func private @show(%any: memref<*xindex>) {
  %c0 = arith.constant 0 : index
  %m = memref.cast %any : memref<*xindex> to memref<?xindex>
  %size = memref.dim %m, %c0 : memref<?xindex>
  %first = memref.load %m[%c0] : memref<?xindex>
  %both = vector.from_elements %size, %first : vector<2xindex>
  vector.print %both : vector<2xindex>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %start = memref.alloca(%c4) : memref<?xindex>
  memref.store %c0, %start[%c0] : memref<?xindex>
  %any_start = memref.cast %start : memref<?xindex> to memref<*xindex>
  %last = scf.for %i = %c1 to %c4 step %c1 iter_args(%previous = %any_start) -> memref<*xindex> {
    %kept = memref.alloca(%i) {alignment = 64} : memref<?xindex>
    memref.store %i, %kept[%c0] : memref<?xindex>
    %any = func.call @any_rank(%kept) : (memref<?xindex>) -> memref<*xindex>
    func.call @show(%previous) : (memref<*xindex>) -> ()
    %sum = memref.alloca_scope -> index {
      %brief = memref.alloca(%i) : memref<?xindex>
      %total = scf.for %j = %c0 to %i step %c1 iter_args(%partial = %c0) -> index {
        memref.store %j, %brief[%j] : memref<?xindex>
        %new = memref.load %brief[%j] : memref<?xindex>
        %more = arith.addi %partial, %new : index
        scf.yield %more : index
      }
      memref.alloca_scope.return %total : index
    }
    vector.print %sum : index
    scf.yield %any : memref<*xindex>
  }
  call @show(%last) : (memref<*xindex>) -> ()
  return
}
