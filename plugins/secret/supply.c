#include "supply.h"

enum {
    /* Clients refresh with five minutes left, and would come straight back for less. */
    FRESH_SECONDS = 360,
    USABLE_SECONDS = 30,
    WINNER_MS = 1000,
    LOCK_PAUSE_MS = 50,
    LOCK_ATTEMPTS = 800
};

static const struct json *description_of(const struct supply *supply)
{
    return supply->credential->description;
}

struct json *supply_view(struct arena *arena, const struct supply *supply)
{
    struct json *view = dotted_object(arena);
    JSON_EACH (member, supply->values)
        if (!list_has(LIST("refresh", "id"), member->key))
            dotted_put(arena, view, member->key, member);
    dotted_set_number(arena, view, "serial", supply->serial);
    dotted_set(arena, view, "problem",
               supply->problem || supply->values ? supply->problem : "the host has none");
    if (supply->renewal.program.argv)
        dotted_put(arena, view, "renews", &(struct json){JSON_BOOLEAN, .text = "true"});
    return view;
}

static void adopt(struct supply *supply, const struct json *values)
{
    auto_arena struct arena earlier = supply->arena;
    supply->arena = (struct arena){0};
    supply->values = dotted_parse(&supply->arena, dotted_write(&supply->arena, values));
    supply->serial++;
    supply->problem = NULL;
    supply->rejected = false;
    supply->unseen = true;
    supply->renewal.expires = values_expiry(values);
    link_order(supply->link, (struct order){ORDER_VALUES, (uint32_t)supply->credential->index},
               dotted_write(&earlier, supply_view(&earlier, supply)), NULL);
}

static uint64_t hash_tokens(const struct json *values)
{
    const char *value = dotted_text(values, "value"), *refresh = dotted_text(values, "refresh");
    return text_hash(value ? value : "") ^ (text_hash(refresh ? refresh : "") << 1);
}

void supply_begin(struct supply *supply, const char *text)
{
    auto_arena struct arena scratch = {0};
    const struct json *values = values_read(&scratch, description_of(supply), text);
    if (values)
        adopt(supply, values);
    supply->last_read = hash_tokens(values);
    supply->unseen = false;
}

static bool is_usable(const struct supply *supply)
{
    time_t expires = values_expiry(supply->values), left = expires - time(NULL);
    if (supply->rejected || !dotted_text(supply->values, "value"))
        return false;
    if (supply->renewal.program.argv)
        return !expires || left > 0;
    return supply->unseen ? !expires || left > USABLE_SECONDS : expires && left > FRESH_SECONDS;
}

/* Answers the oldest question, with these members too if they are not NULL. */
static void answer(struct supply *supply, const struct json *reply, const char *refresh)
{
    auto_arena struct arena scratch = {0};
    struct json *view = supply_view(&scratch, supply);
    dotted_put(&scratch, view, "reply", reply);
    dotted_set(&scratch, view, "refresh", refresh);
    link_order(supply->link, (struct order){ORDER_ANSWER, supply->questions[0].ticket},
               dotted_write(&scratch, view), NULL);
    memmove(supply->questions, supply->questions + 1,
            --supply->question_count * sizeof *supply->questions);
}

static void answer_plainly(struct supply *supply, bool with_reply, const char *scope)
{
    auto_arena struct arena scratch = {0};
    uint32_t kind = supply->questions[0].kind;
    struct json *reply = NULL;
    if (with_reply && (kind == NOTICE_REFRESH || kind == NOTICE_REFRESHED)) {
        reply = values_reply(&scratch, description_of(supply), supply->values);
        dotted_set(&scratch, reply, "scope", scope);
        supply->unseen = false;
    }
    answer(supply, reply, NULL);
}

/* ---- Values that a program gives ---- */

static const char *take_output(hutch *h, struct renewal *renewal)
{
    struct supply *supply = renewal->data;
    auto_arena struct arena scratch = {0};
    const struct json *values = values_read(&scratch, description_of(supply), renewal->output);
    if (!values)
        return hutch_format(h, "%s printed no credential", renewal->program.argv[0]);
    adopt(supply, values);
    return NULL;
}

static void answer_all(hutch *h, struct renewal *renewal)
{
    (void)h;
    struct supply *supply = renewal->data;
    supply->problem = renewal->problem;
    while (supply->question_count > 0)
        answer_plainly(supply, is_usable(supply), NULL);
}

void supply_start(hutch *h, struct supply *supply)
{
    struct renewal *renewal = &supply->renewal;
    if (!renewal->program.argv || !supply->values)
        return;
    renewal->name = supply->credential->name;
    renewal->take = take_output;
    renewal->done = answer_all;
    renewal->data = supply;
    renewal_start(h, renewal);
}

/* ---- Values that a token server gives ----
 * A refresh token may be good for one use, so a refresh is one step under the file's locks: read
 * the file, and unless someone else has refreshed, let the service use its token and save the new.
 */

static int32_t read_job(hutch *h, void *data)
{
    (void)h;
    struct supply *supply = data;
    struct supply_job *job = &supply->job;
    job->busy = supply->file.path && job->lock && !login_file_lock(&supply->file);
    if (supply->file.path && !job->busy)
        job->read = values_read(&job->arena, description_of(supply),
                                login_file_read(&job->arena, &supply->file));
    return 0;
}

