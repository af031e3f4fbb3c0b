source_filename = "kernel"

define void @region.wide4(ptr %vgroup, ptr %vout, ptr %vlocals, ptr %vitems, ptr %vbefore, ptr %vafter, i64 %vx, i64 %vy, i64 %vz) {
.slots:
  %.slot1 = alloca <4 x i32>
  %.slot2 = alloca i1
  %.slot3 = alloca <4 x i32>
  %.slot4 = alloca <4 x i32>
  %.slot5 = alloca <4 x i32>
  %.slot6 = alloca [64 x i8], align 64
  %.slot7 = alloca <4 x i32>
  %.slot8 = alloca <1 x i32>
  br label %.start
.start:
  %.splat1 = insertelement <4 x i64> undef, i64 %vx, i32 0
  %.w1 = shufflevector <4 x i64> %.splat1, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w2 = add <4 x i64> %.w1, <i64 0, i64 1, i64 2, i64 3>
  %.splat2 = insertelement <4 x i64> undef, i64 0, i32 0
  %.w3 = shufflevector <4 x i64> %.splat2, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w4 = add <4 x i64> %.w3, <i64 0, i64 1, i64 2, i64 3>
  store i1 zeroinitializer, ptr %.slot2
  %.w5 = getelementptr i32, ptr %vout, <4 x i64> %.w2
  %.w6 = getelementptr i32, ptr %vout, i64 %vx
  %.w8 = bitcast <4 x i1> <i1 1, i1 1, i1 1, i1 1> to i4
  %.w9 = icmp eq i4 %.w8, -1
  %.w10 = and i1 %.w9, 1
  br i1 %.w10, label %.w11, label %.w12, !prof !{!"branch_weights", i32 50, i32 1}
.w11:
  %.w13 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %.w6, i32 4, <4 x i1> <i1 1, i1 1, i1 1, i1 1>, <4 x i32> undef)
  store <4 x i32> %.w13, ptr %.slot7
  br label %.w7
.w12:
  %.w14 = getelementptr i32, ptr %vout, <4 x i64> %.w2
  %.w15 = extractelement <4 x ptr> %.w14, i32 0
  %.w16 = extractelement <4 x ptr> %.w14, i32 1
  %.w17 = extractelement <4 x ptr> %.w14, i32 2
  %.w18 = extractelement <4 x ptr> %.w14, i32 3
  %.w19 = load i32, ptr %.w15, align 4
  %.w20 = insertelement <4 x i32> undef, i32 %.w19, i32 0
  %.w21 = load i32, ptr %.w16, align 4
  %.w22 = insertelement <4 x i32> %.w20, i32 %.w21, i32 1
  %.w23 = load i32, ptr %.w17, align 4
  %.w24 = insertelement <4 x i32> %.w22, i32 %.w23, i32 2
  %.w25 = load i32, ptr %.w18, align 4
  %.w26 = insertelement <4 x i32> %.w24, i32 %.w25, i32 3
  store <4 x i32> %.w26, ptr %.slot7
  br label %.w7
.w7:
  %.w27 = load <4 x i32>, ptr %.slot7
  %.splat3 = insertelement <4 x i32> undef, i32 0, i32 0
  %.w28 = shufflevector <4 x i32> %.splat3, <4 x i32> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w29 = icmp eq <4 x i32> %.w27, %.w28
  %.w30 = xor <4 x i1> %.w29, <i1 1, i1 1, i1 1, i1 1>
  %.w31 = freeze <4 x i1> %.w30
  %.w32 = sext <4 x i1> %.w31 to <4 x i32>
  %.w33 = bitcast <4 x i32> %.w32 to <4 x float>
  %.w34 = call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> %.w33)
  %.w35 = bitcast <4 x float> %.w34 to <4 x i32>
  %.w36 = icmp slt <4 x i32> %.w35, <i32 0, i32 0, i32 0, i32 0>
  %.w37 = bitcast <4 x i1> %.w36 to i4
  %.w38 = icmp ne i4 %.w37, 0
  store i1 %.w38, ptr %.slot2
  store <4 x i32> %.w35, ptr %.slot3
  %.w39 = icmp slt <4 x i32> %.w35, <i32 0, i32 0, i32 0, i32 0>
  %.w40 = freeze <4 x i1> %.w29
  %.w41 = sext <4 x i1> %.w40 to <4 x i32>
  %.w42 = bitcast <4 x i32> %.w41 to <4 x float>
  %.w43 = call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> %.w42)
  %.w44 = bitcast <4 x float> %.w43 to <4 x i32>
  %.w45 = icmp slt <4 x i32> %.w44, <i32 0, i32 0, i32 0, i32 0>
  br label %.after0
