/* Keeps folders from being renamed. A failure is a negative errno, and sets errno. */
#pragma once

/* `blank` names an empty folder in `tools`. Returns the folder of parents, which lies covered in
 * `tools`, so that only this descriptor leads into it. */
int parents_make(int tools, const char *blank);
/* Does nothing for a folder that is protected already, or that has just been removed. */
int parents_add(int parents, int folder, int tools, const char *blank);
