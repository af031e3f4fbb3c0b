source_filename = "kernel"
@tile = external addrspace(3) global [64 x i32], align 4

declare i64 @__port_item_0()

declare void @__port_barrier()

define void @port.initialize(i64 %.state) {
.start:
  ret void
}

define void @k(ptr noalias readonly align 8 dereferenceable(128) %.group, ptr noalias readonly %.arguments, ptr %.locals, ptr %.items, ptr %.before, ptr %.after, i64 %.item_0, i64 %.item_1, i64 %.item_2, i32 %.resume) {
.prologue:
  %.first1 = getelementptr i64, ptr %.group, i64 0
  %.group_0 = load i64, ptr %.first1, align 8
  %.first2 = getelementptr i64, ptr %.group, i64 1
  %.group_1 = load i64, ptr %.first2, align 8
  %.first3 = getelementptr i64, ptr %.group, i64 2
  %.group_2 = load i64, ptr %.first3, align 8
  %.first4 = getelementptr i64, ptr %.group, i64 3
  %.size_0 = load i64, ptr %.first4, align 8
  %.first5 = getelementptr i64, ptr %.group, i64 4
  %.size_1 = load i64, ptr %.first5, align 8
  %.first6 = getelementptr i64, ptr %.group, i64 5
  %.size_2 = load i64, ptr %.first6, align 8
  %.first7 = getelementptr i64, ptr %.group, i64 6
  %.groups_0 = load i64, ptr %.first7, align 8
  %.first8 = getelementptr i64, ptr %.group, i64 7
  %.groups_1 = load i64, ptr %.first8, align 8
  %.first9 = getelementptr i64, ptr %.group, i64 8
  %.groups_2 = load i64, ptr %.first9, align 8
  %.first10 = getelementptr i64, ptr %.group, i64 9
  %.dimensions = load i64, ptr %.first10, align 8
  %.first11 = getelementptr i64, ptr %.group, i64 10
  %.printf = load i64, ptr %.first11, align 8
  %.first12 = getelementptr i64, ptr %.group, i64 11
  %.state = load i64, ptr %.first12, align 8
  %.first13 = getelementptr i64, ptr %.group, i64 12
  %.offset_0 = load i64, ptr %.first13, align 8
  %.first14 = getelementptr i64, ptr %.group, i64 13
  %.offset_1 = load i64, ptr %.first14, align 8
  %.first15 = getelementptr i64, ptr %.group, i64 14
  %.offset_2 = load i64, ptr %.first15, align 8
  %.first16 = getelementptr i64, ptr %.group, i64 15
  %.wide = load i64, ptr %.first16, align 8
  %.first17 = mul i64 %.size_0, %.size_1
  %.count = mul i64 %.first17, %.size_2
  %.first18 = mul i64 %.first17, %.item_2
  %.first19 = mul i64 %.size_0, %.item_1
  %.first20 = add i64 %.first18, %.first19
  %.item = add i64 %.first20, %.item_0
  %.first21 = getelementptr ptr, ptr %.arguments, i64 0
  %vout = load ptr addrspace(1), ptr %.first21, align 8
  %.first22 = getelementptr ptr, ptr %.arguments, i64 1
  %.first23 = load ptr, ptr %.first22, align 8
  %vn = load i32, ptr %.first23, align 1, !invariant.load !{}
  %.first24 = addrspacecast ptr %.locals to ptr addrspace(3)
  %.first25 = getelementptr i8, ptr addrspace(3) %.first24, i64 0
  %.first26 = getelementptr i32, ptr addrspace(3) %.first25, i64 1
  %vid = bitcast i64 %.item_0 to i64
  %vmine = getelementptr i32, ptr addrspace(1) %vout, i64 %vid
  %.first27 = mul i64 %.count, 0
  %.first28 = mul i64 %.item, 4
  %.first29 = add i64 %.first27, %.first28
  %.first30 = getelementptr i8, ptr %.items, i64 %.first29
  %.first31 = alloca i32
  %.first32 = getelementptr i8, ptr %.before, i64 4
  %.first33 = getelementptr i8, ptr %.after, i64 4
  %.first34 = alloca i32
  switch i32 %.resume, label %.check [ i32 0, label %vstart ]
vstart:
  %vown = load i32, ptr addrspace(1) %vmine, align 4
  store i32 %vown, ptr %.first31
  %valike = load i32, ptr addrspace(1) %vout, align 4
  store i32 %valike, ptr %.first34
  store i32 %vn, ptr addrspace(3) %.first26, align 4
  %.saved1 = load i32, ptr %.first34
  store i32 %.saved1, ptr %.first33
  %.saved2 = load i32, ptr %.first31
  store i32 %.saved2, ptr %.first30
  store i32 1, ptr %.after
  ret void
.barrier1:
  %.restored1 = load i32, ptr %.first32
  store i32 %.restored1, ptr %.first34
  %.restored2 = load i32, ptr %.first30
  store i32 %.restored2, ptr %.first31
  %.carried1 = load i32, ptr %.first31
  %.carried2 = load i32, ptr %.first34
  %vsum = add i32 %.carried1, %.carried2
  store i32 %vsum, ptr addrspace(1) %vmine, align 4
  store i32 0, ptr %.after
  ret void
.check:
  %.awaited1 = icmp eq i32 %.resume, %.resume
  br i1 %.awaited1, label %.dispatch, label %.skip
.dispatch:
  switch i32 %.resume, label %.skip [ i32 1, label %.barrier1 ]
.skip:
  ret void
}
