/* esp_console: the commands, and the task that runs them. The chip reads and splits the lines. */
#include <stdio.h>
#include <string.h>

#include "argtable3/argtable3.h"
#include "esp_console.h"
#include "port.h"

enum { LINE_BYTES = 256, MAX_ARGS = 32, PROMPT_BYTES = 31, GREETING_BYTES = 512, HELP_COLUMNS = 77 };

static struct command {
    struct command *next;
    esp_console_cmd_t given;
} * commands;

static struct esp_console_repl_s {
    char prompt[PROMPT_BYTES];
    size_t line_bytes, max_args;
    /* arguments holds those of the running command. It is NULL until the console is made. */
    char *arguments;
    bool started;
} console;

/* link_to returns the pointer to a command, or that at the end of the list. */
static struct command **link_to(const char *name) {
    struct command **link = &commands;
    while (*link != NULL && strcmp((*link)->given.command, name) != 0) {
        link = &(*link)->next;
    }
    return link;
}

esp_err_t esp_console_cmd_register(const esp_console_cmd_t *command) {
    if (command == NULL || command->command == NULL || strchr(command->command, ' ') != NULL ||
        (command->func == NULL) == (command->func_w_context == NULL)) {
        return ESP_ERR_INVALID_ARG;
    }
    struct command **link = link_to(command->command);
    *link = *link != NULL ? *link : sealed_calloc(1, sizeof **link);
    if (*link == NULL) {
        return ESP_ERR_NO_MEM;
    }
    (*link)->given = *command;
    CHIP_POST("console.command", .text = {command->command});
    return ESP_OK;
}

static int split(const char *line, char **argv) {
    strlcpy(console.arguments, line, console.line_bytes);
    size_t size =
        CHIP_ASK("console.split", .text = {console.arguments}, .into = console.arguments, .room = console.line_bytes)
            .size;
    size_t argc = 0;
    for (size_t at = 0; at < size && argc < console.max_args - 1; at += strlen(console.arguments + at) + 1) {
        argv[argc++] = console.arguments + at;
    }
    return (int)argc;
}

