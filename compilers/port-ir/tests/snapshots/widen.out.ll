source_filename = "kernel"

define void @region.wide4(ptr %vgroup, ptr %vout, ptr %vlocals, ptr %vitems, ptr %vbefore, ptr %vafter, i64 %vx, i64 %vy, i64 %vz) {
.slots:
  %.slot1 = alloca i1
  %.slot2 = alloca <4 x i32>
  %.slot3 = alloca <4 x i32>
  %.slot4 = alloca i1
  %.slot5 = alloca <4 x i32>
  %.slot6 = alloca <4 x i32>
  %.slot7 = alloca i1
  %.slot8 = alloca <4 x i32>
  %.slot9 = alloca <4 x i32>
  %.slot10 = alloca [64 x i8], align 64
  %.slot11 = alloca ptr
  %.slot12 = alloca <4 x i32>
  %.slot13 = alloca <4 x i32>
  %.slot14 = alloca <1 x i32>
  br label %.start
.start:
  store i1 zeroinitializer, ptr %.slot1
  store <4 x i32> zeroinitializer, ptr %.slot2
  store <4 x i32> zeroinitializer, ptr %.slot3
  store i1 zeroinitializer, ptr %.slot4
  store <4 x i32> zeroinitializer, ptr %.slot5
  store <4 x i32> zeroinitializer, ptr %.slot6
  store i1 zeroinitializer, ptr %.slot7
  store <4 x i32> zeroinitializer, ptr %.slot8
  store <4 x i32> zeroinitializer, ptr %.slot9
  %.w1 = insertelement <4 x i64> undef, i64 %vx, i32 0
  %.w2 = shufflevector <4 x i64> %.w1, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w3 = add <4 x i64> %.w2, <i64 0, i64 1, i64 2, i64 3>
  %.w4 = insertelement <4 x i64> undef, i64 0, i32 0
  %.w5 = shufflevector <4 x i64> %.w4, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w6 = add <4 x i64> %.w5, <i64 0, i64 1, i64 2, i64 3>
  store i1 1, ptr %.slot1
  %.w7 = load i1, ptr %.slot1
  br i1 %.w7, label %.run0, label %.after0
.run0:
  store i1 0, ptr %.slot1
  store ptr %.slot10, ptr %.slot11
  %.w8 = getelementptr i32, ptr %vout, <4 x i64> %.w3
  %.w9 = getelementptr i32, ptr %vout, i64 %vx
  %.w11 = bitcast <4 x i1> <i1 1, i1 1, i1 1, i1 1> to i4
  %.w12 = icmp eq i4 %.w11, -1
  %.w13 = and i1 %.w12, 1
  br i1 %.w13, label %.w14, label %.w15, !prof !{!"branch_weights", i32 50, i32 1}
.w14:
  %.w16 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %.w9, i32 4, <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i32> undef)
  %.w17 = shufflevector <4 x i32> %.w16, <4 x i32> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  store <4 x i32> %.w17, ptr %.slot12
  br label %.w10
.w15:
  %.w18 = getelementptr i32, ptr %vout, <4 x i64> %.w3
  %.w19 = extractelement <4 x ptr> %.w18, i32 0
  %.w20 = extractelement <4 x ptr> %.w18, i32 1
  %.w21 = extractelement <4 x ptr> %.w18, i32 2
  %.w22 = extractelement <4 x ptr> %.w18, i32 3
  %.w23 = load i32, ptr %.w19, align 4
  %.w24 = insertelement <4 x i32> undef, i32 %.w23, i32 0
  %.w25 = load i32, ptr %.w20, align 4
  %.w26 = insertelement <4 x i32> %.w24, i32 %.w25, i32 1
  %.w27 = load i32, ptr %.w21, align 4
  %.w28 = insertelement <4 x i32> %.w26, i32 %.w27, i32 2
  %.w29 = load i32, ptr %.w22, align 4
  %.w30 = insertelement <4 x i32> %.w28, i32 %.w29, i32 3
  %.w31 = shufflevector <4 x i32> %.w30, <4 x i32> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  store <4 x i32> %.w31, ptr %.slot12
  br label %.w10
