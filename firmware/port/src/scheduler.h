/* What scheduler.c, task.c and link.c know of a task. */
#pragma once

#include <ucontext.h>

#include "freertos/task.h"
#include "port.h"

/* The host's frames are larger than Xtensa's, so each task has far more stack than it asked for. */
enum { MAX_TASKS = 64, HOST_STACK = 512 << 10 };

struct tskTaskControlBlock {
    bool alive, blocked, suspended;
    UBaseType_t priority;
    BaseType_t core;
    /* turn orders the ready tasks of one priority. */
    uint64_t turn;
    /* debt is work that has been done, and has yet to take its time on a core. */
    int64_t debt;
    /* busy is the time on a core since the task last blocked. */
    int64_t busy;
    int64_t wake_at, held_until;
    const void *waits_for;

    /* The call to the chip whose answer is to come. */
    uint32_t ticket;
    const struct chip_call *call;
    struct chip_answer answer;

    uint32_t notification;
    bool notified;

    TaskFunction_t function;
    void *argument;
    char name[configMAX_TASK_NAME_LEN];
    /* footprint is what the chip's heap gives for its stack and control block. */
    void *footprint;
    uint32_t stack_asked;
    char *stack;
    uintptr_t deepest;
    /* site is where it last was in the firmware's own code. */
    uint32_t site;
    void *fake_stack;
    ucontext_t context;
};

/* Only the first task_slots tasks have ever been used. */
extern struct tskTaskControlBlock tasks[MAX_TASKS];
extern size_t task_slots;
extern TaskHandle_t running;
/* scheduler_budget is how many more blocks the running task may run before it has to pay. */
extern int64_t scheduler_budget;

/* scheduler_add gives a task whose fields are set its stack, and readies it. */
void scheduler_add(TaskHandle_t task);
/* scheduler_yield puts the running task behind others of its priority. May switch. */
void scheduler_yield(void);
/* scheduler_blocks counts the basic blocks that the firmware has run. */
int64_t scheduler_blocks(void);
/* scheduler_busy_wait is the time that the firmware has spent in port_busy_wait. */
int64_t scheduler_busy_wait(void);
/* task_report_stacks tells the chip of each stack that has grown. */
void task_report_stacks(void);
