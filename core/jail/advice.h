/* When the machine refuses a wall: the cause, and the narrowest mend. Each reports and gives
 * FAILED.
 */
#pragma once

int advise_on_namespaces(int error);
int advise_on_root_id(void);
int advise_on_new_root(int error);
int advise_on_proc(int error);
