/* An exact profile: the blocks run, and the heap taken and not given back, at each place in the firmware.
 *
 * The build gathers the firmware's own code in one section. What its libraries do, such as cJSON and Lua, is booked
 * to the own code that called them. */
#include <sys/mman.h>

#include "scheduler.h"

/* A call instruction is at least this long, so each has a site of its own. */
enum { SITE_BYTES = 4, MAX_DEPTH = 64 };

extern const char __start_own_text[], __stop_own_text[];

struct site {
    uint32_t own_blocks, library_blocks;
    int32_t heap_kept;
};

/* chip/profile.go reads these. */
struct entry {
    uint32_t offset;
    struct site site;
};

/* What a frame pointer points to. */
struct frame {
    const struct frame *caller;
    uintptr_t returns_to;
};

/* The first site is for what no own code caused, and the rest follow the section. */
static struct site *sites;
static struct entry *entries;
static size_t site_count;
/* The blocks that have run for the first time since the chip was last told. */
static uint32_t *reached;
static size_t reached_count;

static void *reserve(size_t bytes) {
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void profile_start(void) {
    site_count = (size_t)(__stop_own_text - __start_own_text) / SITE_BYTES + 2;
    sites = reserve(site_count * sizeof *sites);
    entries = reserve(site_count * sizeof *entries);
    reached = reserve(site_count * sizeof *reached);
}

/* enter makes a call's address the running task's site, if it is in own code. */
static bool enter(uintptr_t returns_to) {
    size_t offset = returns_to - 1 - (uintptr_t)__start_own_text;
    bool own = offset < (size_t)(__stop_own_text - __start_own_text);
    if (own) {
        running->site = (uint32_t)(1 + offset / SITE_BYTES);
    }
    return own;
}

/* The compiler calls this in every basic block of the firmware and its libraries. */
void __sanitizer_cov_trace_pc(void) {
    const struct frame *frame = __builtin_frame_address(0);
    if (running == NULL) {
        return; /* a constructor of the firmware's */
    }
    if ((uintptr_t)frame < running->deepest) {
        running->deepest = (uintptr_t)frame;
    }
    if (enter(frame->returns_to)) {
        if (sites[running->site].own_blocks++ == 0 && reached_count < site_count) {
            reached[reached_count++] = running->site - 1;
        }
    } else {
        enter(frame->caller->returns_to);
        sites[running->site].library_blocks++;
    }
    if (--scheduler_budget < 0) {
        port_sync();
    }
}

void port_work(int64_t blocks) {
    sites[running->site].library_blocks += (uint32_t)blocks;
    scheduler_budget -= blocks;
    port_sync();
}

uint32_t profile_take(size_t bytes) {
    if (running == NULL) {
        sites[0].heap_kept += (int32_t)bytes;
        return 0;
    }
    /* Code that came compiled may keep no frame pointer. The site then stays that of the last block. */
    const struct frame *frame = __builtin_frame_address(0);
    const char *top = running->stack + HOST_STACK - sizeof *frame;
    for (int depth = 0; depth < MAX_DEPTH && !enter(frame->returns_to); depth++) {
        if (frame->caller <= frame || (const char *)frame->caller > top) {
            break;
        }
        frame = frame->caller;
    }
    sites[running->site].heap_kept += (int32_t)bytes;
    return running->site;
}

void profile_give_back(uint32_t site, size_t bytes) {
    if (site < site_count) {
        sites[site].heap_kept -= (int32_t)bytes;
    }
}

void profile_report_reached(void) {
    if (reached_count > 0) {
        CHIP_POST("reached", .data = reached, .size = reached_count * sizeof *reached);
        reached_count = 0;
    }
}

void profile_report(void) {
    size_t count = 0;
    for (size_t i = 1; i < site_count; i++) {
        if (sites[i].own_blocks != 0 || sites[i].library_blocks != 0 || sites[i].heap_kept != 0) {
            entries[count++] = (struct entry){(uint32_t)((i - 1) * SITE_BYTES), sites[i]};
        }
    }
    CHIP_POST("profile", .arg = {(int64_t)(uintptr_t)__start_own_text}, .data = entries,
              .size = count * sizeof *entries);
}
