; Fills 256 bytes of stack, then hashes and rewrites them byte by byte.
    mov r0, 5381
    mov r1, -256
fill:
    mov r2, r10
    add r2, r1
    stxdw [r2+0], r1
    add r1, 8
    jne r1, 0, fill
    mov r7, 20
pass:
    mov r1, -256
byte:
    mov r2, r10
    add r2, r1
    ldxb r3, [r2+0]
    ldxw r4, [r10-8]
    xor32 r0, r3
    mul32 r0, 0x1000193
    add32 r0, r4
    stxb [r2+0], r0
    add r1, 1
    jne r1, 0, byte
    add r7, -1
    jne r7, 0, pass
    exit
