/* Streams on SPIFFS files, and standard input. The C library calls back into this file, so nothing here switches tasks
 * once a stream is open. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "port.h"

/* The chip's streams have this buffer, so a power cut loses no more and a full flash shows as early. */
enum { WRITE_BUFFER = 128 };

struct file {
    int64_t id;
    char buffer[WRITE_BUFFER];
};

static bool failed(struct chip_answer answer) {
    if (answer.status != 0) {
        errno = answer.status;
    }
    return answer.status != 0;
}

static ssize_t read_file(void *cookie, char *into, size_t room) {
    const struct file *file = cookie;
    struct chip_answer read = CHIP_ASK("spiffs.read", .arg = {file->id, (int64_t)room}, .into = into, .room = room);
    return failed(read) ? -1 : (ssize_t)read.size;
}

static ssize_t write_file(void *cookie, const char *data, size_t size) {
    const struct file *file = cookie;
    return failed(CHIP_ASK("spiffs.write", .arg = {file->id}, .data = data, .size = size)) ? 0 : (ssize_t)size;
}

static int seek_file(void *cookie, off64_t *offset, int whence) {
    const struct file *file = cookie;
    struct chip_answer sought = CHIP_ASK("spiffs.seek", .arg = {file->id, *offset, whence});
    *offset = sought.value[0];
    return failed(sought) ? -1 : 0;
}

static int close_file(void *cookie) {
    struct file *file = cookie;
    CHIP_POST("spiffs.close", .arg = {file->id});
    sealed_free(file);
    return 0;
}

/* flags_of is open's flags for a mode of fopen, or -1. */
static int flags_of(const char *mode) {
    int exclusive = strchr(mode, 'x') != NULL ? O_EXCL : 0;
    switch (mode[0]) {
    case 'r':
        return 0;
    case 'w':
        return O_CREAT | O_TRUNC | exclusive;
    case 'a':
        return O_CREAT | O_APPEND | exclusive;
    default:
        return -1;
    }
}

FILE *sealed_fopen(const char *path, const char *mode) {
    port_sync();
    int flags = flags_of(mode);
    if (flags < 0) {
        errno = EINVAL;
        return NULL;
    }
    struct file *file = sealed_malloc(sizeof *file);
    if (file == NULL) {
        return NULL;
    }
    struct chip_answer opened = CHIP_ASK("spiffs.open", .text = {path}, .arg = {flags});
    if (failed(opened)) {
        sealed_free(file);
        return NULL;
    }
    file->id = opened.value[0];
    FILE *stream = fopencookie(file, mode, (cookie_io_functions_t){read_file, write_file, seek_file, close_file});
    if (flags != 0) {
        (void)setvbuf(stream, file->buffer, _IOFBF, sizeof file->buffer);
    }
    if ((flags & O_APPEND) != 0) {
        (void)fseek(stream, 0, SEEK_END);
    }
    return stream;
}

/* The result is another stream, which serves a caller that goes on with it, as Lua's loader does. */
FILE *sealed_freopen(const char *path, const char *mode, FILE *stream) {
    (void)fclose(stream);
    return sealed_fopen(path, mode);
}

/* A stream's number serves only for fsync, which has nothing to do: what a stream has flushed is in the flash. */
int sealed_fileno(FILE *stream) {
    if (stream == stdin) {
        return STDIN_FILENO;
    }
    return stream == stdout ? STDOUT_FILENO : STDERR_FILENO + 1;
}

int sealed_fsync(int number) {
    errno = number < 0 ? EBADF : errno;
    return number < 0 ? -1 : 0;
}

static ssize_t read_typed(void *cookie, char *into, size_t room) {
    (void)cookie;
    size_t size = CHIP_ASK("console.read", .arg = {(int64_t)room}, .into = into, .room = room).size;
    errno = size == 0 ? EAGAIN : errno;
    return size == 0 ? -1 : (ssize_t)size;
}

/* Like a UART with no driver, standard input gives what has been typed and waits for nothing. */
__attribute__((constructor(101))) static void open_stdin(void) {
    stdin = fopencookie(NULL, "r", (cookie_io_functions_t){.read = read_typed});
    (void)setvbuf(stdin, NULL, _IONBF, 0);
}
