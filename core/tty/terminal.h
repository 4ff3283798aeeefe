/* The caller's terminal, joined to the command's own. */
#pragma once

#include <termios.h>

#include "helpers/arena.h"
#include "tty/filter.h"
#include "tty/pump.h"

struct terminal_hook {
    void (*call)(void *context); /* or NULL */
    void *context;
};

struct terminal {
    int outer;  /* -1 if there is none */
    int master; /* -1 until init has made it */
    bool filtering;
    /* In a pipeline or the background, others share the keyboard. It is then taken only once the
     * command is stopped for trying to use it. */
    bool wanted, raw;
    bool began_behind; /* so the modes that it started with were a line editor's */
    bool interrupted;  /* the last key was Ctrl-C, and made a signal inside */
    struct termios usual;
    struct filter filter;
    struct pump input, output;
    struct buffer copied, last_output;
    struct terminal_hook screen_changed, paste_pressed;
};

/* `output` is the descriptor, of 0 to 2, that the command's terminal shows on. */
int terminal_attach(struct terminal *terminal, struct loop *loop, int master, int output);
/* Takes the keyboard if it is wanted and hutch is in the foreground. Returns whether it has it. */
bool terminal_take(struct terminal *terminal);
/* Shows what is pending, and puts the terminal back as it was. */
void terminal_give_back(struct terminal *terminal);
/* Sets again the modes that giving it back undid. */
void terminal_resume(struct terminal *terminal);
void terminal_resize(const struct terminal *terminal);
/* Whether a program has the screen or the keyboard to itself. */
bool terminal_is_busy(const struct terminal *terminal);
/* The end of what was shown, without colours. */
char *terminal_last_text(struct arena *arena, const struct terminal *terminal);
