// RUN: symbol-dce
// A cycle that nothing live names goes, with the global that only it uses. An unknown op's reference counts.
memref.global "private" @unused : memref<i8>
memref.global "private" @used : memref<i8>
func.func private @ping() {
  %m = memref.get_global @unused : memref<i8>
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}
func.func private @named_in_an_attribute()
func.func @entry() {
  %m = memref.get_global @used : memref<i8>
  "other.op"() {hooks = [@named_in_an_attribute]} : () -> ()
  return
}
// -----
// A nested symbol lives only if the module around its own names it.
module @inner {
  func.func nested @wanted()
  func.func nested @unwanted()
}
"other.op"() {callee = @inner::@wanted} : () -> ()
