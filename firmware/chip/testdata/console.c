#include "argtable3/argtable3.h"
#include "check.h"
#include "esp_console.h"

static struct {
    struct arg_str *host;
    struct arg_int *port;
    struct arg_str *kind;
    struct arg_lit *quiet;
    struct arg_end *end;
} options;

static int proxy(int argc, char **argv) {
    if (arg_parse(argc, argv, (void **)&options) != 0) {
        arg_print_errors(stderr, options.end, argv[0]);
        return ESP_ERR_INVALID_ARG;
    }
    printf("%s:%d kind=%s quiet=%d\n", options.host->sval[0], options.port->ival[0],
           options.kind->count > 0 ? options.kind->sval[0] : "", options.quiet->count);
    return 0;
}

static int count(int argc, char **argv) {
    printf("%d, the last [%s]\n", argc, argv[argc - 1]);
    return 0;
}

void app_main(void) {
    esp_console_repl_t *repl = NULL;
    esp_console_repl_config_t config = ESP_CONSOLE_REPL_CONFIG_DEFAULT();
    esp_console_dev_uart_config_t uart = ESP_CONSOLE_DEV_UART_CONFIG_DEFAULT();
    config.prompt = "test>";
    ESP_ERROR_CHECK(esp_console_new_repl_uart(&uart, &config, &repl));

    options.host = arg_str1(NULL, NULL, "<host>", "Its name");
    options.port = arg_int1(NULL, NULL, "<port>", NULL);
    options.kind = arg_str0(NULL, NULL, "<kind>", NULL);
    options.quiet = arg_lit0("q", "quiet", "Say less");
    options.end = arg_end(2);
    esp_console_cmd_register(
        &(esp_console_cmd_t){.command = "proxy", .help = "Set it", .func = proxy, .argtable = &options});
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "count", .func = count});
    CHECK_EQUAL(esp_console_cmd_register(&(esp_console_cmd_t){.command = "a b", .func = count}), ESP_ERR_INVALID_ARG);
    ESP_ERROR_CHECK(esp_console_start_repl(repl));
    CHECK_EQUAL(esp_console_start_repl(repl), ESP_ERR_INVALID_STATE);
}
