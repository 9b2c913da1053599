/* Both kinds of timer. */
#include <string.h>

#include "check.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"

static int fired;
static int64_t fired_at;

static void note(void *task) {
    CHECK(strcmp(pcTaskGetName(NULL), task) == 0);
    fired++;
    fired_at = esp_timer_get_time();
}

static void precise(void) {
    esp_timer_handle_t timer = NULL;
    CHECK_EQUAL(esp_timer_create(&(esp_timer_create_args_t){0}, &timer), ESP_ERR_INVALID_ARG);
    CHECK_EQUAL(esp_timer_create(&(esp_timer_create_args_t){.callback = note, .arg = "esp_timer"}, &timer), ESP_OK);
    CHECK_EQUAL(esp_timer_stop(timer), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_timer_stop(NULL), ESP_ERR_INVALID_ARG);

    int64_t began = esp_timer_get_time();
    CHECK_EQUAL(esp_timer_start_once(timer, 1234), ESP_OK);
    CHECK_EQUAL(esp_timer_start_once(timer, 1), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_timer_delete(timer), ESP_ERR_INVALID_STATE);
    vTaskDelay(3);
    CHECK_EQUAL(fired, 1);
    CHECK_RANGE(fired_at - began, 1234, 1260);
    CHECK(!esp_timer_is_active(timer));

    CHECK_EQUAL(esp_timer_start_periodic(timer, 3000), ESP_OK);
    vTaskDelay(10);
    CHECK_EQUAL(esp_timer_stop(timer), ESP_OK);
    CHECK_EQUAL(esp_timer_start_once(timer, INT64_MAX / 10), ESP_OK);
    vTaskDelay(10);
    CHECK_EQUAL(fired, 1 + 33);
    CHECK_EQUAL(esp_timer_stop(timer), ESP_OK);
    CHECK_EQUAL(esp_timer_delete(timer), ESP_OK);
}

static void note_timer(TimerHandle_t timer) { note(pvTimerGetTimerID(timer)); }

static void delete_itself(TimerHandle_t timer) {
    xTimerDelete(timer, 0);
    note_timer(timer); /* the deletion is only queued */
}

static void software(void) {
    fired = 0;
    TimerHandle_t timer = xTimerCreate("once", 5, pdFALSE, "Tmr Svc", note_timer);
    CHECK(!xTimerIsTimerActive(timer) && xTimerStart(timer, 0));
    vTaskDelay(3);
    CHECK(xTimerIsTimerActive(timer) && xTimerReset(timer, 0));
    vTaskDelay(4);
    CHECK_EQUAL(fired, 0);
    vTaskDelay(20);
    CHECK_EQUAL(fired, 1);
    CHECK(xTimerDelete(timer, 0));

    timer = xTimerCreate("again", 100, pdTRUE, "Tmr Svc", note_timer);
    CHECK(xTimerChangePeriod(timer, 2, 0));
    vTaskDelay(9);
    CHECK(xTimerStop(timer, 0));
    vTaskDelay(9);
    CHECK_EQUAL(fired, 1 + 4);
    CHECK(xTimerDelete(timer, 0));

    vTaskDelay(1);
    size_t heap = esp_get_free_heap_size();
    xTimerStart(xTimerCreate("last", 1, pdTRUE, "Tmr Svc", delete_itself), 0);
    vTaskDelay(5);
    CHECK_EQUAL(fired, 1 + 4 + 1);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
}

void app_main(void) {
    precise();
    software();
    DONE();
}
