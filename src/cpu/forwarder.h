/* A CPU library may only pass its calls on, as FlexiBLAS and libblastrampoline do, and may at any time be
 * pointed at gpushim. Calls to such a library go through a relay (relay.S), which notices when they keep
 * coming back, and from then on leads to the next library. */
#pragma once

#define GS_RELAY_COUNT 2048 /* more than the names of any one spelling, twice over */
#define GS_RELAY_CODE_BYTES 16
#define GS_RELAY_STACK_WORDS 24 /* the most that a routine takes on the stack */

#ifndef __ASSEMBLER__
#include "src/cpu/bind.h"

/* What to call in place of `routine`, which is `symbol`'s in a CPU library: a relay if that library may be a
 * forwarder, and else `routine` itself. */
void *gs_relay_to(const gs_symbol *symbol, void *routine);

/* The library's routine that a result of gs_relay_to() now leads to. */
void *gs_behind_relay(void *routine);

/* For relay.S, when relays are nested so deeply that the innermost must be part of a loop. */
void gs_break_loop(void);
#endif
