#include "textflag.h"

// A bitmap has 512 bytes: four quarters of four vectors.

// VECTOR sets 32 bytes of the bitmap at DI to "op" of them and those at SI.
#define VECTOR(op, at) VMOVDQU (at)(SI), Y0; op (at)(DI), Y0, Y0; VMOVDQU Y0, (at)(DI)
#define QUARTER(op, at) VECTOR(op, at); VECTOR(op, at+32); VECTOR(op, at+64); VECTOR(op, at+96)
#define WHOLE(op) QUARTER(op, 0); QUARTER(op, 128); QUARTER(op, 256); QUARTER(op, 384); VZEROUPPER

// func vectorAnd(m, other *bitmap)
TEXT ·vectorAnd(SB), NOSPLIT, $0-16
	MOVQ m+0(FP), DI
	MOVQ other+8(FP), SI
	WHOLE(VPAND)
	RET

// func vectorAndNot(m, other *bitmap)
TEXT ·vectorAndNot(SB), NOSPLIT, $0-16
	MOVQ m+0(FP), DI
	MOVQ other+8(FP), SI
	WHOLE(VPANDN)
	RET

#define WORD_BITS(at) POPCNTQ (at)(DI), BX; ADDQ BX, AX

// func vectorCount(m *bitmap) int
TEXT ·vectorCount(SB), NOSPLIT, $0-16
	MOVQ m+0(FP), DI
	LEAQ 512(DI), SI
	XORQ AX, AX

line:
	WORD_BITS(0); WORD_BITS(8); WORD_BITS(16); WORD_BITS(24)
	WORD_BITS(32); WORD_BITS(40); WORD_BITS(48); WORD_BITS(56)
	ADDQ $64, DI
	CMPQ DI, SI
	JB   line
	MOVQ AX, ret+8(FP)
	RET
