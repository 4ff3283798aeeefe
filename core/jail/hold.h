/* Keeps folders from being renamed. Like system calls, these give -1 and set errno. */
#pragma once

/* `blank` names an empty folder in `tools`. Returns the folder of holds, which lies covered in
 * `tools`, so that only this descriptor leads into it. */
int holds_make(int tools, const char *blank);
/* Does nothing for a folder that is held already, or that has just been removed. */
int holds_add(int holds, int folder, int tools, const char *blank);
