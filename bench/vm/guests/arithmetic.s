; Xorshift, with a 32-bit hash of its output.
    lddw r6, 0x2545f4914f6cdd1d
    mov r0, 0
    mov r7, 3000
turn:
    mov r1, r6
    lsh r1, 13
    xor r6, r1
    mov r1, r6
    rsh r1, 7
    xor r6, r1
    mov r1, r6
    lsh r1, 17
    xor r6, r1
    mov32 r2, r6
    and32 r2, 0xffff
    mul32 r0, 31
    add32 r0, r2
    add r7, -1
    jne r7, 0, turn
    exit
