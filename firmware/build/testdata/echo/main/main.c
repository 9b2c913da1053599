/* Just enough of a node for a rig to attach: a console, a flash and a link to the broker. */
#include <stdio.h>
#include <string.h>

#include "esp_console.h"
#include "esp_log.h"
#include "esp_spiffs.h"
#include "esp_system.h"
#include "esp_wifi.h"
#include "espagent_config.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "lwip/netdb.h"
#include "lwip/sockets.h"

static const char TAG[] = "echo";
static int broker;

static void publish(const char *state) {
    enum { HEADER = 5 };
    char packet[256];
    int length = snprintf(packet + HEADER, sizeof packet - HEADER,
                          "%s{\"node_id\":\"%s\",\"role\":\"%s\",\"capabilities\":\"\",\"state\":\"%s\",\"ts_ms\":0}",
                          STATE_TOPIC, ESPAGENT_SECRET_NODE_ID, ESPAGENT_SECRET_NODE_ROLE, state);
    int remaining = length + 2;
    memcpy(packet, (char[]){0x30, (char)(remaining | 0x80), (char)(remaining >> 7), 0, sizeof STATE_TOPIC - 1}, HEADER);
    send(broker, packet, HEADER + length, 0);
}

static int config_show(int argc, char **argv) {
    printf("  Node ID : %s\n  Node Role : %s\n", ESPAGENT_SECRET_NODE_ID, ESPAGENT_SECRET_NODE_ROLE);
    printf("  MQTT State : %s\n", STATE_TOPIC);
    return 0;
}

/* Publishes the note in flash, and replaces it. */
static int swap_note(int argc, char **argv) {
    char note[16] = "";
    FILE *file = fopen("/spiffs/note", "r");
    fgets(note, sizeof note, file);
    fclose(file);
    file = fopen("/spiffs/note", "w");
    fputs(argv[1], file);
    fclose(file);
    publish(note);
    return 0;
}

static int restart(int argc, char **argv) { esp_restart(); }

static int crash(int argc, char **argv) { return *(volatile int *)argv[argc]; /* the crash */ }

static void join_wifi(void) {
    ESP_ERROR_CHECK(esp_netif_init());
    ESP_ERROR_CHECK(esp_wifi_init(&(wifi_init_config_t)WIFI_INIT_CONFIG_DEFAULT()));
    ESP_ERROR_CHECK(esp_wifi_set_mode(WIFI_MODE_STA));
    ESP_ERROR_CHECK(esp_wifi_set_config(WIFI_IF_STA, &(wifi_config_t){.sta.ssid = "any"}));
    ESP_ERROR_CHECK(esp_wifi_start());
    ESP_ERROR_CHECK(esp_wifi_connect());
    for (wifi_ap_record_t record; esp_wifi_sta_get_ap_info(&record) != ESP_OK;) {
        vTaskDelay(pdMS_TO_TICKS(100));
    }
}

static void join_broker(void) {
    static const char hello[] = {0x10, 12, 0, 4, 'M', 'Q', 'T', 'T', 4, 2, 0, 0, 0, 0};
    struct addrinfo *found = NULL;
    while (getaddrinfo(ESPAGENT_SECRET_SENSOR_MQTT_BROKER, "1883", NULL, &found) != 0) {
        vTaskDelay(pdMS_TO_TICKS(100));
    }
    broker = socket(AF_INET, SOCK_STREAM, 0);
    ESP_ERROR_CHECK(connect(broker, found->ai_addr, found->ai_addrlen));
    freeaddrinfo(found);
    send(broker, hello, sizeof hello, 0);
    ESP_LOGI(TAG, "MQTT connected to %s:1883", ESPAGENT_SECRET_SENSOR_MQTT_BROKER);
    ESP_LOGI(TAG, "MQTT subscribe %s/security/decision", ESPAGENT_SECRET_MESH_TOPIC_PREFIX);
}

void app_main(void) {
    ESP_ERROR_CHECK(esp_vfs_spiffs_register(&(esp_vfs_spiffs_conf_t){.base_path = "/spiffs", .max_files = 2}));
    esp_console_repl_t *repl = NULL;
    esp_console_repl_config_t config = ESP_CONSOLE_REPL_CONFIG_DEFAULT();
    esp_console_dev_uart_config_t uart = ESP_CONSOLE_DEV_UART_CONFIG_DEFAULT();
    config.prompt = "ESPAgent> ";
    ESP_ERROR_CHECK(esp_console_new_repl_uart(&uart, &config, &repl));
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "config_show", .func = config_show});
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "swap_note", .func = swap_note});
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "crash", .func = crash});
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "restart", .func = restart});
    ESP_ERROR_CHECK(esp_console_start_repl(repl));

    join_wifi();
    ESP_LOGI(TAG, "ESPAgent is ready");
    for (join_broker();; vTaskDelay(pdMS_TO_TICKS(1000))) {
        publish("online");
    }
}
