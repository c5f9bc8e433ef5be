#include "textflag.h"

// func prefetch(start, size uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ size+8(FP), BX
	ADDQ AX, BX
	ANDQ $-64, AX

next:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	CMPQ AX, BX
	JCS  next
	RET

// func schedulerRecord() uintptr
TEXT ·schedulerRecord(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET

// func firstReceiver(channel unsafe.Pointer) uintptr
TEXT ·firstReceiver(SB), NOSPLIT, $0-16
	MOVQ channel+0(FP), AX
	MOVQ 64(AX), AX
	MOVQ AX, ret+8(FP)
	RET
