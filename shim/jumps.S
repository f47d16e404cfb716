/* The exported functions. A call that stays on the CPU only passes through jumps, so its arguments, results
 * and stack are not touched and any convention works: either integer width, string lengths or none, complex
 * results in registers or in memory. Compilers copy every stack argument, which costs more than all of this.
 *
 * A name jumps through the first field of its gs_symbol. That holds the CPU routine if it is the same for all
 * callers, and otherwise leads to a lookup by return address.
 *
 * A name in src/call/routines.def passes a gate first. The gate reads only the lower halves of the sizes, which
 * misjudges absurd ones alone, and either route is right for those. Past the gate, all spellings share one C
 * function of entries.c, which finds in gs_entered the one that was called. The names in
 * src/call/cpu_routines.def have gates too, and functions in copy.c, norm.c and other.c.
 *
 * For a report, gates are open. A small call is then counted in its routine's gs_tally, and jumps on all the same. */
#include "shim/jumps.h"
#include "src/call/row.h"

/* A product with 2^32 over the golden ratio has upper bits that follow no short period, as a program's calls may. */
#define GOLDEN 0x61c88647
#define SAMPLING_BITS 8

#if defined(__x86_64__)

#define LANDING_PAD endbr64

/* Adds the size at a position to r11. */
.macro add_size by_reference, position
    .set .Lposition, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    .if .Lposition == \position
    .if \by_reference
    add (%\register), %r11d
    .else
    lea (%r11, %\register), %r11d
    .endif
    .endif
    .set .Lposition, .Lposition + 1
    .endr
    .if \position > 5 && \by_reference
    mov 8 * (\position - 5)(%rsp), %r10
    add (%r10), %r11d
    .elseif \position > 5
    add 8 * (\position - 5)(%rsp), %r11d
    .endif
.endm

#define START_PRODUCT mov $1, %eax
#define START_FACTOR xor %r11d, %r11d
#define ADD_ONE inc %r11d
#define DROP_SIGN mov %r11d, %r10d; neg %r11d; cmovs %r10d, %r11d
#define MULTIPLY imul %r11, %rax

.macro leave_if_large name
    cmp \name\()_symbol + GS_SYMBOL_GATE(%rip), %rax
    jae \name\()_large
.endm

.macro enter name
    lea \name\()_symbol(%rip), %r11
    jmp past_gate
.endm

.macro jump name
    jmp *\name\()_symbol(%rip)
\name\()_by_caller:
    LANDING_PAD
    lea \name\()_symbol(%rip), %r11
    jmp by_caller
.endm

    .text
    .p2align 4
    .type past_gate, %function
past_gate: /* r11 is the gs_symbol, and rax the product of the sizes. */
    .cfi_startproc
    mov GS_SYMBOL_TALLY(%r11), %r10
    test %r10, %r10
    jz 3f
    cmp (%r10), %rax
    jae 2f
    mov %fs:0, %rax
    shr $12, %rax
    imul $GOLDEN, %eax, %eax
    shr $(32 - GS_TALLY_SHARD_BITS), %eax
    shl $6, %eax
    lea GS_TALLY_SHARD(%r10, %rax), %r10
    mov $1, %eax
    lock xadd %rax, (%r10)
    imul $GOLDEN, %eax, %eax
    shr $(32 - SAMPLING_BITS), %eax
    jz 1f
    jmp *(%r11)
1:  lock incq 8(%r10)
    mov $1, %r10d
    jmp 3f
2:  xor %r10d, %r10d
3:  mov gs_entered@gottpoff(%rip), %rax
    mov %r11, %fs:(%rax)
    mov %r10b, %fs:8(%rax)
    jmp *GS_SYMBOL_ENTRY(%r11)
    .cfi_endproc
    .size past_gate, . - past_gate

    .p2align 4
    .type by_caller, %function
by_caller: /* r11 is the gs_symbol. BLAS has no variadic routine, so rax is free. */
    .cfi_startproc
    mov GS_SYMBOL_BINDINGS(%r11), %r10
1:  test %r10, %r10
    jz 4f
    mov (%rsp), %rax
    sub GS_BINDING_START(%r10), %rax
    cmp GS_BINDING_SIZE(%r10), %rax
    jae 3f
    mov GS_BINDING_NEWEST(%r10), %rax
    test %rax, %rax
    jz 2f
    cmpq $0, GS_LINK_MAP_NEXT(%rax)
    jne 3f
