/* A relay calls its target with the registers and the stack arguments that it got, and returns what that returns,
 * so any convention works. Meanwhile gs_innermost_relay names it. See forwarder.h.
 *
 * Frames are aligned to 16 bytes, which leaves four bits of a frame's address for the depth of nesting. No LAPACK
 * nests 16 exported names, so that is a loop. An error handler need not return, and the relay that it has left
 * behind is told by its frame, which is not above the new one. */
#include "src/cpu/forwarder.h"

#define DEPTH_MASK 15

    .text
    .p2align 4
    .globl gs_relay_code
    .hidden gs_relay_code
    .type gs_relay_code, %function
gs_relay_code:
    .cfi_startproc
    .set .Lindex, 0
    .rept GS_RELAY_COUNT
#if defined(__x86_64__)
    endbr64
    mov $.Lindex, %r11d
    jmp relay
#elif defined(__aarch64__)
    hint 34 /* bti c */
    mov x16, .Lindex
    b relay
#endif
    .balign GS_RELAY_CODE_BYTES
    .set .Lindex, .Lindex + 1
    .endr
    .cfi_endproc
    .size gs_relay_code, . - gs_relay_code

    .type relay, %function
relay:
    .cfi_startproc

#if defined(__x86_64__)

/* r11 is the index. The outer relay's three words are kept below rbp. */
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov gs_innermost_relay@gottpoff(%rip), %r10
    lea DEPTH_MASK(%rbp), %rax
    cmp %fs:(%r10), %rax
    mov $0, %eax
    cmovb %fs:(%r10), %rax
    push %rax
    push %fs:8(%r10)
    push %fs:16(%r10)
    push %r11
    inc %eax
    and $DEPTH_MASK, %eax
    jz 2f
1:  or %rbp, %rax
    mov %rax, %fs:(%r10)
    mov %r11, %fs:8(%r10)
    lea gs_relay_targets(%rip), %rax
    mov (%rax, %r11, 8), %r11
    mov %r11, %fs:16(%r10)
    .set .Lword, GS_RELAY_STACK_WORDS
    .rept GS_RELAY_STACK_WORDS
    push 8 + 8 * .Lword(%rbp)
    .set .Lword, .Lword - 1
    .endr
    call *%r11
    mov gs_innermost_relay@gottpoff(%rip), %r10
    .irp word, 0, 1, 2
    mov -8 - 8 * \word(%rbp), %r11
    mov %r11, %fs:8 * \word(%r10)
    .endr
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
    .cfi_restore_state

2:  .irp register, rdi, rsi, rdx, rcx, r8, r9, r10, r11
    push %\register
    .endr
    sub $128, %rsp
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\i, 16 * \i(%rsp)
    .endr
    call gs_break_loop
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \i(%rsp), %xmm\i
    .endr
    add $128, %rsp
    .irp register, r11, r10, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
    .endr
    mov $1, %eax
    jmp 1b

#elif defined(__aarch64__)

.macro locate_innermost
    mrs x9, tpidr_el0
    adrp x10, :gottprel:gs_innermost_relay
    ldr x10, [x10, :gottprel_lo12:gs_innermost_relay]
    add x9, x9, x10
.endm

/* x16 is the index. The outer relay's three words are kept above the frame record. */
    stp x29, x30, [sp, -48]!
    .cfi_adjust_cfa_offset 48
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    .cfi_def_cfa_register x29
    sub sp, sp, 8 * GS_RELAY_STACK_WORDS
    locate_innermost
    ldp x11, x12, [x9]
    ldr x13, [x9, 16]
    add x10, x29, DEPTH_MASK
    cmp x10, x11
    csel x11, x11, xzr, lo
    stp x11, x12, [x29, 16]
    str x13, [x29, 32]
    add x11, x11, 1
    ands x11, x11, DEPTH_MASK
    b.eq 2f
1:  orr x11, x11, x29
    adrp x10, gs_relay_targets
    add x10, x10, :lo12:gs_relay_targets
    ldr x17, [x10, x16, lsl 3]
    stp x11, x16, [x9]
    str x17, [x9, 16]
    .set .Lbyte, 0
    .rept GS_RELAY_STACK_WORDS / 2
    ldp x10, x11, [x29, 48 + .Lbyte]
    stp x10, x11, [sp, .Lbyte]
    .set .Lbyte, .Lbyte + 16
    .endr
    blr x17
    locate_innermost
    ldp x11, x12, [x29, 16]
    ldr x13, [x29, 32]
    stp x11, x12, [x9]
    str x13, [x9, 16]
    .cfi_remember_state
    mov sp, x29
    ldp x29, x30, [sp], 48
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_restore_state

.macro each_argument_pair move
    \move x0, x1, [sp]
    \move x2, x3, [sp, 16]
    \move x4, x5, [sp, 32]
    \move x6, x7, [sp, 48]
    \move x8, x16, [sp, 64]
    \move d0, d1, [sp, 80]
    \move d2, d3, [sp, 96]
    \move d4, d5, [sp, 112]
    \move d6, d7, [sp, 128]
.endm

2:  each_argument_pair stp
    bl gs_break_loop
    each_argument_pair ldp
    locate_innermost
    mov x11, 1
    b 1b

#endif

    .cfi_endproc
    .size relay, . - relay

    .section .note.GNU-stack, "", %progbits
