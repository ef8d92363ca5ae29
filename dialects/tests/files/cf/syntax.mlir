func.func @branches(%which: i1, %n: i8) {
  cf.assert %which, "a \"quoted\" message"
  cf.cond_br %which weights([9, 1]), ^choose(%n : i8), ^done
^choose(%m: i8):
  cf.switch %m : i8, [default: ^done, 1: ^choose(%n : i8), 127: ^jump]
^jump:
  cf.br ^done {note}
^done:
  return
}
