module {
  %0:3 = "source"() : () -> (f32, tensor<?xf64>, i16)
  %1 = math.exp %0#1 fastmath<afn> : tensor<?xf64>
  %2 = math.atan2 %0#0, %0#0 : f32
  %3 = math.isnan %0#1 : tensor<?xf64>
  %4 = math.ctlz %0#2 : i16
  %5 = math.fma %0#0, %2, %0#0 : f32
  %6 = math.clampf %0#0 to [%2, %5] : f32
  %sin, %cos = math.sincos %0#0 : f32
  %7 = math.fpowi %0#0, %0#2 : f32, i16
  %8 = math.ipowi %0#2, %4 : i16
}