2:  jmp *GS_BINDING_ROUTINE(%r10)
3:  mov GS_BINDING_NEXT(%r10), %r10
    jmp 1b

4:  sub $184, %rsp
    .cfi_adjust_cfa_offset 184
    .set slot, 0
    .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    movups %\register, slot(%rsp)
    .set slot, slot + 16
    .endr
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    mov %\register, slot(%rsp)
    .set slot, slot + 8
    .endr
    mov %r11, %rdi
    mov 184(%rsp), %rsi
    call gs_bind_first_call
    .set slot, 0
    .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    movups slot(%rsp), %\register
    .set slot, slot + 16
    .endr
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    mov slot(%rsp), %\register
    .set slot, slot + 8
    .endr
    add $184, %rsp
    .cfi_adjust_cfa_offset -184
    jmp *GS_BINDING_ROUTINE(%rax)
    .cfi_endproc
    .size by_caller, . - by_caller

#elif defined(__aarch64__)

#define LANDING_PAD hint 34 /* bti c */

/* Adds the size at a position to x11. */
.macro add_size by_reference, position
    .if \by_reference
    ldr w10, [x\position]
    add w11, w11, w10
    .else
    add w11, w11, w\position
    .endif
.endm

#define START_PRODUCT mov x9, 1
#define START_FACTOR mov x11, 0
#define ADD_ONE add w11, w11, 1
#define DROP_SIGN cmp w11, 0; cneg w11, w11, lt
#define MULTIPLY mul x9, x9, x11

.macro leave_if_large name
    adrp x10, \name\()_symbol + GS_SYMBOL_GATE
    ldr x10, [x10, :lo12:\name\()_symbol + GS_SYMBOL_GATE]
    cmp x9, x10
    b.lo 1f
    b \name\()_large
1:
.endm

.macro enter name
    adrp x16, \name\()_symbol
    add x16, x16, :lo12:\name\()_symbol
    b past_gate
.endm

.macro jump name
    adrp x16, \name\()_symbol
    add x16, x16, :lo12:\name\()_symbol
    ldar x17, [x16]
    br x17
\name\()_by_caller:
    LANDING_PAD
    b by_caller
.endm

/* Adds 1 to the word at x10, and leaves what it held in x12. */
.macro count
9:  ldxr x12, [x10]
    add x13, x12, 1
    stxr w14, x13, [x10]
    cbnz w14, 9b
.endm

    .text
    .p2align 4
    .type past_gate, %function
past_gate: /* x16 is the gs_symbol, and x9 the product of the sizes. */
    .cfi_startproc
    mrs x11, tpidr_el0
    mov w15, 0
    ldr x10, [x16, GS_SYMBOL_TALLY]
    cbz x10, 2f
    ldr x12, [x10]
    cmp x9, x12
    b.hs 2f
    mov w9, GOLDEN & 0xffff
    movk w9, GOLDEN >> 16, lsl 16
    lsr x12, x11, 12
    mul w12, w12, w9
    lsr w12, w12, 32 - GS_TALLY_SHARD_BITS
    add x10, x10, x12, lsl 6
    add x10, x10, GS_TALLY_SHARD
    count
    mul w12, w12, w9
    lsr w12, w12, 32 - SAMPLING_BITS
    cbz w12, 1f
    ldar x17, [x16]
    br x17
1:  dmb ish
    add x10, x10, 8
    count
    mov w15, 1
2:  adrp x10, :gottprel:gs_entered
    ldr x10, [x10, :gottprel_lo12:gs_entered]
    add x10, x10, x11
    str x16, [x10]
    strb w15, [x10, 8]
    ldr x17, [x16, GS_SYMBOL_ENTRY]
    br x17
    .cfi_endproc
    .size past_gate, . - past_gate

    .p2align 4
    .type by_caller, %function
by_caller: /* x16 is the gs_symbol, x30 the return address. x8 may point at room for a result. */
    .cfi_startproc
    add x9, x16, GS_SYMBOL_BINDINGS
    ldar x9, [x9]
