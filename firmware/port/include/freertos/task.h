#pragma once

#include "freertos/portmacro.h"

typedef struct tskTaskControlBlock *TaskHandle_t;
typedef void (*TaskFunction_t)(void *);
typedef enum { eNoAction, eSetBits, eIncrement, eSetValueWithOverwrite, eSetValueWithoutOverwrite } eNotifyAction;

#define tskNO_AFFINITY 0x7FFFFFFF
#define tskIDLE_PRIORITY 0U

BaseType_t xTaskCreatePinnedToCore(TaskFunction_t function, const char *name, uint32_t stack_bytes, void *argument,
                                   UBaseType_t priority, TaskHandle_t *created, BaseType_t core);
BaseType_t xTaskCreatePinnedToCoreWithCaps(TaskFunction_t function, const char *name, uint32_t stack_bytes,
                                           void *argument, UBaseType_t priority, TaskHandle_t *created, BaseType_t core,
                                           UBaseType_t caps);
#define xTaskCreate(...) xTaskCreatePinnedToCore(__VA_ARGS__, tskNO_AFFINITY)
#define xTaskCreateWithCaps(function, name, stack_bytes, argument, priority, created, caps)                            \
    xTaskCreatePinnedToCoreWithCaps(function, name, stack_bytes, argument, priority, created, tskNO_AFFINITY, caps)

void vTaskDelete(TaskHandle_t task);
#define vTaskDeleteWithCaps vTaskDelete
void vTaskSuspend(TaskHandle_t task);
void vTaskResume(TaskHandle_t task);
void vTaskDelay(TickType_t ticks);
BaseType_t xTaskDelayUntil(TickType_t *previous, TickType_t period);
#define vTaskDelayUntil(previous, period) ((void)xTaskDelayUntil(previous, period))
#define taskYIELD() vTaskDelay(0)
#define taskENTER_CRITICAL vPortEnterCritical
#define taskEXIT_CRITICAL vPortExitCritical

TickType_t xTaskGetTickCount(void);
TaskHandle_t xTaskGetCurrentTaskHandle(void);
char *pcTaskGetName(TaskHandle_t task);
UBaseType_t uxTaskPriorityGet(TaskHandle_t task);
void vTaskPrioritySet(TaskHandle_t task, UBaseType_t priority);
UBaseType_t uxTaskGetNumberOfTasks(void);
UBaseType_t uxTaskGetStackHighWaterMark(TaskHandle_t task);

BaseType_t xTaskNotify(TaskHandle_t task, uint32_t value, eNotifyAction action);
BaseType_t xTaskNotifyWait(uint32_t clear_on_entry, uint32_t clear_on_exit, uint32_t *value, TickType_t ticks);
uint32_t ulTaskNotifyTake(BaseType_t clear, TickType_t ticks);
#define xTaskNotifyGive(task) xTaskNotify(task, 0, eIncrement)
#define vTaskNotifyGiveFromISR(task, woken) ((void)(woken), (void)xTaskNotifyGive(task))
