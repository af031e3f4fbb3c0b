source_filename = "kernel"

define void @region.wide(ptr %vgroup, ptr %vout, ptr %vlocals, ptr %vitems, ptr %vbefore, ptr %vafter, i64 %vx, i64 %vy, i64 %vz) {
.slots:
  %.slot1 = alloca i1
  %.slot2 = alloca <4 x i1>
  %.slot3 = alloca <4 x i1>
  %.slot4 = alloca i1
  %.slot5 = alloca <4 x i1>
  %.slot6 = alloca <4 x i1>
  %.slot7 = alloca i1
  %.slot8 = alloca <4 x i1>
  %.slot9 = alloca <4 x i1>
  %.slot10 = alloca [64 x i8], align 64
  %.slot11 = alloca ptr
  %.slot12 = alloca <4 x i32>
  %.slot13 = alloca <4 x i32>
  %.slot14 = alloca <1 x i32>
  br label %.start
.start:
  store i1 zeroinitializer, ptr %.slot1
  store <4 x i1> zeroinitializer, ptr %.slot2
  store <4 x i1> zeroinitializer, ptr %.slot3
  store i1 zeroinitializer, ptr %.slot4
  store <4 x i1> zeroinitializer, ptr %.slot5
  store <4 x i1> zeroinitializer, ptr %.slot6
  store i1 zeroinitializer, ptr %.slot7
  store <4 x i1> zeroinitializer, ptr %.slot8
  store <4 x i1> zeroinitializer, ptr %.slot9
  %.w1 = insertelement <4 x i64> undef, i64 %vx, i32 0
  %.w2 = shufflevector <4 x i64> %.w1, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w3 = add nuw nsw <4 x i64> %.w2, <i64 0, i64 1, i64 2, i64 3>
  %.w4 = insertelement <4 x i64> undef, i64 0, i32 0
  %.w5 = shufflevector <4 x i64> %.w4, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w6 = add nuw nsw <4 x i64> %.w5, <i64 0, i64 1, i64 2, i64 3>
  store i1 1, ptr %.slot1
  %.w7 = load i1, ptr %.slot1
  br i1 %.w7, label %.run0, label %.after0
.run0:
  store i1 0, ptr %.slot1
  store ptr %.slot10, ptr %.slot11
  %.w8 = getelementptr i32, ptr %vout, <4 x i64> %.w3
  %.w9 = getelementptr i32, ptr %vout, i64 %vx
  %.w10 = and i1 1, 1
  br i1 %.w10, label %.w11, label %.w12, !prof !{!"branch_weights", i32 2000, i32 1}
.w11:
  %.w14 = shufflevector <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i1> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %.w15 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %.w9, i32 4, <4 x i1> %.w14, <4 x i32> undef)
  %.w16 = shufflevector <4 x i32> %.w15, <4 x i32> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  store <4 x i32> %.w16, ptr %.slot12
  br label %.w13
.w12:
  %.w17 = getelementptr i32, <4 x ptr> %.w8, i64 0
  %.w18 = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %.w17, i32 4, <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i32> undef)
  store <4 x i32> %.w18, ptr %.slot12
  br label %.w13
