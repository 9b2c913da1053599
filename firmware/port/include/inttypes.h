/* The firmware's %ld reads 32 bits, as on the chip, so its 64-bit formats must say ll, as they do there. */
#pragma once

#include_next <inttypes.h>

#ifdef ESP_PLATFORM
#undef __PRI64_PREFIX
#define __PRI64_PREFIX "ll"
#endif
