/* Where shim/jumps.S finds the fields that it reads. */
#pragma once

#define GS_SYMBOL_GATE 8
#define GS_SYMBOL_BINDINGS 16
#define GS_SYMBOL_ENTRY 56
#define GS_SYMBOL_TALLY 64
#define GS_BINDING_START 0
#define GS_BINDING_SIZE 8
#define GS_BINDING_NEWEST 16
#define GS_BINDING_ROUTINE 24
#define GS_BINDING_NEXT 32
#define GS_LINK_MAP_NEXT 24
#define GS_TALLY_SHARD 64
#define GS_TALLY_SHARD_BITS 6

#ifndef __ASSEMBLER__
#include "src/route/dispatch.h"
#include "src/runtime/tally.h"

#include <stddef.h>

/* Of every name that jumps.S exports. */
extern gs_symbol gs_symbols[], gs_symbols_end[];

_Static_assert(offsetof(gs_symbol, routine) == 0 && offsetof(gs_symbol, bindings) == GS_SYMBOL_BINDINGS &&
                   offsetof(gs_symbol, gate) == GS_SYMBOL_GATE && offsetof(gs_symbol, name) == 24 &&
                   offsetof(gs_symbol, entry) == GS_SYMBOL_ENTRY &&
                   offsetof(gs_symbol, tally) == GS_SYMBOL_TALLY && sizeof(gs_symbol) == 88,
               "jumps.S lays out gs_symbol");
_Static_assert(offsetof(gs_binding, start) == GS_BINDING_START &&
                   offsetof(gs_binding, size) == GS_BINDING_SIZE &&
                   offsetof(gs_binding, newest) == GS_BINDING_NEWEST &&
                   offsetof(gs_binding, routine) == GS_BINDING_ROUTINE &&
                   offsetof(gs_binding, next) == GS_BINDING_NEXT &&
                   offsetof(struct link_map, l_next) == GS_LINK_MAP_NEXT,
               "jumps.S walks the bindings");
_Static_assert(offsetof(gs_tally, limit) == 0 && offsetof(gs_tally, shard[0].calls) == GS_TALLY_SHARD &&
                   offsetof(gs_tally, shard[1].passed_on) == GS_TALLY_SHARD + 64 + 8 &&
                   GS_TALLY_SHARDS == 1 << GS_TALLY_SHARD_BITS && offsetof(gs_passage, is_sample) == 8,
               "jumps.S counts small calls");
#endif
