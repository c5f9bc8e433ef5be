#include "go_asm.h"
#include "textflag.h"

// This is ApplyDelta and Restore of decode.go, less quaternions, in a loop over entries. It needs only SSE2.

#define word     DX
#define spare    BX
#define end      SI  // the bit of the packet at which the spare bits stop
#define base     R8  // *Entry
#define table    R9
#define rounded  R10
#define from     R11
#define field    R12 // *value or *scaled
#define stop     R13 // the end of those
#define state    R15

#define LOADED (64-7-const_lookupBits)
#define AHEAD  512 // bytes; the processor does not fetch past a page by itself

// FIELDS makes field and stop the bounds of a slice.
#define FIELDS(start, count, size) \
	MOVQ   start, field      \
	IMUL3Q $size, count, stop \
	ADDQ   field, stop

// func applyRun(r *Run, values []value, angles, floats []scaled, readers *[2 << lookupBits]reader) int
TEXT ·applyRun(SB), NOSPLIT, $24-96
	MOVQ   r+0(FP), DI
	MOVQ   readers+80(FP), table
	MOVQ   Run_Rounded(DI), rounded
	MOVQ   Run_States(DI), state
	MOVQ   Run_At(DI), end
	IMUL3Q $Entry__size, Run_Base(DI), base
	ADDQ   Run_Baselines(DI), base
	IMUL3Q $Entry__size, Run_Baselines+8(DI), AX
	ADDQ   Run_Baselines(DI), AX
	MOVQ   AX, lastBase-8(SP)
	MOVQ   Run_To(DI), AX
	MOVQ   AX, to-16(SP)
	MOVQ   $0, ret+88(FP)

entry: // end is a byte here, and DI is r
	MOVQ ret+88(FP), AX
	CMPQ AX, Run_To+8(DI)
	JGE  done
	CMPQ end, Run_Packet+8(DI)
	JGE  done
	MOVQ Run_Packet(DI), AX
	MOVQ (AX)(end*1), word

	// The gap goes to AX and its bits to CX, with no branch on their number.
	MOVL    word, CX
	SHRL    $4, CX
	ANDL    $8, CX
	MOVL    word, AX
	SHRL    $1, AX
	ANDL    $0x7f80, AX
	TESTL   CX, CX
	CMOVLEQ CX, AX
	CMPL    AX, $0x4000
	JCC     done
	MOVL    word, spare
	ANDL    $0x7f, spare
	ORL     spare, AX
	ADDL    Run_Next(DI), AX
	ADDL    $8, CX
	SHRQ    CX, word
	SHRQ    $1, word
	JCS     done // a mark
	MOVL    $(63-const_lookupBits), spare
	SUBL    CX, spare
	LEAQ    (64-const_lookupBits)(end*8), end

seek:
	CMPQ base, lastBase-8(SP)
	JCC  done
	CMPL AX, Entry_Slot(base)
	JEQ  found
	JCS  done
	ADDQ $Entry__size, base
	JMP  seek

found:
	MOVL Entry_Size(base), CX // and the layout
	CMPL CX, (Run_Like+Entry_Size)(DI)
	JNE  done
	MOVL Entry_Start(base), from
	ADDQ Run_From(DI), from
	PREFETCHT1 AHEAD(from)
	PREFETCHT1 AHEAD(base)
	PREFETCHT1 AHEAD(rounded)
	FIELDS(values_base+8(FP), values_len+16(FP), value__size)

value:
	MOVBLZX value_code(field), R14
	SHLL    $4, R14
	ADDQ    table, R14
	MOVL    word, AX
	ANDL    $((1<<const_lookupBits)-1), AX
	ADDL    AX, AX
	MOVBLZX reader_size(R14)(AX*8), CX
	CMPQ    CX, spare
	JHI     refill

filled:
	MOVWQSX reader_scale(R14)(AX*8), DI
	LEAQ    (R14)(AX*8), R14
	MOVQ    word, AX
	SHRQ    CX, word
	SUBQ    CX, spare
	ANDQ    reader_mask(R14), AX
	IMULQ   DI, AX
	SARQ    $const_lookupBits, AX
	ADDL    reader_base(R14), AX
	MOVWLZX value_offset(field), DI
	ADDL    (from)(DI*1), AX
	MOVL    AX, (rounded)(DI*1)
	MOVL    AX, (state)(DI*1)
	ADDQ    $value__size, field
	CMPQ    field, stop
	JCS     value

	MOVQ r+0(FP), DI
	SUBQ spare, end
	ADDQ $7, end
	SHRQ $3, end
	CMPQ end, Run_Packet+8(DI)
	JGT  done

	FIELDS(angles_base+32(FP), angles_len+40(FP), scaled__size)
	JMP nextAngle

angle:
	MOVWLZX scaled_offset(field), CX
	MOVL    (rounded)(CX*1), AX
	MOVL    scaled_parts(field), R14
	LEAL    (AX)(R14*1), word
	MOVL    AX, spare
	SUBL    R14, spare
	CMOVLLT AX, spare
	TESTL   AX, AX
	CMOVLMI word, spare
	MOVL    spare, (rounded)(CX*1)
	ADDQ    $scaled__size, field

nextAngle:
	CMPQ field, stop
	JCS  angle

	FIELDS(floats_base+56(FP), floats_len+64(FP), scaled__size)
	JMP nextFloat

float:
	MOVWLZX  scaled_offset(field), CX
	XORPS    X0, X0
	CVTSL2SD (rounded)(CX*1), X0
	MULSD    scaled_step(field), X0
	CVTSD2SS X0, X0
	MOVSS    X0, (state)(CX*1)
	ADDQ     $scaled__size, field

nextFloat:
	CMPQ field, stop
	JCS  float

	// The entry is whole: add it, and move the run past it.
	MOVQ    to-16(SP), R14
	PREFETCHT1 AHEAD(R14)
	MOVL    Entry_Slot(base), AX
	MOVL    AX, Entry_Slot(R14)
	INCL    AX
	MOVL    AX, Run_Next(DI)
	MOVQ    (Run_Like+Entry_Start)(DI), AX
	MOVQ    AX, Entry_Start(R14)
	MOVWLZX Entry_Size(base), CX
	ADDQ    CX, AX
	MOVQ    AX, (Run_Like+Entry_Start)(DI)
	ADDQ    CX, rounded
	ADDQ    CX, state
	ADDQ    $Entry__size, R14
	MOVQ    R14, to-16(SP)
	ADDQ    $Entry__size, base
	MOVQ    end, Run_At(DI)
	INCQ    ret+88(FP)
	JMP     entry

refill:
	MOVQ CX, size-24(SP)
	SUBQ spare, end
	MOVQ r+0(FP), DI
	MOVQ Run_Packet(DI), DI
	MOVQ end, CX
	SHRQ $3, CX
	MOVQ (DI)(CX*1), word
	MOVL end, CX
	ANDL $7, CX
	SHRQ CX, word
	MOVL $LOADED, spare
	ADDQ spare, end
	MOVQ size-24(SP), CX
	JMP  filled

done:
	SUBQ   Run_Baselines(DI), base
	MOVQ   base, AX
	XORL   DX, DX
	MOVL   $Entry__size, CX
	DIVQ   CX
	MOVQ   AX, Run_Base(DI)
	RET
