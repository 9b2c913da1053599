/* It tells what it finds of earlier boots, and restarts if it has only just been powered. */
#include <sys/time.h>
#include <time.h>

#include "check.h"
#include "esp_spiffs.h"
#include "esp_system.h"
#include "nvs_flash.h"

void app_main(void) {
    nvs_handle_t nvs = 0;
    uint32_t boots = 0;
    ESP_ERROR_CHECK(nvs_flash_init());
    ESP_ERROR_CHECK(nvs_open("test", NVS_READWRITE, &nvs));
    nvs_get_u32(nvs, "boots", &boots);
    ESP_ERROR_CHECK(nvs_set_u32(nvs, "boots", boots + 1));

    ESP_ERROR_CHECK(esp_vfs_spiffs_register(&(esp_vfs_spiffs_conf_t){.base_path = "/spiffs", .max_files = 1}));
    int seeded = remove("/spiffs/seed/a.md") == 0;
    FILE *file = fopen("/spiffs/../../log", "a");
    printf("boots=%u seeded=%d size=%ld hour=%d\n", (unsigned)boots, seeded, ftell(file), (int)(time(NULL) / 3600));
    fputs("x", file);
    fflush(file);
    fputs("never flushed", file);

    settimeofday(&(struct timeval){.tv_sec = 7 * 3600}, NULL);
    if (esp_reset_reason() == ESP_RST_POWERON) {
        esp_restart();
    }
    DONE();
}
