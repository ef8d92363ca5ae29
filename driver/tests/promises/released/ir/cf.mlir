module {
  func.func @branches(%arg0: i1, %arg1: i8) {
    cf.assert %arg0, "a \22quoted\22 message"
    cf.cond_br %arg0 weights([9, 1]), ^bb1(%arg1 : i8), ^bb3
  ^bb1(%0: i8):  // 2 preds: ^bb0, ^bb1
    cf.switch %0 : i8, [
      default: ^bb3,
      1: ^bb1(%arg1 : i8),
      127: ^bb2
    ]
  ^bb2:  // pred: ^bb1
    cf.br ^bb3 {note}
  ^bb3:  // 3 preds: ^bb0, ^bb1, ^bb2
    return
  }
}
