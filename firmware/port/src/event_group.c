/* FreeRTOS's event groups. */
#include "esp_heap_caps.h"
#include "freertos/event_groups.h"
#include "scheduler.h"

struct EventGroupDef_t {
    EventBits_t bits;
};

/* What the task in each slot last waited for. Setting bits settles a wait at once, so clearing them again cannot
 * take that back. */
static struct waiter {
    EventBits_t wanted, seen;
    bool all, clear, met;
} waiters[MAX_TASKS];

static const EventBits_t reserved_bits = 0xff000000U;

EventGroupHandle_t xEventGroupCreate(void) {
    return heap_caps_calloc(1, sizeof(struct EventGroupDef_t), MALLOC_CAP_INTERNAL);
}

/* settle returns the bits that a wait which is now met takes. */
static EventBits_t settle(struct waiter *waiter, EventBits_t bits) {
    EventBits_t present = bits & waiter->wanted;
    if (waiter->met || (waiter->all ? present != waiter->wanted : present == 0)) {
        return 0;
    }
    waiter->met = true;
    waiter->seen = bits;
    return waiter->clear ? waiter->wanted : 0;
}

static bool awaits(size_t slot, EventGroupHandle_t group) {
    return tasks[slot].alive && tasks[slot].waits_for == group;
}

void vEventGroupDelete(EventGroupHandle_t group) {
    configASSERT(group);
    port_sync();
    for (size_t i = 0; i < task_slots; i++) {
        waiters[i].met |= awaits(i, group);
    }
    port_wake(group, 0);
    heap_caps_free(group);
}

static void enter(EventGroupHandle_t group, EventBits_t bits) {
    configASSERT(group && (bits & reserved_bits) == 0);
    port_sync();
    heap_touch(group);
}

EventBits_t xEventGroupSetBits(EventGroupHandle_t group, EventBits_t bits) {
    enter(group, bits);
    group->bits |= bits;
    EventBits_t taken = 0;
    for (size_t i = 0; i < task_slots; i++) {
        taken |= awaits(i, group) ? settle(&waiters[i], group->bits) : 0;
    }
    EventBits_t left = group->bits &= ~taken;
    port_signal(group);
    return left;
}

EventBits_t xEventGroupClearBits(EventGroupHandle_t group, EventBits_t bits) {
    enter(group, bits);
    EventBits_t before = group->bits;
    group->bits &= ~bits;
    return before;
}

EventBits_t xEventGroupWaitBits(EventGroupHandle_t group, EventBits_t bits, BaseType_t clear, BaseType_t all,
                                TickType_t ticks) {
    configASSERT(bits != 0);
    enter(group, bits);
    struct waiter *waiter = &waiters[running - tasks];
    *waiter = (struct waiter){.wanted = bits, .all = all, .clear = clear};
    group->bits &= ~settle(waiter, group->bits);
    for (int64_t deadline = port_deadline(ticks); !waiter->met && port_wait(group, deadline);) {
    }
    return waiter->met ? waiter->seen : group->bits;
}
