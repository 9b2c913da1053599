/* The default event loop, and lists of event handlers. */
#include <string.h>

#include "esp_log.h"
#include "network.h"

struct event_handler {
    struct event_handler *next;
    esp_event_base_t base;
    int32_t id;
    /* function is NULL once the handler is unregistered. The loop frees it between events. */
    esp_event_handler_t function;
    void *argument;
};

struct event {
    esp_event_base_t base;
    int32_t id;
    void *data;
};

enum { LOOP_PRIORITY = 20 };

static QueueHandle_t events;
static struct event_handler *handlers;

struct event_handler *event_listen(struct event_handler **list, esp_event_base_t base, int32_t id,
                                   esp_event_handler_t function, void *argument) {
    struct event_handler *handler = sealed_malloc(sizeof *handler);
    if (handler != NULL) {
        *handler = (struct event_handler){.base = base, .id = id, .function = function, .argument = argument};
        while (*list != NULL) {
            list = &(*list)->next;
        }
        *list = handler;
    }
    return handler;
}

void event_dispatch(struct event_handler *list, esp_event_base_t base, int32_t id, void *data) {
    /* The widest registrations hear of an event first. */
    const struct event matches[] = {{.base = ESP_EVENT_ANY_BASE, .id = ESP_EVENT_ANY_ID},
                                    {.base = base, .id = ESP_EVENT_ANY_ID},
                                    {.base = base, .id = id}};
    for (size_t i = 0; i < PORT_COUNT(matches); i++) {
        for (struct event_handler *handler = list; handler != NULL; handler = handler->next) {
            if (handler->function != NULL && handler->base == matches[i].base && handler->id == matches[i].id) {
                handler->function(handler->argument, base, id, data);
            }
        }
    }
}

static void drop(struct event_handler **link) {
    struct event_handler *handler = *link;
    *link = handler->next;
    sealed_free(handler);
}

void event_forget(struct event_handler **list) {
    while (*list != NULL) {
        drop(list);
    }
}

static void run_loop(void *unused) {
    (void)unused;
    for (struct event event; xQueueReceive(events, &event, portMAX_DELAY);) {
        event_dispatch(handlers, event.base, event.id, event.data);
        sealed_free(event.data);
        for (struct event_handler **link = &handlers; *link != NULL;) {
            if ((*link)->function == NULL) {
                drop(link);
            } else {
                link = &(*link)->next;
            }
        }
    }
}

esp_err_t esp_event_loop_create_default(void) {
    if (events != NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    events = xQueueCreate(CONFIG_ESP_SYSTEM_EVENT_QUEUE_SIZE, sizeof(struct event));
    if (events == NULL) {
        return ESP_ERR_NO_MEM;
    }
    return xTaskCreatePinnedToCore(run_loop, "sys_evt", CONFIG_ESP_SYSTEM_EVENT_TASK_STACK_SIZE, NULL, LOOP_PRIORITY,
                                   NULL, 0) == pdPASS
               ? ESP_OK
               : ESP_FAIL;
}

esp_err_t esp_event_handler_instance_register(esp_event_base_t base, int32_t id, esp_event_handler_t handler,
                                              void *argument, esp_event_handler_instance_t *instance) {
    if (events == NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    configASSERT(handler != NULL);
    if (base == ESP_EVENT_ANY_BASE && id != ESP_EVENT_ANY_ID) {
        ESP_LOGE("event", "registering to any event base with specific id unsupported");
        return ESP_ERR_INVALID_ARG;
    }
    struct event_handler *added = event_listen(&handlers, base, id, handler, argument);
    if (instance != NULL) {
        *instance = added;
    }
    return added != NULL ? ESP_OK : ESP_ERR_NO_MEM;
}

static struct event_handler *find(esp_event_base_t base, int32_t id, esp_event_handler_t function,
                                  const void *instance) {
    struct event_handler *handler = handlers;
    while (handler != NULL && !(handler->base == base && handler->id == id &&
                                (instance != NULL ? handler == instance : handler->function == function))) {
        handler = handler->next;
    }
    return handler;
}

esp_err_t esp_event_handler_register(esp_event_base_t base, int32_t id, esp_event_handler_t handler, void *argument) {
    struct event_handler *known = find(base, id, handler, NULL);
    if (known == NULL) {
        return esp_event_handler_instance_register(base, id, handler, argument, NULL);
    }
    ESP_LOGW("event", "handler already registered, overwriting");
    known->argument = argument;
    return ESP_OK;
}

static esp_err_t unregister(struct event_handler *handler) {
    if (handler != NULL) {
        handler->function = NULL;
    }
    return events != NULL ? ESP_OK : ESP_ERR_INVALID_STATE;
}

esp_err_t esp_event_handler_unregister(esp_event_base_t base, int32_t id, esp_event_handler_t handler) {
    return unregister(find(base, id, handler, NULL));
}

esp_err_t esp_event_handler_instance_unregister(esp_event_base_t base, int32_t id,
                                                esp_event_handler_instance_t instance) {
    return instance != NULL ? unregister(find(base, id, NULL, instance)) : ESP_ERR_INVALID_ARG;
}

esp_err_t esp_event_post(esp_event_base_t base, int32_t id, const void *data, size_t size, TickType_t ticks) {
    if (events == NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    if (base == ESP_EVENT_ANY_BASE || id == ESP_EVENT_ANY_ID) {
        return ESP_ERR_INVALID_ARG;
    }
    struct event event = {.base = base, .id = id};
    if (data != NULL && size > 0) {
        event.data = sealed_malloc(size);
        if (event.data == NULL) {
            return ESP_ERR_NO_MEM;
        }
        memcpy(event.data, data, size);
    }
    if (!xQueueSend(events, &event, ticks)) {
        sealed_free(event.data);
        return ESP_ERR_TIMEOUT;
    }
    return ESP_OK;
}
