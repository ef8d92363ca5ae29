// RUN: generic
toy.function @first {
^entry(%x: i32, %buffer: memref<?xi32>, %n: index):
  %sum = add %x, %x : i32
  fill %sum, %buffer[%n] {extra} : memref<?xi32>
  end
}
toy.function @second {
  %yes = constant true
  toy.if %yes {
  }
  jump ^next
^next:
  end
}
