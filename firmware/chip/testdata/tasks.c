/* Tasks, their priorities and cores, and their notifications. */
#include <string.h>

#include "check.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"

static volatile int counts[3];
static TaskHandle_t main_task;

static void count(void *counter) {
    for (;;) {
        ++*(volatile int *)counter;
    }
}

static TaskHandle_t counting(int i, UBaseType_t priority, BaseType_t core) {
    TaskHandle_t task = NULL;
    CHECK_EQUAL(xTaskCreatePinnedToCore(count, "count", 2048, (void *)&counts[i], priority, &task, core), pdPASS);
    return task;
}

/* progress is how far each counter gets in so many ticks. */
static const int *progress(TickType_t ticks) {
    static int made[3];
    int before[] = {counts[0], counts[1], counts[2]};
    vTaskDelay(ticks);
    for (int i = 0; i < 3; i++) {
        made[i] = counts[i] - before[i];
    }
    return made;
}

static void delays(void) {
    vTaskDelay(1);
    TickType_t began = xTaskGetTickCount();
    int64_t began_us = esp_timer_get_time();
    vTaskDelay(pdMS_TO_TICKS(259));
    CHECK_EQUAL(xTaskGetTickCount() - began, 25);
    CHECK_RANGE(esp_timer_get_time() - began_us, 249900, 250100);

    TickType_t previous = began = xTaskGetTickCount();
    esp_rom_delay_us(30000);
    CHECK(xTaskDelayUntil(&previous, 5));
    CHECK_EQUAL(xTaskGetTickCount() - began, 5);
    vTaskDelay(9);
    CHECK(!xTaskDelayUntil(&previous, 5));
    CHECK_EQUAL(previous - began, 10);
}

static void cores(void) {
    vTaskPrioritySet(NULL, 10);
    CHECK_EQUAL(uxTaskPriorityGet(NULL), 10);
    UBaseType_t before = uxTaskGetNumberOfTasks();
    TaskHandle_t low = counting(0, 2, 1), high = counting(1, 3, 1), beside = counting(2, 2, 0);
    CHECK_EQUAL(uxTaskGetNumberOfTasks(), before + 3);
    vTaskDelay(1);
    const int *made = progress(10);
    CHECK_EQUAL(made[0], 0);
    CHECK_RANGE(100.0 * made[2] / made[1], 95, 105);

    vTaskPrioritySet(low, 3); /* equals take turns */
    made = progress(20);
    CHECK_RANGE(100.0 * made[0] / made[2], 44, 56);
    CHECK_RANGE(100.0 * made[1] / made[2], 44, 56);

    vTaskSuspend(beside);
    CHECK_EQUAL(progress(2)[2], 0);
    vTaskResume(beside);
    CHECK(progress(2)[2] > 0);

    static portMUX_TYPE lock = portMUX_INITIALIZER_UNLOCKED;
    portENTER_CRITICAL(&lock);
    int stopped_at = counts[0] + counts[1];
    esp_rom_delay_us(20000);
    CHECK_EQUAL(counts[0] + counts[1], stopped_at);
    portEXIT_CRITICAL(&lock);

    vTaskDelete(low);
    vTaskDelete(high);
    vTaskDelete(beside);
    CHECK_EQUAL(uxTaskGetNumberOfTasks(), before);
}

static void notify(void *unused) {
    volatile char deep[1000];
    deep[counts[0] & 1] = deep[999] = 1;
    CHECK(strcmp(pcTaskGetName(NULL), "a name that is ") == 0);
    CHECK_EQUAL(xPortGetCoreID(), 1);
    CHECK_RANGE(uxTaskGetStackHighWaterMark(NULL), 5000, 7192);
    vTaskDelay(3);
    xTaskNotify(main_task, deep[999] << 4, eSetBits);
    vTaskDelete(NULL);
}

static void notifications(void) {
    main_task = xTaskGetCurrentTaskHandle();
    uint32_t value = 0;
    size_t heap = esp_get_free_heap_size();
    xTaskCreatePinnedToCore(notify, "a name that is too long", 8192, NULL, 1, NULL, 1);
    CHECK_RANGE(heap - esp_get_free_heap_size(), 8192, 9000);
    CHECK(!xTaskNotifyWait(0, 0, &value, 1));
    CHECK(xTaskNotifyWait(0, UINT32_MAX, &value, portMAX_DELAY));
    CHECK_EQUAL(value, 16);
    vTaskDelay(1);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);

    for (int i = 0; i < 3; i++) {
        xTaskNotifyGive(main_task);
    }
    CHECK_EQUAL(xTaskNotify(main_task, 9, eSetValueWithoutOverwrite), pdFAIL);
    CHECK_EQUAL(ulTaskNotifyTake(pdFALSE, 0), 3);
    CHECK_EQUAL(ulTaskNotifyTake(pdTRUE, 0), 2);
    CHECK_EQUAL(ulTaskNotifyTake(pdTRUE, 1), 0);
}

void app_main(void) {
    delays();
    cores();
    notifications();
    CHECK_EQUAL(xTaskCreate(count, "huge", 1 << 20, NULL, 1, NULL), errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY);
    DONE();
}