.w10:
  %.w32 = load <4 x i32>, ptr %.slot12
  store <4 x i32> %.w32, ptr %.slot13
  %.w33 = insertelement <4 x i32> undef, i32 0, i32 0
  %.w34 = shufflevector <4 x i32> %.w33, <4 x i32> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w35 = icmp eq <4 x i32> %.w32, %.w34
  %.w36 = icmp eq <4 x i1> %.w35, <i1 0, i1 0, i1 0, i1 0>
  %.w37 = select <4 x i1> %.w36, <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i1> <i1 0, i1 0, i1 0, i1 0>
  %.w38 = freeze <4 x i1> %.w37
  %.w39 = sext <4 x i1> %.w38 to <4 x i32>
  %.w40 = bitcast <4 x i32> %.w39 to <4 x float>
  %.w41 = call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> %.w40)
  %.w42 = bitcast <4 x float> %.w41 to <4 x i32>
  %.w43 = icmp slt <4 x i32> %.w42, <i32 0, i32 0, i32 0, i32 0>
  %.w44 = bitcast <4 x i1> %.w43 to i4
  %.w45 = icmp ne i4 %.w44, 0
  %.w46 = load i1, ptr %.slot4
  %.w47 = or i1 %.w46, %.w45
  store i1 %.w47, ptr %.slot4
  %.w48 = load <4 x i32>, ptr %.slot5
  %.w49 = or <4 x i32> %.w48, %.w42
  store <4 x i32> %.w49, ptr %.slot5
  %.w50 = icmp slt <4 x i32> %.w42, <i32 0, i32 0, i32 0, i32 0>
  %.w51 = icmp eq <4 x i1> %.w35, <i1 0, i1 0, i1 0, i1 0>
  %.w52 = select <4 x i1> %.w51, <4 x i1> <i1 0, i1 0, i1 0, i1 0>, <4 x i1> <i1 1, i1 1, i1 1, i1 1>
  %.w53 = freeze <4 x i1> %.w52
  %.w54 = sext <4 x i1> %.w53 to <4 x i32>
  %.w55 = bitcast <4 x i32> %.w54 to <4 x float>
  %.w56 = call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> %.w55)
  %.w57 = bitcast <4 x float> %.w56 to <4 x i32>
  %.w58 = load i1, ptr %.slot7
  %.w59 = or i1 %.w58, 1
  store i1 %.w59, ptr %.slot7
  %.w60 = icmp slt <4 x i32> %.w57, <i32 0, i32 0, i32 0, i32 0>
  br label %.after0
.after0:
  %.w61 = load i1, ptr %.slot4
  br i1 %.w61, label %.run1, label %.after1
.run1:
  store i1 0, ptr %.slot4
  %.w62 = load <4 x i32>, ptr %.slot5
  store <4 x i32> zeroinitializer, ptr %.slot5
  store <4 x i32> %.w62, ptr %.slot6
  %.w63 = icmp slt <4 x i32> %.w62, <i32 0, i32 0, i32 0, i32 0>
  %.w64 = load ptr, ptr %.slot11
  %.w65 = getelementptr i32, ptr %.w64, i64 %vy
  %.w66 = ptrtoint ptr %.w65 to i64
  %.w67 = load ptr, ptr %.slot11
  %.w68 = ptrtoint ptr %.w67 to i64
  %.w69 = sub i64 %.w66, %.w68
  %.w70 = mul i64 %.w69, 4
  %.w71 = insertelement <4 x i64> undef, i64 4, i32 0
  %.w72 = shufflevector <4 x i64> %.w71, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w73 = mul <4 x i64> %.w6, %.w72
  %.w74 = mul i64 0, 4
  %.w75 = load ptr, ptr %.slot11
  %.w76 = getelementptr i8, ptr %.w75, i64 %.w70
  %.w77 = getelementptr i8, ptr %.w76, <4 x i64> %.w73
  %.w78 = getelementptr i8, ptr %.w76, i64 %.w74
  %.w79 = load <4 x i32>, ptr %.slot13
  %.w81 = bitcast <4 x i1> %.w63 to i4
  %.w82 = icmp eq i4 %.w81, -1
  %.w83 = and i1 %.w82, 1
  br i1 %.w83, label %.w84, label %.w85, !prof !{!"branch_weights", i32 50, i32 1}
.w84:
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %.w79, ptr %.w78, i32 4, <4 x i1> <i1 1, i1 1, i1 1, i1 1>)
  br label %.w80
.w85:
  br i1 1, label %.w86, label %.w87, !prof !{!"branch_weights", i32 50, i32 1}
.w86:
  %.w88 = shufflevector <4 x i1> %.w63, <4 x i1> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %.w79, ptr %.w78, i32 4, <4 x i1> %.w88)
  br label %.w80
.w87:
  %.w89 = getelementptr i8, ptr %.w76, <4 x i64> %.w73
  %.w90 = insertelement <4 x ptr> undef, ptr %.slot14, i32 0
  %.w91 = shufflevector <4 x ptr> %.w90, <4 x ptr> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w92 = select <4 x i1> %.w63, <4 x ptr> %.w89, <4 x ptr> %.w91
  %.w93 = extractelement <4 x ptr> %.w92, i32 0
  %.w94 = extractelement <4 x ptr> %.w92, i32 1
  %.w95 = extractelement <4 x ptr> %.w92, i32 2
  %.w96 = extractelement <4 x ptr> %.w92, i32 3
  %.w97 = extractelement <4 x i32> %.w79, i32 0
  store i32 %.w97, ptr %.w93, align 4
  %.w98 = extractelement <4 x i32> %.w79, i32 1
  store i32 %.w98, ptr %.w94, align 4
  %.w99 = extractelement <4 x i32> %.w79, i32 2
  store i32 %.w99, ptr %.w95, align 4
  %.w100 = extractelement <4 x i32> %.w79, i32 3
  store i32 %.w100, ptr %.w96, align 4
  br label %.w80
.w80:
  br label %.edge1.vend
.edge1.vend:
  %.w101 = load i1, ptr %.slot7
  %.w102 = or i1 %.w101, 1
  store i1 %.w102, ptr %.slot7
  %.w103 = icmp slt <4 x i32> %.w62, <i32 0, i32 0, i32 0, i32 0>
  br label %.after1
.after1:
  %.w104 = load i1, ptr %.slot7
  br i1 %.w104, label %.run2, label %.after2
.run2:
  store i1 0, ptr %.slot7
  br label %.after2
.after2:
  ret void
}
declare <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float>)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)
