@count = addrspace(2) constant i32 3
declare i32 @printf(ptr addrspace(2), ...)
declare float @__port_libm_sinf(float)
define float @sinf(float %x) {
  %y = call float @__port_libm_sinf(float %x)
  ret float %y
}
define void @write() {
  %y = call float @sinf(float 1.000000e+00)
  %n = call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @count)
  ret void
}
