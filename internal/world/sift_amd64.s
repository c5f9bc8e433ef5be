#include "go_asm.h"
#include "textflag.h"

#define SPREAD(from, to) \
	MOVL   from, DX; \
	MOVQ   DX, to; \
	PSHUFD $0, to, to

// LOAD gets x, y, height and flags of the body of entry CX+i.
#define LOAD(i, to) \
	MOVL   (i*entry__size+entry_slot)(SI)(CX*entry__size), DX; \
	IMULQ  $body__size, DX; \
	MOVUPS (DI)(DX*1), to

// func siftInFours(s *sieve, entries []entry, bodies *body) (moving, distant uint64)
TEXT ·siftInFours(SB), NOSPLIT, $0-56
	MOVQ s+0(FP), AX
	MOVQ entries_base+8(FP), SI
	MOVQ entries_len+16(FP), BX
	MOVQ bodies+32(FP), DI
	SPREAD(sieve_focus+0(AX), X6)
	SPREAD(sieve_focus+4(AX), X7)
	SPREAD(sieve_focus+8(AX), X8)
	SPREAD(sieve_enter2(AX), X9)
	SPREAD(sieve_leave2(AX), X10)
	SPREAD(sieve_prune2(AX), X11)
	SPREAD($const_movingBits, X12)
	SPREAD($const_movingValue, X13)
	SPREAD($const_distantBits, X14)
	PXOR X15, X15
	XORL R8, R8
	XORL R9, R9
	XORL CX, CX
	SUBQ $4, BX // where the last four start; they may overlap the four before

next:
	LOAD(0, X0)
	LOAD(1, X1)
	LOAD(2, X2)
	LOAD(3, X3)

	// Transpose: X0 is the four x, X1 y, X4 height and X3 flags.
	MOVAPS   X0, X4
	UNPCKLPS X1, X0
	UNPCKHPS X1, X4
	MOVAPS   X2, X5
	UNPCKLPS X3, X2
	UNPCKHPS X3, X5
	MOVAPS   X2, X1
	MOVHLPS  X0, X1
	MOVLHPS  X2, X0
	MOVAPS   X5, X3
	MOVHLPS  X4, X3
	MOVLHPS  X5, X4

	// X0 is the squared distances, summed in the order of DistanceSquared.
	SUBPS X6, X0
	SUBPS X7, X1
	SUBPS X8, X4
	MULPS X0, X0
	MULPS X1, X1
	MULPS X4, X4
	ADDPS X1, X0
	ADDPS X4, X0

	// X1 and X3 are the joined flags.
	MOVUPS (SI)(CX*entry__size), X1
	MOVUPS 16(SI)(CX*entry__size), X2
	SHUFPS $0xdd, X2, X1
	PSLLL  $16, X1 // drops waited
	PSRLL  $16, X1
	PSLLL  $const_newsShift, X3
	POR    X3, X1
	MOVO   X1, X3

	PAND     X12, X1
	PCMPEQL  X13, X1
	MOVAPS   X0, X2
	CMPPS    X10, X2, $2 // d2 <= leave2
	ANDPS    X2, X1
	MOVMSKPS X1, DX
	SHLQ     CX, DX
	ORQ      DX, R8

	PAND     X14, X3
	PCMPEQL  X15, X3
	MOVAPS   X9, X2
	CMPPS    X0, X2, $1 // enter2 < d2
	CMPPS    X11, X0, $1 // d2 < prune2
	ANDPS    X2, X3
	ANDPS    X0, X3
	MOVMSKPS X3, DX
	SHLQ     CX, DX
	ORQ      DX, R9

	CMPQ    CX, BX
	JEQ     done
	ADDQ    $4, CX
	CMPQ    CX, BX
	CMOVQGT BX, CX
	JMP     next

done:
	MOVQ R8, moving+40(FP)
	MOVQ R9, distant+48(FP)
	RET
