/* For firmware that tests the port: it prints FAILED for each check that does not hold, and DONE at its end. */
#pragma once

#include <stdio.h>

#define CHECK(condition) ((condition) ? 0 : printf("FAILED at line %d: %s\n", __LINE__, #condition))

#define CHECK_EQUAL(got, want) check_range(__LINE__, #got, (long long)(got), (long long)(want), (long long)(want))
#define CHECK_RANGE(got, low, high) check_range(__LINE__, #got, (long long)(got), (long long)(low), (long long)(high))

#define DONE() puts("DONE")

static inline void check_range(int line, const char *text, long long got, long long low, long long high) {
    if (got < low || got > high) {
        printf("FAILED at line %d: %s is %lld, not %lld to %lld\n", line, text, got, low, high);
    }
}
