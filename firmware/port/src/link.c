/* The link to package chip, in lock-step: frames on two inherited pipes. chip/link.go is its other end. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "scheduler.h"

enum { BUFFER = 64 << 10 };
#define MOST_AHEAD (100 * PORT_MILLISECOND)

struct call_frame {
    int64_t at;
    /* ticket is zero if no answer is wanted. */
    uint32_t ticket;
    /* The frame is followed by the name and the texts, each with its NUL, and then the data. */
    uint32_t text_size, data_size, unused;
    int64_t arg[8];
};

enum frame_kind { ANSWER, LATER, STEP, PROFILE };

struct answer_frame {
    /* at is when an answer is complete, or the time up to which a step may run. */
    int64_t at;
    uint32_t ticket, kind;
    int32_t status;
    uint32_t size;
    int64_t value[4];
};

static struct {
    char bytes[BUFFER];
    size_t from, to;
} in, out;

static int64_t horizon;
static uint32_t tickets;
/* Until the chip first puts off an answer, nothing reaches the firmware unasked. So a boot that only computes and
 * prints may run past the horizon, which saves a step for each of its lines. ahead_at is how far, or zero. */
static bool has_stepped, has_waited;
static int64_t ahead_at;
/* quiet_sockets is from the last step, and holds until the firmware's next call. */
static uint64_t quiet_sockets;

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* moved is the result of a read or write. The end of the link is the chip's power being cut. */
static size_t moved(ssize_t count) {
    if (count == 0 || (count < 0 && errno != EINTR)) {
        _exit(0);
    }
    return count < 0 ? 0 : (size_t)count;
}

static void flush(void) {
    while (out.from < out.to) {
        out.from += moved(write(TO_CHIP, out.bytes + out.from, out.to - out.from));
    }
    out.from = out.to = 0;
}

static void put(const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t count = least(size - done, BUFFER - out.to);
        memcpy(out.bytes + out.to, (const char *)data + done, count);
        done += count;
        if ((out.to += count) == BUFFER) {
            flush();
        }
    }
}

/* take reads size bytes, and keeps as many as there is room for. */
static void take(void *into, size_t room, size_t size) {
    for (size_t done = 0; done < size;) {
        if (in.from == in.to) {
            flush();
            in.from = 0;
            in.to = moved(read(FROM_CHIP, in.bytes, BUFFER));
        }
        size_t count = least(size - done, in.to - in.from);
        if (done < room) {
            memcpy((char *)into + done, in.bytes + in.from, least(count, room - done));
        }
        in.from += count;
        done += count;
    }
}

static void put_call(const struct chip_call *call, uint32_t ticket) {
    const char *texts[] = {call->name, call->text[0], call->text[1], call->text[2]};
    struct call_frame frame = {.at = port_now(), .ticket = ticket, .data_size = (uint32_t)call->size};
    quiet_sockets = 0;
    memcpy(frame.arg, call->arg, sizeof frame.arg);
    for (size_t i = 0; i < PORT_COUNT(texts); i++) {
        texts[i] = texts[i] != NULL ? texts[i] : "";
        frame.text_size += (uint32_t)strlen(texts[i]) + 1;
    }
    put(&frame, sizeof frame);
    for (size_t i = 0; i < PORT_COUNT(texts); i++) {
        put(texts[i], strlen(texts[i]) + 1);
    }
    put(call->data, call->size);
}

static struct answer_frame take_frame(void) {
    struct answer_frame frame = {0};
    take(&frame, sizeof frame, sizeof frame);
    return frame;
}

static struct chip_answer take_answer(const struct answer_frame *frame, const struct chip_call *call) {
    struct chip_answer answer = {.status = frame->status, .size = frame->size};
    memcpy(answer.value, frame->value, sizeof answer.value);
    take(call->into, call->room, frame->size);
    return answer;
}

static void end_step(int64_t next);

/* await_clock lets the clock catch up with a boot that has run ahead. */
static void await_clock(void) {
    for (int64_t time = ahead_at; time > horizon;) {
        end_step(time);
    }
}

void chip_post(const struct chip_call *call) {
    await_clock();
    put_call(call, 0);
}

void chip_print(const char *text, size_t size) {
    put_call(&(struct chip_call){.name = "console.write", .data = text, .size = size}, 0);
}

bool chip_socket_is_quiet(int fd) { return (quiet_sockets >> (unsigned)fd & 1U) != 0; }

struct chip_answer chip_ask(const struct chip_call *call) {
    await_clock();
    put_call(call, ++tickets);
    struct answer_frame frame = take_frame();
    if (frame.kind == ANSWER) {
        port_hold(frame.at);
        return take_answer(&frame, call);
    }
    has_waited = true;
    running->ticket = frame.ticket;
    running->call = call;
    port_wait(&running->ticket, PORT_NEVER);
    return running->answer;
}

void chip_end(void) {
    flush();
    _exit(0);
}

static void take_late_answer(const struct answer_frame *frame) {
    for (TaskHandle_t task = tasks; task < tasks + task_slots; task++) {
        if (task->alive && task->ticket == frame->ticket) {
            task->answer = take_answer(frame, task->call);
            port_wake(&task->ticket, frame->at);
            return;
        }
    }
    take(NULL, 0, frame->size); /* its task was deleted */
}

static struct answer_frame await_step(void) {
    struct answer_frame frame = take_frame();
    for (; frame.kind != STEP; frame = take_frame()) {
        if (frame.kind == PROFILE) {
            profile_report();
        } else {
            take_late_answer(&frame);
        }
    }
    horizon = frame.at;
    quiet_sockets = (uint64_t)frame.value[1];
    return frame;
}

int64_t link_start(void) { return await_step().value[0]; }

static void end_step(int64_t next) {
    ahead_at = 0;
    has_stepped = true;
    task_report_stacks();
    profile_report_reached();
    struct heap_use heap = heap_use();
    struct chip_call idle = {.name = "idle",
                             .arg = {next, scheduler_blocks(), heap.now, heap.peak, scheduler_busy_wait()}};
    put_call(&idle, 0);
    await_step();
}

bool link_reach(int64_t time) {
    if (time <= horizon) {
        return true;
    }
    if (has_stepped && !has_waited && time - horizon <= MOST_AHEAD) {
        ahead_at = time;
        return true;
    }
    end_step(time);
    return false;
}
