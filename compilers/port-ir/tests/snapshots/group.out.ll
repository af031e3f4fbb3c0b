source_filename = "kernel"
@port.text0 = private constant [2 x i8] [i8 107, i8 0], align 8
@table_baseline = hidden constant { { ptr, ptr, i64, i64, i64 } } {{ ptr, ptr, i64, i64, i64 } {ptr @port.text0, ptr @port.1, i64 0, i64 0, i64 0}}, align 8
@table_avx2 = external hidden constant { { ptr, ptr, i64, i64, i64 } }, align 8
@table_avx512 = external hidden constant { { ptr, ptr, i64, i64, i64 } }, align 8
@port.text4 = private constant [2 x i8] [i8 106, i8 0], align 8
@port.text5 = private constant [3 x i8] [i8 110, i8 111, i8 0], align 8
@port.refusals = private constant { ptr, ptr } {ptr @port.text4, ptr @port.text5}, align 8
@port.text7 = private constant [1 x i8] [i8 0], align 8
@port.text8 = private constant [1 x i8] [i8 0], align 8
@port.sites = private constant { ptr } {ptr @port.text7}, align 8
@port.variables = private constant { ptr, i64, i64 } {ptr @port.text8, i64 0, i64 3}, align 8
@table = constant { i64, i64, ptr, ptr, ptr, i64, ptr, i64, ptr, i64, ptr, ptr, i64 } {i64 3, i64 1, ptr @table_baseline, ptr @table_avx2, ptr @table_avx512, i64 0, ptr @port.initialize, i64 1, ptr @port.refusals, i64 0, ptr @port.sites, ptr @port.variables, i64 1}, align 8

define void @port.initialize(i64 %.state) {
.start:
  ret void
}

define internal void @port.1.region0(ptr noalias readonly align 8 dereferenceable(136) %.group, ptr noalias readonly %.arguments, ptr %.locals, ptr %.items, ptr %.before, ptr %.after, i64 %.item_0, i64 %.item_1, i64 %.item_2) nounwind alwaysinline {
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
  %.first17 = getelementptr i64, ptr %.group, i64 16
  %.checks = load i64, ptr %.first17, align 8
  %.first18 = mul i64 %.size_0, %.size_1
  %.count = mul i64 %.first18, %.size_2
  %.first19 = mul i64 %.first18, %.item_2
  %.first20 = mul i64 %.size_0, %.item_1
  %.first21 = add i64 %.first19, %.first20
  %.item = add i64 %.first21, %.item_0
  br label %v0
v0:
  ret void
}

