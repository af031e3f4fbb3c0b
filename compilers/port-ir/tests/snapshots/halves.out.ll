source_filename = "kernel"

declare float @kernel.__half_to_float(i16)

declare i16 @kernel.__float_to_half(float)

declare i16 @kernel.__double_to_half(double)

define <2 x i16> @f(i16 %vx, double %vwide, <2 x i16> %vtwo) {
v0:
  %.half1 = call i16 @kernel.__double_to_half(double %vwide)
  %vnarrow = bitcast i16 %.half1 to i16
  %.half2 = call float @kernel.__half_to_float(i16 %vnarrow)
  %.half3 = call float @kernel.__half_to_float(i16 15360)
  %.half4 = fadd float %.half2, %.half3
  %.half5 = call i16 @kernel.__float_to_half(float %.half4)
  %vsum = bitcast i16 %.half5 to i16
  %.half6 = call float @kernel.__half_to_float(i16 %vx)
  %.half7 = call float @kernel.__half_to_float(i16 %vsum)
  %vless = fcmp olt float %.half6, %.half7
  %vminus = xor <2 x i16> %vtwo, <i16 -32768, i16 -32768>
  %vchosen = select i1 %vless, <2 x i16> %vminus, <2 x i16> %vtwo
  ret <2 x i16> %vchosen
}
