// RUN: rewrite
toy.function @folds {
^entry(%x: i32, %buffer: memref<i32>, %c: i1):
  %dead = add %x, %x : i32
  toy.if %c {
    %two = toy.constant 2 : i32
    %minus_two = toy.constant -2 : i32
    %zero = toy.add %two, %minus_two : i32
    %same = toy.add %zero, %x : i32
    %four = toy.add %two, %two : i32
    toy.fill %same, %buffer[] : memref<i32>
    toy.fill %four, %buffer[] : memref<i32>
  }
  toy.if %c {
    %unused = toy.add %x, %x : i32
  }
  %four = constant 4 : i32
  %float = builtin.unrealized_conversion_cast %four : i32 to f32
  %back = builtin.unrealized_conversion_cast %float : f32 to i32
  end %back : i32
}
