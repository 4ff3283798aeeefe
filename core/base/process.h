/* Children, and the cores for them and for threads. */
#pragma once

#include <sched.h>
#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>

/* Starts a program in "/" with no signal blocked, and destroys `actions`. A `detached` one has a
 * session of its own. */
pid_t process_spawn(const char *path, const char *const *argv, const char *const *environment,
                    posix_spawn_file_actions_t *actions, bool detached);
/* Closes every descriptor from 3 up but those given. */
void process_keep_only(const int *kept, size_t count);
/* Kills and reaps a child, unless it has been reaped already: its id may then be another's. */
void process_end_child(pid_t child);
/* Raises the soft limit on open files as far as it goes. */
void process_allow_more_files(void);
/* The cores that the caller may use, and those but for the one that it is on; false if none is
 * left. Some schedulers let a new process or thread wait behind its parent while other cores sleep.
 */
bool process_other_cores(cpu_set_t *all, cpu_set_t *others);
