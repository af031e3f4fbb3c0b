declare void @_Z7missingi(i32)
define void @fine() {
  ret void
}
define void @lacking() {
  call void @_Z7missingi(i32 1)
  ret void
}
define void @again() {
  call void @again()
  ret void
}
define void @assembly() {
  call void asm sideeffect "nop", ""()
  ret void
}
