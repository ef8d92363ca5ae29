"x.weights"() {used = dense_resource<w> : tensor<2xi8>, absent = dense_resource<gone> : tensor<1xi8>} : () -> ()
{-#
  external_resources: {tool: {flag: true, text: "a\nb"}, idle: {}},
  dialect_resources: {builtin: {unused: "0x0100000000", w: "0x010000000708"}}
#-}
// -----
{-# external_resources: {tool: {count: 1}} #-}
// -----
{-# dialect_resources: {builtin: {w: "0x03000000"}} #-}
// -----
{-# dialect_resources: {builtin: {w: "0x01"}} #-}
// -----
{-# dialect_resources: {builtin: {w: "0x01000000F"}} #-}
// -----
{-# dialect_resources: {toy: {}} #-}
// -----
{-# other_resources: {} #-}