.after0:
  %.w46 = load i1, ptr %.slot2
  br i1 %.w46, label %.run1, label %.after1
.run1:
  %.w47 = load <4 x i32>, ptr %.slot3
  store <4 x i32> %.w47, ptr %.slot4
  %.w48 = icmp slt <4 x i32> %.w47, <i32 0, i32 0, i32 0, i32 0>
  %.w49 = getelementptr i32, ptr %.slot6, i64 %vy
  %.w50 = ptrtoint ptr %.w49 to i64
  %.w51 = ptrtoint ptr %.slot6 to i64
  %.w52 = sub i64 %.w50, %.w51
  %.w53 = mul i64 %.w52, 4
  %.splat4 = insertelement <4 x i64> undef, i64 4, i32 0
  %.w54 = shufflevector <4 x i64> %.splat4, <4 x i64> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w55 = mul <4 x i64> %.w4, %.w54
  %.w56 = mul i64 0, 4
  %.w57 = getelementptr i8, ptr %.slot6, i64 %.w53
  %.w58 = getelementptr i8, ptr %.w57, <4 x i64> %.w55
  %.w59 = getelementptr i8, ptr %.w57, i64 %.w56
  %.w61 = bitcast <4 x i1> %.w48 to i4
  %.w62 = icmp eq i4 %.w61, -1
  %.w63 = and i1 %.w62, 1
  br i1 %.w63, label %.w64, label %.w65, !prof !{!"branch_weights", i32 50, i32 1}
.w64:
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %.w27, ptr %.w59, i32 4, <4 x i1> <i1 1, i1 1, i1 1, i1 1>)
  br label %.w60
.w65:
  br i1 1, label %.w66, label %.w67, !prof !{!"branch_weights", i32 50, i32 1}
.w66:
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %.w27, ptr %.w59, i32 4, <4 x i1> %.w48)
  br label %.w60
.w67:
  %.w68 = getelementptr i8, ptr %.w57, <4 x i64> %.w55
  %.splat5 = insertelement <4 x ptr> undef, ptr %.slot8, i32 0
  %.w69 = shufflevector <4 x ptr> %.splat5, <4 x ptr> undef, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %.w70 = select <4 x i1> %.w48, <4 x ptr> %.w68, <4 x ptr> %.w69
  %.w71 = extractelement <4 x ptr> %.w70, i32 0
  %.w72 = extractelement <4 x ptr> %.w70, i32 1
  %.w73 = extractelement <4 x ptr> %.w70, i32 2
  %.w74 = extractelement <4 x ptr> %.w70, i32 3
  %.w75 = extractelement <4 x i32> %.w27, i32 0
  store i32 %.w75, ptr %.w71, align 4
  %.w76 = extractelement <4 x i32> %.w27, i32 1
  store i32 %.w76, ptr %.w72, align 4
  %.w77 = extractelement <4 x i32> %.w27, i32 2
  store i32 %.w77, ptr %.w73, align 4
  %.w78 = extractelement <4 x i32> %.w27, i32 3
  store i32 %.w78, ptr %.w74, align 4
  br label %.w60
.w60:
  br label %.edge1.vend
.edge1.vend:
  %.w79 = icmp slt <4 x i32> %.w47, <i32 0, i32 0, i32 0, i32 0>
  br label %.after1
.after1:
  br label %.after2
.after2:
  ret void
}
declare <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float>)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)