.w13:
  %.w19 = load <4 x i32>, ptr %.slot12
  store <4 x i32> %.w19, ptr %.slot13
  %.w20 = insertelement <4 x i32> undef, i32 0, i32 0
  %.w21 = shufflevector <4 x i32> %.w20, <4 x i32> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w22 = icmp eq <4 x i32> %.w19, %.w21
  %.w23 = icmp eq <4 x i1> %.w22, <i1 0, i1 0, i1 0, i1 0>
  %.w24 = select <4 x i1> %.w23, <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i1> <i1 0, i1 0, i1 0, i1 0>
  %.w25 = select <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i1> %.w24, <4 x i1> zeroinitializer
  %.w26 = bitcast <4 x i1> %.w25 to i4
  %.w27 = icmp ne i4 %.w26, 0
  %.w28 = load i1, ptr %.slot4
  %.w29 = or i1 %.w28, %.w27
  store i1 %.w29, ptr %.slot4
  %.w30 = load <4 x i1>, ptr %.slot5
  %.w31 = or <4 x i1> %.w30, %.w25
  store <4 x i1> %.w31, ptr %.slot5
  %.w32 = icmp eq <4 x i1> %.w22, <i1 0, i1 0, i1 0, i1 0>
  %.w33 = select <4 x i1> %.w32, <4 x i1> <i1 0, i1 0, i1 0, i1 0>, <4 x i1> <i1 1, i1 1, i1 1, i1 1>
  %.w34 = select <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i1> %.w33, <4 x i1> zeroinitializer
  %.w35 = bitcast <4 x i1> %.w34 to i4
  %.w36 = icmp ne i4 %.w35, 0
  %.w37 = load i1, ptr %.slot7
  %.w38 = or i1 %.w37, %.w36
  store i1 %.w38, ptr %.slot7
  br label %.after0
.after0:
  %.w39 = load i1, ptr %.slot4
  br i1 %.w39, label %.run1, label %.after1
.run1:
  store i1 0, ptr %.slot4
  %.w40 = load <4 x i1>, ptr %.slot5
  store <4 x i1> zeroinitializer, ptr %.slot5
  store <4 x i1> %.w40, ptr %.slot6
  %.w41 = load ptr, ptr %.slot11
  %.w42 = getelementptr i32, ptr %.w41, i64 %vy
  %.w43 = ptrtoint ptr %.w42 to i64
  %.w44 = load ptr, ptr %.slot11
  %.w45 = ptrtoint ptr %.w44 to i64
  %.w46 = sub i64 %.w43, %.w45
  %.w47 = mul i64 %.w46, 4
  %.w48 = insertelement <4 x i64> undef, i64 4, i32 0
  %.w49 = shufflevector <4 x i64> %.w48, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w50 = mul <4 x i64> %.w6, %.w49
  %.w51 = mul i64 0, 4
  %.w52 = and i1 1, 1
  %.w53 = load ptr, ptr %.slot11
  %.w54 = getelementptr i8, ptr %.w53, i64 %.w47
  %.w55 = getelementptr i8, ptr %.w54, <4 x i64> %.w50
  %.w56 = getelementptr i8, ptr %.w54, i64 %.w51
  %.w57 = and i1 1, %.w52
  %.w58 = load <4 x i32>, ptr %.slot13
  br i1 %.w57, label %.w59, label %.w60, !prof !{!"branch_weights", i32 2000, i32 1}
.w59:
  %.w62 = shufflevector <4 x i1> %.w40, <4 x i1> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %.w63 = shufflevector <4 x i32> %.w58, <4 x i32> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %.w63, ptr %.w56, i32 4, <4 x i1> %.w62)
  br label %.w61
.w60:
  %.w64 = insertelement <4 x ptr> undef, ptr %.slot14, i32 0
  %.w65 = shufflevector <4 x ptr> %.w64, <4 x ptr> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w66 = select <4 x i1> %.w40, <4 x ptr> %.w55, <4 x ptr> %.w65
  %.w67 = getelementptr i32, <4 x ptr> %.w66, i64 0
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %.w58, <4 x ptr> %.w67, i32 4, <4 x i1> <i1 1, i1 1, i1 1, i1 1>)
  br label %.w61
.w61:
  br label %.edge1.vend
.edge1.vend:
  %.w68 = load i1, ptr %.slot7
  %.w69 = or i1 %.w68, 1
  store i1 %.w69, ptr %.slot7
  br label %.after1
.after1:
  %.w70 = load i1, ptr %.slot7
  br i1 %.w70, label %.run2, label %.after2
.run2:
  store i1 0, ptr %.slot7
  br label %.after2
.after2:
  ret void
}
declare <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, i32, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.scatter.v4i32.v4p0(<4 x i32>, <4 x ptr>, i32, <4 x i1>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)
