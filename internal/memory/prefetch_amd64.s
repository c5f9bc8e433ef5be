#include "textflag.h"

// These fetch to the second-level cache. In a burst to the first, an EPYC drops about half of the requests.

// func prefetch(start, size uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ size+8(FP), BX
	ADDQ AX, BX
	ANDQ $-64, AX

next:
	PREFETCHT1 (AX)
	ADDQ $64, AX
	CMPQ AX, BX
	JCS  next
	RET

// func prefetchEach(table, elementSize uintptr, keys unsafe.Pointer, keySize uintptr, count int)
TEXT ·prefetchEach(SB), NOSPLIT, $0-40
	MOVQ table+0(FP), AX
	MOVQ elementSize+8(FP), BX
	MOVQ keys+16(FP), SI
	MOVQ keySize+24(FP), DX
	MOVQ count+32(FP), CX

next:
	MOVL  (SI), DI
	IMULQ BX, DI
	PREFETCHT1 (AX)(DI*1)
	ADDQ  DX, SI
	DECQ  CX
	JNE   next
	RET
