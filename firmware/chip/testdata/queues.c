/* Queues, semaphores and event groups. */
#include "check.h"
#include "freertos/FreeRTOS.h"

/* A sanitized task may stall for less than this after it has woken another. */
enum { STALL_TICKS = 7 };

static QueueHandle_t queue;
static SemaphoreHandle_t mutex;
static EventGroupHandle_t group;

static int received(TickType_t ticks) {
    int item = 0;
    return xQueueReceive(queue, &item, ticks) == pdPASS ? item : -1;
}

static void produce(void *unused) {
    for (int i = 0; i < 100; i++) {
        CHECK(xQueueSend(queue, &i, portMAX_DELAY));
    }
    vTaskDelete(NULL);
}

static void queues(void) {
    queue = xQueueCreate(3, sizeof(int));
    CHECK(xQueueSend(queue, &(int){1}, 0) && xQueueSend(queue, &(int){2}, 0) && xQueueSendToFront(queue, &(int){3}, 0));
    CHECK_EQUAL(uxQueueSpacesAvailable(queue), 0);
    TickType_t began = xTaskGetTickCount();
    CHECK_EQUAL(xQueueSend(queue, &(int){4}, 7), errQUEUE_FULL);
    CHECK_EQUAL(xTaskGetTickCount() - began, 7);
    int first = 0;
    CHECK(xQueuePeek(queue, &first, 0) && first == 3);
    CHECK(received(0) == 3 && received(0) == 1);
    CHECK_EQUAL(uxQueueMessagesWaiting(queue), 1);
    xQueueReset(queue);
    CHECK_EQUAL(received(2), -1);

    xTaskCreate(produce, "produce", 2048, NULL, 5, NULL);
    for (int i = 0; i < 100; i++) {
        CHECK_EQUAL(received(STALL_TICKS), i);
    }
    vQueueDelete(queue);

    queue = xQueueCreate(1, sizeof(int));
    CHECK(xQueueOverwrite(queue, &(int){1}) && xQueueOverwrite(queue, &(int){2}) && received(0) == 2);
    vQueueDelete(queue);
}

static int total;

static void add(void *done) {
    for (int i = 0; i < 20; i++) {
        xSemaphoreTake(mutex, portMAX_DELAY);
        int seen = total;
        esp_rom_delay_us(100);
        total = seen + 1;
        xSemaphoreGive(mutex);
    }
    xSemaphoreGive(done);
    vTaskDelete(NULL);
}

static void semaphores(void) {
    SemaphoreHandle_t binary = xSemaphoreCreateBinary(), done = xSemaphoreCreateCounting(2, 0);
    CHECK(!xSemaphoreTake(binary, 0) && xSemaphoreGive(binary) && !xSemaphoreGive(binary) && xSemaphoreTake(binary, 0));

    mutex = xSemaphoreCreateMutex();
    CHECK(!xSemaphoreGive(mutex));
    xTaskCreate(add, "add", 2048, done, 5, NULL);
    xTaskCreate(add, "add", 2048, done, 5, NULL);
    CHECK(xSemaphoreTake(done, 10) && xSemaphoreTake(done, 10));
    CHECK_EQUAL(total, 40);
    CHECK(xSemaphoreTake(mutex, 0) && !xSemaphoreTake(mutex, 1));
    vSemaphoreDelete(mutex);

    mutex = xSemaphoreCreateRecursiveMutex();
    CHECK(xSemaphoreTakeRecursive(mutex, 0) && xSemaphoreTakeRecursive(mutex, 0) && xSemaphoreGiveRecursive(mutex));
    CHECK_EQUAL(uxSemaphoreGetCount(mutex), 0);
    CHECK(xSemaphoreGiveRecursive(mutex) && !xSemaphoreGiveRecursive(mutex));
    vSemaphoreDelete(mutex);
    vSemaphoreDelete(binary);
    vSemaphoreDelete(done);
}

static void pulse(void *unused) {
    vTaskDelay(2);
    xEventGroupSetBits(group, BIT1);
    xEventGroupClearBits(group, BIT1);
    vTaskDelete(NULL);
}

static void take_bit_2(void *unused) { xEventGroupWaitBits(group, BIT2, pdTRUE, pdTRUE, portMAX_DELAY); }

static void event_groups(void) {
    group = xEventGroupCreate();
    CHECK_EQUAL(xEventGroupSetBits(group, BIT0), BIT0);
    CHECK_EQUAL(xEventGroupWaitBits(group, BIT0 | BIT1, pdTRUE, pdTRUE, 1), BIT0);
    CHECK_EQUAL(xEventGroupWaitBits(group, BIT0 | BIT1, pdFALSE, pdFALSE, 0), BIT0);
    xTaskCreatePinnedToCore(pulse, "pulse", 2048, NULL, 5, NULL, 0);
    CHECK_EQUAL(xEventGroupWaitBits(group, BIT0 | BIT1, pdTRUE, pdTRUE, 10), BIT0 | BIT1);
    CHECK_EQUAL(xEventGroupGetBits(group), 0);

    TaskHandle_t waiter = NULL;
    xTaskCreate(take_bit_2, "waiter", 2048, NULL, 5, &waiter);
    vTaskDelay(1);
    vTaskDelete(waiter);
    CHECK_EQUAL(xEventGroupSetBits(group, BIT2), BIT2);
    vEventGroupDelete(group);
}

void app_main(void) {
    size_t heap = esp_get_free_heap_size();
    queues();
    semaphores();
    event_groups();
    vTaskDelay(STALL_TICKS);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
    DONE();
}
