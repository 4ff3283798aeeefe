/* When the machine refuses a wall: the cause, and the narrowest mend. Both report and give FAILED.
 */
#pragma once

int advise_on_namespaces(int error);
int advise_on_proc(int error);