1:  cbz x9, 4f
    ldr x10, [x9, GS_BINDING_START]
    ldr x11, [x9, GS_BINDING_SIZE]
    sub x10, x30, x10
    cmp x10, x11
    b.hs 3f
    ldr x10, [x9, GS_BINDING_NEWEST]
    cbz x10, 2f
    ldr x10, [x10, GS_LINK_MAP_NEXT]
    cbnz x10, 3f
2:  ldr x17, [x9, GS_BINDING_ROUTINE]
    br x17
3:  ldr x9, [x9, GS_BINDING_NEXT]
    b 1b

4:  stp x29, x30, [sp, -224]!
    .cfi_adjust_cfa_offset 224
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
    str x8, [sp, 80]
    stp q0, q1, [sp, 96]
    stp q2, q3, [sp, 128]
    stp q4, q5, [sp, 160]
    stp q6, q7, [sp, 192]
    mov x0, x16
    mov x1, x30
    bl gs_bind_first_call
    ldr x17, [x0, GS_BINDING_ROUTINE]
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldr x8, [sp, 80]
    ldp q0, q1, [sp, 96]
    ldp q2, q3, [sp, 128]
    ldp q4, q5, [sp, 160]
    ldp q6, q7, [sp, 192]
    ldp x29, x30, [sp], 224
    .cfi_adjust_cfa_offset -224
    .cfi_restore x29
    .cfi_restore x30
    br x17
    .cfi_endproc
    .size by_caller, . - by_caller

#endif

/* In a gate's factors, the name of a size stands for the bit of its position, from 2 up. So a sum of sizes and 1
 * is the set of its terms. A sum that may be negative has this bit too. */
#define SIGNED (1 << 30)

.macro argument name
    .ifnb \name
    .set \name, .Lbit
    .endif
    .set .Lbit, .Lbit << 1
.endm

.macro multiply_by terms
    .if (\terms & (SIGNED - 1)) >> 9
    .error "a gate reads only the first eight arguments"
    .elseif \terms
    START_FACTOR
    .if \terms & 1
    ADD_ONE
    .endif
    .irp position, 0, 1, 2, 3, 4, 5, 6, 7
    .if \terms & (2 << \position)
    add_size (1-is_cblas), \position
    .endif
    .endr
    .if \terms & SIGNED
    DROP_SIGN
    .endif
    MULTIPLY
    .endif
.endm

.macro gate name
    START_PRODUCT
    multiply_by .Lfirst
    multiply_by .Lsecond
    multiply_by .Lthird
    leave_if_large \name
.endm

/* The C function behind the gate is `plain` with _past_gate added. Without it, there is no gate. */
.set .Lcpu_routine, 0
.macro function name, plain, width, optional, helper
    .section .rodata
\name\()_name:
    .asciz "\name"
\name\()_helper:
    .asciz "\helper"

    .section .data.symbols, "aw"
    .balign 8
    .globl \name\()_symbol
    .hidden \name\()_symbol
\name\()_symbol:
    .quad \name\()_by_caller, 0, 0, \name\()_name, \width
    .ifb \helper
    .quad 0, 0
    .elseif \optional
    .quad \name\()_helper, \name\()_large
    .else
    .quad \name\()_helper, 0
    .endif
    .ifb \plain
    .quad 0, 0, 0
    .else
    .quad \plain\()_past_gate, 0, .Lcpu_routine
    .endif
    .quad 0

    .text
    .p2align 5
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    LANDING_PAD
    .ifnb \plain
    gate \name
    .endif
    jump \name
    .ifnb \plain
\name\()_large:
    LANDING_PAD
    enter \name
    .endif
    .cfi_endproc
    .size \name, . - \name
.endm

.macro one_spelling name, plain, optional, helper
    function \name, \plain, 0, \optional, \helper
.endm

/* Plain, with the width of whichever library is behind it; with OpenBLAS's suffix for 64-bit integers, as in
 * NumPy 1's wheels; and with the prefix of SciPy's and NumPy 2's wheels. */
.macro four_spellings name, plain, optional, helper
    one_spelling \name, \plain, \optional, \helper
    .ifb \helper
    function \name\()64_, \plain, 8, 0
    function scipy_\name, \plain, 4, 0
    function scipy_\name\()64_, \plain, 8, 0
    .else
    function \name\()64_, \plain, 8, \optional, \helper\()64_
    function scipy_\name, \plain, 4, \optional, scipy_\helper
    function scipy_\name\()64_, \plain, 8, \optional, scipy_\helper\()64_
    .endif