define internal void @port.1(ptr noalias readonly align 8 dereferenceable(136) %.group, ptr noalias readonly %.arguments, ptr noalias %.locals, ptr noalias %.items) nounwind "min-legal-vector-width"="512" "probe-stack"="inline-asm" {
.start:
  %.loop1 = getelementptr i64, ptr %.group, i64 0
  %.group_0 = load i64, ptr %.loop1, align 8
  %.loop2 = getelementptr i64, ptr %.group, i64 1
  %.group_1 = load i64, ptr %.loop2, align 8
  %.loop3 = getelementptr i64, ptr %.group, i64 2
  %.group_2 = load i64, ptr %.loop3, align 8
  %.loop4 = getelementptr i64, ptr %.group, i64 3
  %.size_0 = load i64, ptr %.loop4, align 8
  %.loop5 = getelementptr i64, ptr %.group, i64 4
  %.size_1 = load i64, ptr %.loop5, align 8
  %.loop6 = getelementptr i64, ptr %.group, i64 5
  %.size_2 = load i64, ptr %.loop6, align 8
  %.loop7 = getelementptr i64, ptr %.group, i64 6
  %.groups_0 = load i64, ptr %.loop7, align 8
  %.loop8 = getelementptr i64, ptr %.group, i64 7
  %.groups_1 = load i64, ptr %.loop8, align 8
  %.loop9 = getelementptr i64, ptr %.group, i64 8
  %.groups_2 = load i64, ptr %.loop9, align 8
  %.loop10 = getelementptr i64, ptr %.group, i64 9
  %.dimensions = load i64, ptr %.loop10, align 8
  %.loop11 = getelementptr i64, ptr %.group, i64 10
  %.printf = load i64, ptr %.loop11, align 8
  %.loop12 = getelementptr i64, ptr %.group, i64 11
  %.state = load i64, ptr %.loop12, align 8
  %.loop13 = getelementptr i64, ptr %.group, i64 12
  %.offset_0 = load i64, ptr %.loop13, align 8
  %.loop14 = getelementptr i64, ptr %.group, i64 13
  %.offset_1 = load i64, ptr %.loop14, align 8
  %.loop15 = getelementptr i64, ptr %.group, i64 14
  %.offset_2 = load i64, ptr %.loop15, align 8
  %.loop16 = getelementptr i64, ptr %.group, i64 15
  %.wide = load i64, ptr %.loop16, align 8
  %.loop17 = getelementptr i64, ptr %.group, i64 16
  %.checks = load i64, ptr %.loop17, align 8
  %.before = alloca [4 x i8], align 128
  %.after = alloca [4 x i8], align 128
  %.loop18 = getelementptr i8, ptr %.before, i64 0
  store i32 0, ptr %.loop18
  %.loop19 = getelementptr i8, ptr %.after, i64 0
  store i32 0, ptr %.loop19
  br label %r0
r0:
  %r0.end1 = and i64 %.size_0, -1
  %r0.taken1 = and i64 %.size_0, -1
  %r0.any1 = icmp ult i64 0, %r0.taken1
  br i1 %r0.any1, label %r0.rows1, label %.between
r0.rows1:
  br label %r0.rows1.row
r0.rows1.row:
  %r0.rows1.y = phi i64 [ 0, %r0.rows1 ], [ %r0.rows1.next_y, %r0.rows1.row_end ]
  %r0.rows1.z = phi i64 [ 0, %r0.rows1 ], [ %r0.rows1.next_z, %r0.rows1.row_end ]
  br label %r0.rows1.item
r0.rows1.item:
  %r0.rows1.x = phi i64 [ 0, %r0.rows1.row ], [ %r0.rows1.next_x, %r0.rows1.item ]
  call void @port.1.region0(ptr %.group, ptr %.arguments, ptr %.locals, ptr %.items, ptr %.before, ptr %.after, i64 %r0.rows1.x, i64 %r0.rows1.y, i64 %r0.rows1.z)
  %r0.rows1.next_x = add nuw nsw i64 %r0.rows1.x, 1
  %r0.rows1.in_row = icmp ult i64 %r0.rows1.next_x, %r0.end1
  br i1 %r0.rows1.in_row, label %r0.rows1.item, label %r0.rows1.row_end
r0.rows1.row_end:
  %r0.rows1.below = add nuw nsw i64 %r0.rows1.y, 1
  %r0.rows1.behind = add nuw nsw i64 %r0.rows1.z, 1
  %r0.rows1.in_layer = icmp ult i64 %r0.rows1.below, %.size_1
  %r0.rows1.next_y = select i1 %r0.rows1.in_layer, i64 %r0.rows1.below, i64 0
  %r0.rows1.next_z = select i1 %r0.rows1.in_layer, i64 %r0.rows1.z, i64 %r0.rows1.behind
  %r0.rows1.in_group = icmp ult i64 %r0.rows1.next_z, %.size_2
  br i1 %r0.rows1.in_group, label %r0.rows1.row, label %.between
.between:
  call void @llvm.memmove.p0.p0.i64(ptr %.before, ptr %.after, i64 4, i1 0)
  %.loop20 = getelementptr i8, ptr %.after, i64 0
  %.loop21 = load i32, ptr %.loop20
  %.loop22 = getelementptr i8, ptr %.after, i64 0
  store i32 0, ptr %.loop22
  switch i32 %.loop21, label %.end [ ]
.end:
  ret void
}
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
