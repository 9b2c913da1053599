/* The parts of the C library that would reach the host. The chip has no processes, libraries, locales or /tmp. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port.h"

static int fail(int error) {
    errno = error;
    return -1;
}

int sealed_system(const char *command) { return command == NULL ? 0 : fail(ENOSYS); }

FILE *sealed_popen(const char *command, const char *mode) {
    (void)command, (void)mode;
    errno = ENOSYS;
    return NULL;
}

int sealed_pclose(FILE *stream) {
    (void)stream;
    return fail(ENOSYS);
}

FILE *sealed_tmpfile(void) {
    errno = ENOENT;
    return NULL;
}

char *sealed_tmpnam(const char *name) {
    (void)name;
    return NULL;
}

int sealed_mkstemp(const char *pattern) {
    (void)pattern;
    return fail(ENOENT);
}

void *sealed_dlopen(const char *path, int flags) {
    (void)path, (void)flags;
    return NULL;
}

void *sealed_dlsym(void *library, const char *name) {
    (void)library, (void)name;
    return NULL;
}

int sealed_dlclose(void *library) {
    (void)library;
    return -1;
}

const char *sealed_dlerror(void) { return "dynamic libraries not enabled"; }

const char *sealed_setlocale(int category, const char *name) {
    (void)category;
    return name == NULL || name[0] == '\0' || strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0 ? "C" : NULL;
}

/* The process starts with nothing of the host's environment, and the real library reads TZ from it. */
char *sealed_getenv(const char *name) { return getenv(name); }

int sealed_setenv(const char *name, const char *value, int overwrite) { return setenv(name, value, overwrite); }

int sealed_unsetenv(const char *name) { return unsetenv(name); }

#if !__GLIBC_PREREQ(2, 38)

size_t strlcpy(char *to, const char *from, size_t size) { return (size_t)snprintf(to, size, "%s", from); }

size_t strlcat(char *to, const char *from, size_t size) {
    size_t used = strnlen(to, size);
    return used + strlcpy(to + used, from, size - used);
}

#endif