.endm

#define SPELLINGS_FORTRAN four_spellings
#define SPELLINGS_LAPACK four_spellings
#define SPELLINGS_CBLAS four_spellings
#define SPELLINGS_LINPACK one_spelling
#define SPELLINGS_FORTRAN_BATCH one_spelling
#define SPELLINGS_CBLAS_BATCH one_spelling
#define SPELLINGS_CBLAS_GROUPS one_spelling

/* Whether the CPU library may lack the routine, and its helper but for the first letter. */
#define HELPER_ALONE 0, NO_HELPER,
#define HELPER_WITH(stem) 0, HELPER, stem
#define HELPER_BUILT_ON(stem) 1, HELPER, stem
#define HELPER(precision, stem) precision##stem##_
#define NO_HELPER(precision, stem)

#define ARGUMENT(precision, passing, reader, type, name) argument IF_##passing(name);
#define IF_INTEGER(name) name
#define IF_OPTION(name)
#define IF_SCALAR(name)
#define IF_REAL_SCALAR(name)
#define IF_ADDRESS(name)

#define EXPORT(interface, precision, symbol, row) \
    EXPORT_(GS_IS_CBLAS_##interface, SPELLINGS_##interface, precision, symbol, GS_UNPACK row)
#define EXPORT_(...) EXPORT_NAME(__VA_ARGS__)
#define EXPORT_NAME(cblas, spellings, precision, symbol, arguments, optional, helper, stem, flops, first, second, \
                    third, ...)                                                                                  \
    .set is_cblas, cblas;                                                                                        \
    .set .Lbit, 2 << is_cblas;                                                                                   \
    GS_FOR_ARGUMENTS(ARGUMENT, precision, arguments)                                                             \
    .set .Lfirst, first;                                                                                         \
    .set .Lsecond, second;                                                                                       \
    .set .Lthird, third;                                                                                         \
    spellings symbol, symbol, optional, helper(precision, stem);

.macro forward names:vararg
    .irp name, \names
    function \name, , 0, 0
    .endr
.endm

/* A gate's factors, as sums of these bits. */
#define AT(position) (2 << position)

.macro cpu_routine name, plain, cblas, first, second, third
    .set is_cblas, \cblas
    .set .Lfirst, \first
    .set .Lsecond, \second
    .set .Lthird, \third
    four_spellings \name, \plain, 0
.endm

#define NEXT .set .Lcpu_routine, .Lcpu_routine + 1;
#define COPY_GATE AT(0), AT(0), (AT(2) | AT(4) | SIGNED)
#define COPY(name) \
    cpu_routine name##_, gs_copy, 0, COPY_GATE; cpu_routine cblas_##name, gs_cblas_copy, 1, COPY_GATE; NEXT
#define NORM(name) cpu_routine name##_, gs_norm, 0, AT(1), AT(2), 0; NEXT
#define OTHER(name, words) cpu_routine name##_, gs_other, 0, 0, 0, 0; NEXT

.macro mark name
    .section .data.symbols, "aw"
    .balign 8
    .globl \name
    .hidden \name
\name:
.endm

mark gs_symbols
#define ROW(id, name, complex_name, precisions, kind, gate, helper, names, arguments) \
    GS_FOR_NAMES(EXPORT, (arguments, HELPER_##helper, GS_##gate, 0, 0, 0, 0), precisions, names)
#include "src/call/routines.def"
#include "src/call/cpu_routines.def"
#include "shim/forwarded.def"
/* What libblastrampoline's lbt_forward calls to learn a library's suffix, width and conventions. */
.irp name, isamax_64_, sdot_64_, cdotc_64_, zdotc_64_, cblas_zdotc_sub64_
function \name, , 8, 0
.endr
mark gs_symbols_end

/* The linker exports a program's own error handlers only if a library on its command line refers to them. */
    .data
    .balign 8
    .weak xerbla_, cblas_xerbla
    .quad xerbla_, cblas_xerbla

    .section .note.GNU-stack, "", %progbits
