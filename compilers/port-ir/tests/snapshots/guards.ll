declare ptr addrspace(2) @__translate_sampler_initializer(i32)
define void @k(ptr addrspace(1) noalias align 16 %out, i32 %n) {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %four = load <4 x float>, ptr addrspace(1) %out, align 16, !alias.scope !0
  %signed = sdiv i32 7, %n
  %known = udiv i32 %n, 3
  %sampler = call ptr addrspace(2) @__translate_sampler_initializer(i32 18)
  ret void
}
!0 = !{}
