/* Work for two tasks that race, and work that is measured. */
#include <stdlib.h>

#include "check.h"
#include "chosen.h"
#include "esp_log.h"
#include "esp_random.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"

static volatile uint32_t shared;
static void *volatile kept;

static void stir(void *done) {
    for (int i = 0; i < 50000; i++) {
        shared = shared * 31 + (uint32_t)(uintptr_t)&i;
    }
    xSemaphoreGive(done);
    vTaskDelete(NULL);
}

static void race(void) {
    SemaphoreHandle_t done = xSemaphoreCreateCounting(2, 0);
    xTaskCreate(stir, "one", 2048, done, 5, NULL);
    xTaskCreate(stir, "other", 2048, done, 5, NULL);
    CHECK(xSemaphoreTake(done, portMAX_DELAY) && xSemaphoreTake(done, portMAX_DELAY));
    printf("race %" PRIu32 "\n", shared);
    ESP_LOGI("race", "%" PRId64 " us, %p, %" PRIu32 ", %d", esp_timer_get_time(), malloc(1), esp_random(), rand());
}

static void work(int rounds, size_t leak, size_t frame) {
    char local[frame];
    kept = memset(local, 0, frame);
    free(kept = malloc(500000));
    kept = malloc(leak);
    int64_t began = esp_timer_get_time();
    for (int i = 0; i < rounds; i++) {
        shared++;
    }
    printf("took %07" PRId64 " us\n", esp_timer_get_time() - began);
}

static void lean(void) { work(100000, 4, 16); }

static void wasteful(void) { work(200000, 1004, 2016); }

void app_main(void) {
    run_chosen((struct choice[]){CHOICE(race), CHOICE(lean), CHOICE(wasteful)});
    DONE();
}
