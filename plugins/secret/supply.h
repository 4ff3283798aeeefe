/* Keeps one credential's values current in the supervisor, and answers the service's questions. */
#pragma once

#include "common/renewal.h"
#include "link.h"
#include "login_file.h"

enum { QUESTIONS_MAX = 512 }; /* a connection asks one at a time */

struct supply {
    /* The caller sets these, and zeroes the rest. */
    const struct credential *credential;
    struct link *link;
    struct login_file file; /* its path is NULL if there is none */
    struct renewal renewal; /* its program has no words if there is none */

    struct arena arena;
    const struct json *values; /* NULL while there are none */
    unsigned serial;
    const char *problem;
    bool rejected; /* a server gave 401 for them */
    bool unseen;   /* no client has had a reply for them */

    struct supply_question {
        uint32_t kind, ticket;
    } * questions; /* oldest first; the first is being dealt with */
    size_t question_count;
    enum { SUPPLY_IDLE, SUPPLY_READING, SUPPLY_GRANTED, SUPPLY_SAVING } stage;
    bool lost; /* the server did not take the refresh token */
    bool closing;
    unsigned attempts;
    uint64_t last_read; /* a hash of the tokens that the file had */
    struct supply_job {
        struct arena arena;
        bool lock, busy;
        const struct json *to_save, *read;
        const char *scope;
        int result;
    } job;
};

/* Takes the first values from a file's text, a program's output or a bare value. */
void supply_begin(struct supply *supply, const char *text);
/* [prepare] Has the program, if any, run again when that is due. */
void supply_start(hutch *h, struct supply *supply);
/* What the service may know, as `struct keeper` describes it. */
struct json *supply_view(struct arena *arena, const struct supply *supply);
/* Takes a question. Returns false if the service had no reason to ask it. */
bool supply_ask(hutch *h, struct supply *supply, const struct notice *notice, const char *text);
/* The service is gone, and its questions with it. */
void supply_forget(hutch *h, struct supply *supply);
