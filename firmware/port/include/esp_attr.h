/* The host has one kind of memory, and keeps none of it across a reset. */
#pragma once

#define IRAM_ATTR
#define DRAM_ATTR
#define EXT_RAM_BSS_ATTR
