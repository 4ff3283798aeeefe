#include "base/work.h"

#include <signal.h>
#include <sys/eventfd.h>

#include "base/process.h"
#include "helpers/cleanup.h"

static int start_with(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                      void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, attributes, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

int thread_start(pthread_t *thread, void *(*body)(void *), void *argument)
{
    return start_with(thread, NULL, body, argument);
}

static void *run(void *argument)
{
    struct work *work = argument;
    if (work->moved)
        sched_setaffinity(0, sizeof work->cores, &work->cores);
    work->job(work);
    eventfd_write(work->ended.fd, 1);
    return NULL;
}

static void collect(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct work *work = OWNER(watcher, struct work, ended), **at = &work->loop->work;
    pthread_join(work->thread, NULL);
    loop_close(work->loop, watcher);
    while (*at != work)
        at = &(*at)->next;
    *at = work->next;
    work->done(work);
}

static int start_on_another_core(struct work *work)
{
    cpu_set_t others;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    work->moved = process_other_cores(&work->cores, &others) &&
                  pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0;
    int result = start_with(&work->thread, &attributes, run, work);
    pthread_attr_destroy(&attributes);
    /* A filter of the caller's may refuse the choice of a core. */
    return result < 0 ? thread_start(&work->thread, run, work) : 0;
}

int work_start(struct loop *loop, struct work *work)
{
    *work = (struct work){
        work->job, work->done, loop, {eventfd(0, EFD_CLOEXEC), collect}, .next = loop->work};
    int result = work->ended.fd < 0 ? -errno : loop_watch(loop, &work->ended, EPOLLIN);
    if (result == 0 && (result = start_on_another_core(work)) == 0)
        loop->work = work;
    else
        loop_close(loop, &work->ended);
    return result;
}

void work_finish(struct loop *loop)
{
    while (loop->work)
        collect(&loop->work->ended, 0);
}

void work_abandon(struct loop *loop)
{
    for (const struct work *work = loop->work; work; work = work->next)
        pthread_join(work->thread, NULL);
}
