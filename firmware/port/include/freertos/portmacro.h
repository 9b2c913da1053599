#pragma once

#include <stdint.h>

#include "esp_heap_caps.h"
#include "esp_rom_sys.h"
#include "esp_system.h"

typedef int BaseType_t;
typedef unsigned UBaseType_t;
typedef uint32_t TickType_t;
typedef uint8_t StackType_t;

#define portMAX_DELAY UINT32_MAX
#define portTICK_PERIOD_MS (1000 / CONFIG_FREERTOS_HZ)
#define portNUM_PROCESSORS 2

typedef struct {
    uint32_t owner, count;
} portMUX_TYPE;

#define portMUX_INITIALIZER_UNLOCKED                                                                                   \
    { 0, 0 }
#define portMUX_INITIALIZE(lock) (*(lock) = (portMUX_TYPE){0, 0})

void vPortEnterCritical(portMUX_TYPE *lock);
void vPortExitCritical(portMUX_TYPE *lock);
BaseType_t xPortGetCoreID(void);

#define portENTER_CRITICAL vPortEnterCritical
#define portEXIT_CRITICAL vPortExitCritical
#define portENTER_CRITICAL_ISR vPortEnterCritical
#define portEXIT_CRITICAL_ISR vPortExitCritical
/* An interrupt's handler runs as a task, and whoever it wakes is scheduled without being asked for. */
#define portYIELD_FROM_ISR(...) ((void)0)
