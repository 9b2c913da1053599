#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "freertos/portmacro.h"
#include "sdkconfig.h"

#define configTICK_RATE_HZ CONFIG_FREERTOS_HZ
#define configMAX_PRIORITIES 25
#define configMAX_TASK_NAME_LEN CONFIG_FREERTOS_MAX_TASK_NAME_LEN
#define configMINIMAL_STACK_SIZE 1536

_Noreturn void sealed___assert_fail(const char *expression, const char *file, unsigned line, const char *function);
#define configASSERT(holds) ((holds) ? (void)0 : sealed___assert_fail(#holds, __FILE__, __LINE__, __func__))

#define pdFALSE 0
#define pdTRUE 1
#define pdFAIL pdFALSE
#define pdPASS pdTRUE
#define errQUEUE_EMPTY 0
#define errQUEUE_FULL 0
#define errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY (-1)

/* The product is 32 bits wide, as on the chip, where a long delay overflows it. */
#define pdMS_TO_TICKS(ms) ((TickType_t)((TickType_t)(ms) * (TickType_t)configTICK_RATE_HZ / 1000U))
#define pdTICKS_TO_MS(ticks) ((TickType_t)((uint64_t)(ticks)*1000U / configTICK_RATE_HZ))

/* As in ESP-IDF, this brings tasks, queues, semaphores and event groups with it. */
#include "freertos/idf_additions.h"
