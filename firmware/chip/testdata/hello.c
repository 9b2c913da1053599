#include "check.h"
#include "esp_log.h"
#include "espagent_config.h"

void app_main(void) {
    ESP_LOGI("hello", "I am %s", ESPAGENT_SECRET_NODE_ID);
    DONE();
}
