/* ESP-IDF's high-resolution timers and FreeRTOS's software timers. Each kind has a task that runs its callbacks. */
#include "esp_heap_caps.h"
#include "esp_rom_sys.h"
#include "esp_timer.h"
#include "freertos/timers.h"
#include "port.h"

struct service {
    const char *name;
    UBaseType_t priority;
    uint32_t stack_bytes;
    bool started;
    struct esp_timer *timers;
};

struct esp_timer {
    struct service *service;
    esp_timer_cb_t callback;
    void *argument;
    /* period is zero for a timer that fires once. */
    int64_t due, period;
    /* As on the chip, a deleted timer lasts until its task next runs. */
    bool deleted;
    struct esp_timer *next;
};

struct tmrTimerControl {
    struct esp_timer timer;
    TimerCallbackFunction_t callback;
    void *id;
    TickType_t ticks;
    bool reloads;
};

static struct service precise = {"esp_timer", 22, CONFIG_ESP_TIMER_TASK_STACK_SIZE, false, NULL};
static struct service software = {"Tmr Svc", 1, CONFIG_FREERTOS_TIMER_TASK_STACK_DEPTH, false, NULL};

static void free_deleted(struct service *service) {
    for (struct esp_timer **link = &service->timers; *link != NULL;) {
        struct esp_timer *timer = *link;
        if (timer->deleted) {
            *link = timer->next;
            heap_caps_free(timer);
        } else {
            link = &timer->next;
        }
    }
}

static void serve(void *argument) {
    struct service *service = argument;
    for (;;) {
        port_sync();
        free_deleted(service);
        struct esp_timer *first = NULL;
        for (struct esp_timer *timer = service->timers; timer != NULL; timer = timer->next) {
            first = first == NULL || timer->due < first->due ? timer : first;
        }
        if (!port_wait(service, first != NULL ? first->due : PORT_NEVER) && first != NULL) {
            first->due = first->period > 0 ? first->due + first->period : PORT_NEVER;
            first->callback(first->argument);
        }
    }
}

static void enrol(struct esp_timer *timer, struct service *service, esp_timer_cb_t callback, void *argument) {
    *timer = (struct esp_timer){service, callback, argument, PORT_NEVER, 0, false, service->timers};
    service->timers = timer;
    if (!service->started) {
        service->started = true;
        xTaskCreate(serve, service->name, service->stack_bytes, service, service->priority, NULL);
    }
}

static void arm(struct esp_timer *timer, int64_t due, int64_t period) {
    heap_touch(timer);
    timer->due = due;
    timer->period = period;
    port_signal(timer->service);
}

static void discard(struct esp_timer *timer) {
    timer->deleted = true;
    arm(timer, PORT_NEVER, 0);
}

/* duration stops at a century, beyond which nanoseconds would overflow. */
static int64_t duration(uint64_t us) {
    const uint64_t century_us = UINT64_C(1000000) * 3600 * 24 * 36525;
    return (int64_t)(us < century_us ? us : century_us) * PORT_MICROSECOND;
}

int64_t esp_timer_get_time(void) {
    port_sync();
    return port_now() / PORT_MICROSECOND;
}

void esp_rom_delay_us(uint32_t us) { port_busy_wait(us * PORT_MICROSECOND); }

esp_err_t esp_timer_create(const esp_timer_create_args_t *args, esp_timer_handle_t *created) {
    if (args == NULL || args->callback == NULL || created == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    struct esp_timer *timer = heap_caps_malloc(sizeof *timer, MALLOC_CAP_INTERNAL);
    if (timer == NULL) {
        return ESP_ERR_NO_MEM;
    }
    enrol(timer, &precise, args->callback, args->arg);
    *created = timer;
    return ESP_OK;
}

bool esp_timer_is_active(esp_timer_handle_t timer) { return timer != NULL && timer->due != PORT_NEVER; }

/* require is the error for a timer that is missing, or is not in the state that a call needs. */
static esp_err_t require(esp_timer_handle_t timer, bool active) {
    port_sync();
    if (timer == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    return esp_timer_is_active(timer) == active ? ESP_OK : ESP_ERR_INVALID_STATE;
}

static esp_err_t start(esp_timer_handle_t timer, int64_t delay, int64_t period) {
    esp_err_t err = require(timer, false);
    if (err == ESP_OK) {
        arm(timer, port_now() + delay, period);
    }
    return err;
}

esp_err_t esp_timer_start_once(esp_timer_handle_t timer, uint64_t us) { return start(timer, duration(us), 0); }

esp_err_t esp_timer_start_periodic(esp_timer_handle_t timer, uint64_t us) {
    const uint64_t shortest_us = 50;
    int64_t period = duration(us > shortest_us ? us : shortest_us);
    return start(timer, period, period);
}

esp_err_t esp_timer_stop(esp_timer_handle_t timer) {
    esp_err_t err = require(timer, true);
    if (err == ESP_OK) {
        arm(timer, PORT_NEVER, 0);
    }
    return err;
}

esp_err_t esp_timer_delete(esp_timer_handle_t timer) {
    esp_err_t err = require(timer, false);
    if (err == ESP_OK) {
        discard(timer);
    }
    return err;
}

static void fire(void *argument) {
    TimerHandle_t timer = argument;
    timer->callback(timer);
}

TimerHandle_t xTimerCreate(const char *name, TickType_t ticks, BaseType_t reloads, void *id,
                           TimerCallbackFunction_t callback) {
    (void)name;
    configASSERT(ticks > 0);
    TimerHandle_t timer = heap_caps_malloc(sizeof *timer, MALLOC_CAP_INTERNAL);
    if (timer != NULL) {
        *timer = (struct tmrTimerControl){.callback = callback, .id = id, .ticks = ticks, .reloads = reloads};
        enrol(&timer->timer, &software, fire, timer);
    }
    return timer;
}

/* The commands below take effect at once, so none has to wait for room in a queue. */

BaseType_t xTimerStart(TimerHandle_t timer, TickType_t wait) {
    (void)wait;
    configASSERT(timer);
    port_sync();
    arm(&timer->timer, port_deadline(timer->ticks), timer->reloads ? timer->ticks * PORT_TICK : 0);
    return pdPASS;
}

BaseType_t xTimerChangePeriod(TimerHandle_t timer, TickType_t ticks, TickType_t wait) {
    configASSERT(timer && ticks > 0);
    timer->ticks = ticks;
    return xTimerStart(timer, wait);
}

BaseType_t xTimerStop(TimerHandle_t timer, TickType_t wait) {
    (void)wait;
    configASSERT(timer);
    arm(&timer->timer, PORT_NEVER, 0);
    return pdPASS;
}

BaseType_t xTimerDelete(TimerHandle_t timer, TickType_t wait) {
    (void)wait;
    configASSERT(timer);
    discard(&timer->timer);
    return pdPASS;
}

BaseType_t xTimerIsTimerActive(TimerHandle_t timer) { return esp_timer_is_active(&timer->timer); }

void *pvTimerGetTimerID(TimerHandle_t timer) { return timer->id; }
