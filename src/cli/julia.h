/* Julia's calls reach the library only once it has run bindings/julia/gpushim.jl.in. */
#pragma once

/* If `command` starts Julia, one that also runs that script. Otherwise `command` itself. */
char **gs_with_julia_script(char **command);
