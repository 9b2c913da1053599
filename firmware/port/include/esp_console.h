#pragma once

#include <stddef.h>

#include "esp_err.h"
#include "esp_heap_caps.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

typedef int (*esp_console_cmd_func_t)(int argc, char **argv);
typedef int (*esp_console_cmd_func_with_context_t)(void *context, int argc, char **argv);

typedef struct {
    const char *command, *help, *hint;
    esp_console_cmd_func_t func;
    void *argtable;
    esp_console_cmd_func_with_context_t func_w_context;
    void *context;
} esp_console_cmd_t;

typedef struct {
    uint32_t max_history_len;
    const char *history_save_path;
    uint32_t task_stack_size, task_priority;
    BaseType_t task_core_id;
    const char *prompt;
    size_t max_cmdline_length, max_cmdline_args;
} esp_console_repl_config_t;

#define ESP_CONSOLE_REPL_CONFIG_DEFAULT()                                                                              \
    { .max_history_len = 32, .task_stack_size = 4096, .task_priority = 2, .task_core_id = tskNO_AFFINITY }

typedef struct {
    int channel, baud_rate, tx_gpio_num, rx_gpio_num;
} esp_console_dev_uart_config_t;

#define ESP_CONSOLE_DEV_UART_CONFIG_DEFAULT()                                                                          \
    { .baud_rate = CONFIG_ESP_CONSOLE_UART_BAUDRATE, .tx_gpio_num = -1, .rx_gpio_num = -1 }

typedef struct {
    int unused;
} esp_console_dev_usb_serial_jtag_config_t;

#define ESP_CONSOLE_DEV_USB_SERIAL_JTAG_CONFIG_DEFAULT()                                                               \
    { 0 }

typedef struct esp_console_repl_s esp_console_repl_t;

esp_err_t esp_console_new_repl_uart(const esp_console_dev_uart_config_t *device,
                                    const esp_console_repl_config_t *config, esp_console_repl_t **made);
esp_err_t esp_console_new_repl_usb_serial_jtag(const esp_console_dev_usb_serial_jtag_config_t *device,
                                               const esp_console_repl_config_t *config, esp_console_repl_t **made);
esp_err_t esp_console_start_repl(esp_console_repl_t *repl);

esp_err_t esp_console_cmd_register(const esp_console_cmd_t *command);
esp_err_t esp_console_register_help_command(void);
esp_err_t esp_console_run(const char *line, int *result);
