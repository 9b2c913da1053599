/* FreeRTOS's tasks and their notifications. */
#include <stdio.h>

#include "esp_heap_caps.h"
#include "freertos/idf_additions.h"
#include "scheduler.h"

enum { CONTROL_BLOCK_BYTES = 352 };

/* reported is how much of each slot's stack the chip has been told of. */
static uintptr_t reported[MAX_TASKS];

static uintptr_t stack_used(TaskHandle_t task) { return (uintptr_t)(task->stack + HOST_STACK) - task->deepest; }

void task_report_stacks(void) {
    for (size_t i = 0; i < task_slots; i++) {
        if (stack_used(&tasks[i]) > reported[i]) {
            reported[i] = stack_used(&tasks[i]);
            CHIP_POST("task.stack", .arg = {(int64_t)reported[i]}, .text = {tasks[i].name});
        }
    }
}

static TaskHandle_t or_running(TaskHandle_t task) {
    port_sync();
    if (task != NULL && !task->alive) {
        port_panic("deleted-task",
                   "Guru Meditation Error: Core  0 panic'ed (LoadProhibited). Exception was unhandled.");
    }
    return task != NULL ? task : running;
}

BaseType_t xTaskCreatePinnedToCoreWithCaps(TaskFunction_t function, const char *name, uint32_t stack_bytes,
                                           void *argument, UBaseType_t priority, TaskHandle_t *created, BaseType_t core,
                                           UBaseType_t caps) {
    port_sync();
    configASSERT(priority < configMAX_PRIORITIES);
    configASSERT((core >= 0 && core < portNUM_PROCESSORS) || core == tskNO_AFFINITY);
    size_t slot = 0;
    while (slot < task_slots && tasks[slot].alive) {
        slot++;
    }
    void *footprint = slot < MAX_TASKS ? heap_caps_malloc(stack_bytes + CONTROL_BLOCK_BYTES, caps) : NULL;
    if (footprint == NULL) {
        return errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY;
    }
    TaskHandle_t task = &tasks[slot];
    *task = (struct tskTaskControlBlock){.function = function,
                                         .argument = argument,
                                         .priority = priority,
                                         .core = core,
                                         .footprint = footprint,
                                         .stack_asked = stack_bytes};
    (void)snprintf(task->name, sizeof task->name, "%s", name != NULL ? name : "");
    reported[slot] = 0;
    scheduler_add(task);
    if (created != NULL) {
        *created = task;
    }
    port_sync();
    return pdPASS;
}

BaseType_t xTaskCreatePinnedToCore(TaskFunction_t function, const char *name, uint32_t stack_bytes, void *argument,
                                   UBaseType_t priority, TaskHandle_t *created, BaseType_t core) {
    return xTaskCreatePinnedToCoreWithCaps(function, name, stack_bytes, argument, priority, created, core,
                                           MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT);
}

void vTaskDelete(TaskHandle_t task) {
    task = or_running(task);
    task_report_stacks();
    heap_caps_free(task->footprint);
    task->alive = false;
    port_sync();
}

void vTaskSuspend(TaskHandle_t task) {
    or_running(task)->suspended = true;
    port_sync();
}

void vTaskResume(TaskHandle_t task) {
    configASSERT(task);
    or_running(task)->suspended = false;
    port_sync();
}

void vTaskDelay(TickType_t ticks) {
    port_sync();
    if (!port_wait(NULL, port_deadline(ticks))) {
        scheduler_yield();
    }
}

BaseType_t xTaskDelayUntil(TickType_t *previous, TickType_t period) {
    TickType_t passed = xTaskGetTickCount() - *previous;
    *previous += period;
    vTaskDelay(passed < period ? period - passed : 0);
    return passed < period;
}

TickType_t xTaskGetTickCount(void) {
    port_sync();
    return (TickType_t)(port_now() / PORT_TICK);
}

TaskHandle_t xTaskGetCurrentTaskHandle(void) { return running; }

char *pcTaskGetName(TaskHandle_t task) { return or_running(task)->name; }

UBaseType_t uxTaskPriorityGet(TaskHandle_t task) { return or_running(task)->priority; }

void vTaskPrioritySet(TaskHandle_t task, UBaseType_t priority) {
    configASSERT(priority < configMAX_PRIORITIES);
    or_running(task)->priority = priority;
    port_sync();
}

BaseType_t xPortGetCoreID(void) { return running->core == tskNO_AFFINITY ? 0 : running->core; }

UBaseType_t uxTaskGetNumberOfTasks(void) {
    UBaseType_t count = 0;
    for (size_t i = 0; i < task_slots; i++) {
        count += tasks[i].alive;
    }
    return count;
}

UBaseType_t uxTaskGetStackHighWaterMark(TaskHandle_t task) {
    task = or_running(task);
    return stack_used(task) < task->stack_asked ? task->stack_asked - (UBaseType_t)stack_used(task) : 0;
}

BaseType_t xTaskNotify(TaskHandle_t task, uint32_t value, eNotifyAction action) {
    configASSERT(task);
    task = or_running(task);
    if (action == eSetValueWithoutOverwrite && task->notified) {
        return pdFAIL;
    }
    if (action == eSetBits) {
        task->notification |= value;
    } else if (action == eIncrement) {
        task->notification++;
    } else if (action != eNoAction) {
        task->notification = value;
    }
    task->notified = true;
    port_signal(&task->notification);
    return pdPASS;
}

BaseType_t xTaskNotifyWait(uint32_t clear_on_entry, uint32_t clear_on_exit, uint32_t *value, TickType_t ticks) {
    port_sync();
    if (!running->notified) {
        running->notification &= ~clear_on_entry;
        port_wait(&running->notification, port_deadline(ticks));
    }
    if (value != NULL) {
        *value = running->notification;
    }
    if (!running->notified) {
        return pdFALSE;
    }
    running->notification &= ~clear_on_exit;
    running->notified = false;
    return pdTRUE;
}

uint32_t ulTaskNotifyTake(BaseType_t clear, TickType_t ticks) {
    port_sync();
    if (running->notification == 0) {
        port_wait(&running->notification, port_deadline(ticks));
    }
    uint32_t count = running->notification;
    running->notification = clear || count == 0 ? 0 : count - 1;
    running->notified = false;
    return count;
}