static int32_t save_job(hutch *h, void *data)
{
    struct supply *supply = data;
    struct supply_job *job = &supply->job;
    if (supply->file.path && job->to_save)
        job->result = login_file_save(&supply->file, description_of(supply), job->to_save);
    read_job(h, supply);
    login_file_unlock(&supply->file);
    return 0;
}

static void new_job(struct supply *supply)
{
    arena_free(&supply->job.arena);
    supply->job = (struct supply_job){0};
}

static void run_job(hutch *h, struct supply *supply, hutch_task job, hutch_task done)
{
    if (hutch_work(h, job, done, supply) == 0)
        return;
    job(h, supply); /* with no thread to be had, a short wait is better than a lost login */
    done(h, supply);
}

static void take_file(struct supply *supply)
{
    const struct json *read = supply->job.read;
    if (read && hash_tokens(read) != supply->last_read &&
        hash_tokens(read) != hash_tokens(supply->values))
        adopt(supply, read);
    supply->last_read = read ? hash_tokens(read) : supply->last_read;
}

static int32_t take_next(hutch *h, void *data);
static int32_t look_again(hutch *h, void *data);

static int32_t saved(hutch *h, void *data)
{
    struct supply *supply = data;
    const struct supply_job *job = &supply->job;
    if (job->result < 0)
        hutch_say(h, HUTCH_WARNING, "save the new tokens in %s: %s; log in again after this run",
                  supply->file.path, strerror(-job->result));
    take_file(supply);
    /* Some tools lock only to save, so one that spent the token first may be about to do that. */
    if (supply->lost && !is_usable(supply) && !supply->closing &&
        hutch_after(h, WINNER_MS, look_again, supply) == 0)
        return 0;
    supply->lost = false;
    if (supply->question_count > 0)
        answer_plainly(supply, job->to_save || is_usable(supply), job->scope);
    supply->stage = SUPPLY_IDLE;
    return take_next(h, supply);
}

/* Ends the step. The text is the token server's reply, or NULL. */
static void save(hutch *h, struct supply *supply, const char *text)
{
    struct supply_job *job = &supply->job;
    new_job(supply);
    job->to_save = values_from_reply(&job->arena, text, supply->values);
    job->scope = dotted_text(dotted_parse(&job->arena, text), "scope");
    if (job->to_save)
        adopt(supply, job->to_save);
    supply->stage = SUPPLY_SAVING;
    run_job(h, supply, save_job, saved);
}

static int32_t look_again(hutch *h, void *data)
{
    struct supply *supply = data;
    supply->lost = false;
    save(h, supply, NULL);
    return 0;
}

static int32_t was_read(hutch *h, void *data)
{
    struct supply *supply = data;
    const struct supply_job *job = &supply->job;
    bool wanted = supply->question_count > 0 && !supply->closing;
    supply->stage = SUPPLY_IDLE;
    if (job->busy && wanted && ++supply->attempts < LOCK_ATTEMPTS)
        return hutch_after(h, LOCK_PAUSE_MS, take_next, supply);
    supply->attempts = 0;
    take_file(supply);
    const char *token = dotted_text(supply->values, "refresh");
    supply->problem = job->busy                         ? "another program keeps its file locked"
                      : supply->file.path && !job->read ? "its file has no login any more"
                      : !token                          ? "it has no refresh token"
                                                        : NULL;
    if (wanted && job->lock && supply->questions[0].kind == NOTICE_REFRESH && !supply->problem &&
        !is_usable(supply)) {
        supply->stage = SUPPLY_GRANTED;
        answer(supply, NULL, token);
    } else {
        save(h, supply, NULL);
    }
    return 0;
}

static int32_t take_next(hutch *h, void *data)
{
    struct supply *supply = data;
    if (supply->stage != SUPPLY_IDLE || supply->question_count == 0 || supply->closing)
        return 0;
    new_job(supply);
    supply->job.lock = supply->questions[0].kind == NOTICE_REFRESH;
    supply->stage = SUPPLY_READING;
    run_job(h, supply, read_job, was_read);
    return 0;
}

bool supply_ask(hutch *h, struct supply *supply, const struct notice *notice, const char *text)
{
    bool ends_step = notice->kind == NOTICE_REFRESHED;
    if (supply->question_count == QUESTIONS_MAX || (ends_step && supply->stage != SUPPLY_GRANTED))
        return false;
    if (!supply->questions)
        supply->questions = arena_alloc(hutch_arena(h), QUESTIONS_MAX * sizeof *supply->questions);
    size_t place = ends_step ? 0 : supply->question_count;
    memmove(supply->questions + place + 1, supply->questions + place,
            (supply->question_count++ - place) * sizeof *supply->questions);
    supply->questions[place] = (struct supply_question){notice->kind, notice->ticket};

    if (!supply->renewal.take) {
        supply->rejected |= notice->kind == NOTICE_REJECTED;
        supply->lost |= ends_step && !*text && supply->file.path;
        if (ends_step)
            save(h, supply, text);
        return take_next(h, supply) == 0;
    }
    bool needless = notice->kind != NOTICE_REJECTED && is_usable(supply) &&
                    (notice->kind == NOTICE_REFRESH || supply->renewal.expires > time(NULL) + 1);
    if (needless || supply->closing || !renewal_hurry(h, &supply->renewal))
        answer_all(h, &supply->renewal);
    return true;
}

void supply_forget(hutch *h, struct supply *supply)
{
    supply->question_count = 0;
    if (supply->stage == SUPPLY_GRANTED)
        save(h, supply, NULL);
}
