func.func @induction_variable_named_earlier(%n: index) {
  "x.use"(%i) : (index) -> ()
  scf.for %i = %n to %n step %n {
  }
  return
}
