/* FreeRTOS's queues, and the semaphores and mutexes that are made of them. Mutexes inherit no priority. */
#include <string.h>

#include "esp_heap_caps.h"
#include "freertos/semphr.h"
#include "port.h"

struct QueueDefinition {
    UBaseType_t length, item_size, count, head;
    bool is_mutex;
    TaskHandle_t holder;
    UBaseType_t recursion;
    char items[];
};

QueueHandle_t xQueueCreate(UBaseType_t length, UBaseType_t item_size) {
    configASSERT(length > 0);
    QueueHandle_t queue = heap_caps_calloc(1, sizeof *queue + (size_t)length * item_size, MALLOC_CAP_INTERNAL);
    if (queue != NULL) {
        queue->length = length;
        queue->item_size = item_size;
    }
    return queue;
}

void vQueueDelete(QueueHandle_t queue) {
    configASSERT(queue);
    port_sync();
    heap_caps_free(queue);
}

static char *item_at(QueueHandle_t queue, UBaseType_t index) {
    return queue->items + (size_t)((queue->head + index) % queue->length) * queue->item_size;
}

/* await_count waits for the queue's count to be any other than this. */
static bool await_count(QueueHandle_t queue, UBaseType_t other_than, TickType_t ticks) {
    port_sync();
    heap_touch(queue);
    for (int64_t deadline = port_deadline(ticks); queue->count == other_than;) {
        if (!port_wait(queue, deadline)) {
            return false;
        }
        heap_touch(queue);
    }
    return true;
}

BaseType_t xQueueGenericSend(QueueHandle_t queue, const void *item, TickType_t ticks, BaseType_t position) {
    configASSERT(queue);
    configASSERT(item != NULL || queue->item_size == 0);
    if (position == queueOVERWRITE) {
        configASSERT(queue->length == 1);
        port_sync();
        queue->count = 0;
    } else if (!await_count(queue, queue->length, ticks)) {
        return errQUEUE_FULL;
    }
    if (queue->is_mutex) {
        configASSERT(queue->holder == xTaskGetCurrentTaskHandle());
        queue->holder = NULL;
    }
    if (position == queueSEND_TO_FRONT) {
        queue->head = (queue->head + queue->length - 1) % queue->length;
    }
    if (item != NULL) {
        memcpy(item_at(queue, position == queueSEND_TO_FRONT ? 0 : queue->count), item, queue->item_size);
    }
    queue->count++;
    port_signal(queue);
    return pdPASS;
}

BaseType_t xQueuePeek(QueueHandle_t queue, void *item, TickType_t ticks) {
    configASSERT(queue);
    configASSERT(item != NULL || queue->item_size == 0);
    if (!await_count(queue, 0, ticks)) {
        return errQUEUE_EMPTY;
    }
    if (item != NULL) {
        memcpy(item, item_at(queue, 0), queue->item_size);
    }
    return pdPASS;
}

BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t ticks) {
    if (xQueuePeek(queue, item, ticks) != pdPASS) {
        return errQUEUE_EMPTY;
    }
    queue->head = (queue->head + 1) % queue->length;
    queue->count--;
    queue->holder = queue->is_mutex ? xTaskGetCurrentTaskHandle() : NULL;
    port_wake(queue, 0);
    return pdPASS;
}

BaseType_t xQueueReset(QueueHandle_t queue) {
    configASSERT(queue);
    port_sync();
    queue->count = 0;
    port_signal(queue);
    return pdPASS;
}

UBaseType_t uxQueueMessagesWaiting(QueueHandle_t queue) {
    configASSERT(queue);
    port_sync();
    return queue->count;
}

UBaseType_t uxQueueSpacesAvailable(QueueHandle_t queue) {
    UBaseType_t count = uxQueueMessagesWaiting(queue);
    return queue->length - count;
}

SemaphoreHandle_t xSemaphoreCreateCounting(UBaseType_t most, UBaseType_t initial) {
    configASSERT(initial <= most);
    SemaphoreHandle_t semaphore = xQueueCreate(most, 0);
    if (semaphore != NULL) {
        semaphore->count = initial;
    }
    return semaphore;
}

SemaphoreHandle_t xSemaphoreCreateMutex(void) {
    SemaphoreHandle_t mutex = xSemaphoreCreateCounting(1, 1);
    if (mutex != NULL) {
        mutex->is_mutex = true;
    }
    return mutex;
}

BaseType_t xSemaphoreTakeRecursive(SemaphoreHandle_t mutex, TickType_t ticks) {
    configASSERT(mutex);
    if (mutex->holder != xTaskGetCurrentTaskHandle() && xSemaphoreTake(mutex, ticks) != pdPASS) {
        return pdFAIL;
    }
    mutex->recursion++;
    return pdPASS;
}

BaseType_t xSemaphoreGiveRecursive(SemaphoreHandle_t mutex) {
    configASSERT(mutex);
    if (mutex->holder != xTaskGetCurrentTaskHandle()) {
        return pdFAIL;
    }
    return --mutex->recursion > 0 ? pdPASS : xSemaphoreGive(mutex);
}
