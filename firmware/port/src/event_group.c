/* FreeRTOS's event groups. */
#include "esp_heap_caps.h"
#include "freertos/event_groups.h"
#include "port.h"

/* A waiter lives on its task's stack. Setting bits settles it at once, so clearing them again cannot take that back. */
struct waiter {
    EventBits_t wanted, seen;
    bool all, clear, met;
    struct waiter *next;
};

struct EventGroupDef_t {
    EventBits_t bits;
    struct waiter *waiters;
};

static const EventBits_t reserved_bits = 0xff000000U;

EventGroupHandle_t xEventGroupCreate(void) {
    return heap_caps_calloc(1, sizeof(struct EventGroupDef_t), MALLOC_CAP_INTERNAL);
}

void vEventGroupDelete(EventGroupHandle_t group) {
    configASSERT(group);
    heap_caps_free(group);
}

static void settle_waiters(EventGroupHandle_t group) {
    EventBits_t taken = 0;
    for (struct waiter *waiter = group->waiters; waiter != NULL; waiter = waiter->next) {
        EventBits_t present = group->bits & waiter->wanted;
        if (!waiter->met && (waiter->all ? present == waiter->wanted : present != 0)) {
            waiter->met = true;
            waiter->seen = group->bits;
            taken |= waiter->clear ? waiter->wanted : 0;
        }
    }
    group->bits &= ~taken;
}

EventBits_t xEventGroupSetBits(EventGroupHandle_t group, EventBits_t bits) {
    configASSERT(group && (bits & reserved_bits) == 0);
    port_sync();
    group->bits |= bits;
    settle_waiters(group);
    EventBits_t left = group->bits;
    port_signal(group);
    return left;
}

EventBits_t xEventGroupClearBits(EventGroupHandle_t group, EventBits_t bits) {
    configASSERT(group && (bits & reserved_bits) == 0);
    port_sync();
    EventBits_t before = group->bits;
    group->bits &= ~bits;
    return before;
}

EventBits_t xEventGroupWaitBits(EventGroupHandle_t group, EventBits_t bits, BaseType_t clear, BaseType_t all,
                                TickType_t ticks) {
    configASSERT(group && bits != 0 && (bits & reserved_bits) == 0);
    port_sync();
    struct waiter waiter = {.wanted = bits, .all = all, .clear = clear, .next = group->waiters};
    group->waiters = &waiter;
    settle_waiters(group);
    for (int64_t deadline = port_deadline(ticks); !waiter.met && port_wait(group, deadline);) {
    }
    struct waiter **link = &group->waiters;
    while (*link != &waiter) {
        link = &(*link)->next;
    }
    *link = waiter.next;
    return waiter.met ? waiter.seen : group->bits;
}
