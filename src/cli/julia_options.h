/* Julia's own command line. */
#pragma once

/* What to give Julia in place of `arguments`, so that it first runs `script` and then does as it would have.
 * Both lists end with NULL. */
char **gs_julia_arguments(char **arguments, const char *script);
