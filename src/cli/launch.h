/* What it takes for a program's calls to reach the library. */
#pragma once

/* Sets the environment for the program, and returns the words to start it with. */
char **gs_prepare_launch(char **command);
