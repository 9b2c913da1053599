/* From reset to app_main, and the chip's identity. */
#include <stdlib.h>
#include <string.h>

#include "esp_random.h"
#include "esp_system.h"
#include "freertos/task.h"
#include "port.h"

void app_main(void);

static void run_app(void *unused) {
    (void)unused;
    app_main();
    vTaskDelete(NULL);
}

static void prepare(void) {
    spawn_copies();
    console_start();
    panic_start();
    profile_start();
    seal_start();
}

/* No constructor sorts before this one, whatever its priority. The attribute reserves those under 101. */
__attribute__((section(".init_array.0"), used)) static void (*first_constructor)(void) = prepare;

int main(void) {
    int64_t now = link_start();
    uint64_t seed = (uint64_t)CHIP_ASK("system.seed").value[0];
    srand((unsigned)seed);
    xTaskCreatePinnedToCore(run_app, "main", CONFIG_ESP_MAIN_TASK_STACK_SIZE, NULL, 1, NULL, 0);
    scheduler_start(now, seed);
}

void esp_restart(void) {
    port_sync();
    profile_report_reached();
    CHIP_POST("system.restart");
    chip_end();
}

esp_reset_reason_t esp_reset_reason(void) { return (esp_reset_reason_t)CHIP_ASK("system.reset_reason").value[0]; }

uint32_t esp_random(void) { return port_random(); }

void esp_fill_random(void *buffer, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)buffer)[i] = (uint8_t)port_random();
    }
}