esp_err_t esp_console_run(const char *line, int *result) {
    if (console.arguments == NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    char **argv = (char **)sealed_calloc(console.max_args, sizeof *argv);
    if (argv == NULL) {
        return ESP_ERR_NO_MEM;
    }
    int argc = split(line, argv);
    const struct command *found = argc > 0 ? *link_to(argv[0]) : NULL;
    if (found != NULL) {
        const esp_console_cmd_t *command = &found->given;
        *result =
            command->func != NULL ? command->func(argc, argv) : command->func_w_context(command->context, argc, argv);
    }
    sealed_free((void *)argv);
    if (argc == 0) {
        return ESP_ERR_INVALID_ARG;
    }
    return found != NULL ? ESP_OK : ESP_ERR_NOT_FOUND;
}

static void print_wrapped(const char *text) {
    while (*text != '\0') {
        size_t length = strcspn(text, "\n");
        const char *space = length > HELP_COLUMNS ? memrchr(text, ' ', HELP_COLUMNS + 1) : NULL;
        length = space != NULL ? (size_t)(space - text) : length;
        printf("  %.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static void describe(const esp_console_cmd_t *command, bool in_full) {
    printf("%s ", command->command);
    if (command->hint != NULL) {
        printf(" %s", command->hint);
    } else if (command->argtable != NULL) {
        arg_print_syntax(stdout, (void **)command->argtable, NULL);
    }
    printf("\n");
    if (in_full) {
        print_wrapped(command->help);
    }
    if (in_full && command->argtable != NULL) {
        arg_print_glossary(stdout, (void **)command->argtable, "  %12s  %s\n");
    }
    printf("\n");
    port_sync(); /* the UART sets the pace */
}

static struct {
    struct arg_str *name;
    struct arg_int *verbose;
    struct arg_end *end;
} help_options;

static int help(int argc, char **argv) {
    if (arg_parse(argc, argv, (void **)&help_options) != 0) {
        arg_print_errors(stderr, help_options.end, argv[0]);
        return 1;
    }
    if (help_options.name->count == 0) {
        bool in_full = help_options.verbose->count == 0 || help_options.verbose->ival[0] != 0;
        for (const struct command *command = commands; command != NULL; command = command->next) {
            if (command->given.help != NULL) {
                describe(&command->given, in_full);
            }
        }
        return 0;
    }
    const struct command *command = *link_to(help_options.name->sval[0]);
    if (command == NULL || command->given.help == NULL) {
        printf("help: Unrecognized option '%s'. Please use correct command as argument or type 'help' only to print "
               "help for all commands\n",
               help_options.name->sval[0]);
        return 1;
    }
    describe(&command->given, true);
    return 0;
}

esp_err_t esp_console_register_help_command(void) {
    help_options.name = arg_str0(NULL, NULL, NULL, "Name of command");
    help_options.verbose = arg_int0("v", "verbose", "<0|1>", "0 lists only the commands and their arguments");
    help_options.end = arg_end(2);
    return esp_console_cmd_register(&(esp_console_cmd_t){.command = "help",
                                                         .help = "Describe every command, or the one named",
                                                         .func = help,
                                                         .argtable = &help_options});
}

static void run_line(const char *line) {
    int result = 0;
    esp_err_t err = esp_console_run(line, &result);
    if (err == ESP_ERR_NOT_FOUND) {
        printf("Unrecognized command\n");
    } else if (err == ESP_OK && result != 0) {
        printf("Command returned non-zero error code: 0x%x (%s)\n", (unsigned)result, esp_err_to_name(result));
    } else if (err != ESP_OK && err != ESP_ERR_INVALID_ARG) {
        printf("Internal error: %s\n", esp_err_to_name(err));
    }
}

static void serve(void *unused) {
    (void)unused;
    while (!console.started) {
        port_wait(&console, PORT_NEVER);
    }
    static char greeting[GREETING_BYTES];
    CHIP_ASK("console.greeting", .into = greeting, .room = sizeof greeting - 1);
    (void)fputs(greeting, stdout);
    for (;;) {
        char *line = sealed_calloc(1, console.line_bytes);
        if (line == NULL) {
            vTaskDelay(1);
            continue;
        }
        (void)fflush(stdout);
        port_sync();
        size_t most = console.line_bytes - 1;
        CHIP_ASK("console.read_line", .text = {console.prompt}, .arg = {(int64_t)most}, .into = line, .room = most);
        run_line(line);
        sealed_free(line);
    }
}

static esp_err_t make_console(const void *device, const esp_console_repl_config_t *config, esp_console_repl_t **made) {
    if (device == NULL || config == NULL || made == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    *made = NULL;
    if (console.arguments != NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    (void)snprintf(console.prompt, sizeof console.prompt, "%s ", config->prompt != NULL ? config->prompt : "esp>");
    console.line_bytes = config->max_cmdline_length != 0 ? config->max_cmdline_length : LINE_BYTES;
    console.max_args = config->max_cmdline_args != 0 ? config->max_cmdline_args : MAX_ARGS;
    console.arguments = sealed_malloc(console.line_bytes);
    if (console.arguments == NULL || esp_console_register_help_command() != ESP_OK) {
        return ESP_ERR_NO_MEM;
    }
    (void)fflush(stdout);
    port_sync();
    CHIP_ASK("console.probe");
    if (xTaskCreatePinnedToCore(serve, "console_repl", config->task_stack_size, NULL, config->task_priority, NULL,
                                config->task_core_id) != pdPASS) {
        return ESP_FAIL;
    }
    *made = &console;
    return ESP_OK;
}

esp_err_t esp_console_new_repl_uart(const esp_console_dev_uart_config_t *device,
                                    const esp_console_repl_config_t *config, esp_console_repl_t **made) {
    return make_console(device, config, made);
}

esp_err_t esp_console_new_repl_usb_serial_jtag(const esp_console_dev_usb_serial_jtag_config_t *device,
                                               const esp_console_repl_config_t *config, esp_console_repl_t **made) {
    return make_console(device, config, made);
}

esp_err_t esp_console_start_repl(esp_console_repl_t *repl) {
    if (repl->started) {
        return ESP_ERR_INVALID_STATE;
    }
    repl->started = true;
    port_signal(repl);
    return ESP_OK;
}
