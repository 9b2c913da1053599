/* The registers of code that a signal has interrupted, on each kind of host. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)

static inline uintptr_t machine_pc(const ucontext_t *context) { return (uintptr_t)context->uc_mcontext.gregs[REG_RIP]; }

static inline bool machine_jumps_to_itself(const ucontext_t *context) {
    const uint8_t *code = (const uint8_t *)machine_pc(context);
    return code[0] == 0xeb && code[1] == 0xfe;
}

/* machine_call has the code call a MACHINE_CALLED function, which never returns. */
#define MACHINE_CALLED __attribute__((force_align_arg_pointer))
static inline void machine_call(ucontext_t *context, void (*function)(void)) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RSP] -= (greg_t)sizeof(greg_t);
    *(greg_t *)registers[REG_RSP] = registers[REG_RIP] + 1;
    registers[REG_RIP] = (greg_t)function;
}

/* machine_undo_call goes back into the call that has just been made. */
static inline void machine_undo_call(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
    registers[REG_RSP] += (greg_t)sizeof(greg_t);
}

#elif defined(__aarch64__)

#define MACHINE_CALLED

enum { LINK_REGISTER = 30, INSTRUCTION_BYTES = 4 };

static inline uintptr_t machine_pc(const ucontext_t *context) { return context->uc_mcontext.pc; }

static inline bool machine_jumps_to_itself(const ucontext_t *context) {
    return *(const uint32_t *)machine_pc(context) == 0x14000000;
}

static inline void machine_call(ucontext_t *context, void (*function)(void)) {
    context->uc_mcontext.regs[LINK_REGISTER] = context->uc_mcontext.pc + INSTRUCTION_BYTES;
    context->uc_mcontext.pc = (uintptr_t)function;
}

static inline void machine_undo_call(ucontext_t *context) {
    context->uc_mcontext.pc = context->uc_mcontext.regs[LINK_REGISTER] - INSTRUCTION_BYTES;
}

#else
#error "firmware can be simulated only on x86-64 and arm64"
#endif
