/* The calls that do work on the host. */
#include "base/work.h"
#include "calls/calls.h"
#include "helpers/cleanup.h"
#include "loader/program.h"
#include "loader/service.h"

struct plugin_work {
    struct work work;
    hutch *h;
    hutch_task job, done;
    void *data;
    int32_t result;
};

static void do_job(struct work *work)
{
    struct plugin_work *ours = OWNER(work, struct plugin_work, work);
    ours->result = ours->job(ours->h, ours->data);
}

static void end_job(struct work *work)
{
    auto_free struct plugin_work *ours = OWNER(work, struct plugin_work, work);
    int32_t result =
        ours->result >= 0 && ours->done ? ours->done(ours->h, ours->data) : ours->result;
    plugin_returned(plugin_of(ours->h), "its work", result);
}

static int32_t host_work(hutch *h, hutch_task job, hutch_task done, void *data)
{
    struct loader *loader = loader_of(h);
    if (!call_is_admitted(h, "work", ~(unsigned)PHASE_TRANSLATE, job))
        return -EINVAL;
    if (loader->phase == PHASE_PLAN && !loader->loop)
        return 0;
    struct plugin_work *ours = must_realloc(NULL, sizeof *ours);
    *ours = (struct plugin_work){{do_job, end_job}, h, job, done, data};
    int result = loader->phase > PHASE_RUN ? -EAGAIN : work_start(loader->loop, &ours->work);
    if (result < 0 && loader->phase == PHASE_PLAN) {
        free(ours);
        return result;
    }
    /* With no thread to be had, late is better than never. */
    if (result < 0) {
        do_job(&ours->work);
        end_job(&ours->work);
    }
    return 0;
}

static int32_t host_steered(hutch *h, const char *path)
{
    pthread_mutex_lock(&loader_of(h)->lock);
    bool steered = !path || path[0] != '/' || plan_sandbox_steers(plan_of(h), path);
    pthread_mutex_unlock(&loader_of(h)->lock);
    return steered;
}

static const char *host_which(hutch *h, const char *name)
{
    pthread_mutex_lock(&loader_of(h)->lock);
    const char *path = name ? program_find(&loader_of(h)->shared, plan_of(h), name) : NULL;
    pthread_mutex_unlock(&loader_of(h)->lock);
    return path;
}

static bool is_program(const struct hutch_program *program)
{
    return program && program->argv && program->argv[0];
}

static int32_t host_run(hutch *h, const struct hutch_program *program, const char **output,
                        const char **errors)
{
    if (!call_is_admitted(h, "run", ~0U, is_program(program)))
        return -EINVAL;
    return program_run(loader_of(h), program, output, errors);
}

static int32_t host_spawn(hutch *h, const struct hutch_program *program)
{
    if (!call_is_admitted(h, "spawn", PHASE_RUN, is_program(program)))
        return -EINVAL;
    return program_spawn(loader_of(h), program);
}

static int32_t host_service(hutch *h, const char *name, const char *const *readable)
{
    if (!call_is_admitted(h, "service", PHASE_PREPARE | PHASE_RUN,
                          name && plugin_of(h)->hooks.serve))
        return -EINVAL;
    return service_start(plugin_of(h), name, readable);
}

static int32_t host_put_secret(hutch *h, const char *name, const char *value)
{
    if (!call_is_admitted(h, "put_secret", PHASE_PREPARE, name && value))
        return -EINVAL;
    struct arena *arena = plan_of(h)->arena;
    table_put(arena, &loader_of(h)->secrets, arena_strdup(arena, name), arena_strdup(arena, value));
    return 0;
}

static const char *host_get_secret(hutch *h, const char *name)
{
    if (!call_is_admitted(h, "get_secret", PHASE_PREPARE | PHASE_RUN, name))
        return NULL;
    const char *value = table_get(&loader_of(h)->secrets, name);
    if (!value)
        value = table_get(&plan_of(h)->given, name);
    return value ? value : getenv(name);
}

void calls_add_working(struct hutch_host *table)
{
    table->work = host_work;
    table->steered = host_steered;
    table->which = host_which;
    table->run = host_run;
    table->spawn = host_spawn;
    table->service = host_service;
    table->put_secret = host_put_secret;
    table->get_secret = host_get_secret;
}
