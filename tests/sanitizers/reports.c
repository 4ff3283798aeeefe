/* Linked into the sanitizer build. It copies what the sanitizers print into the file REPORTS.
 * Init and services have no descriptor or path to report by, but a shared mapping that was made
 * at the start outlasts every wall. */
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef REPORTS
#define REPORTS "/var/tmp/hutch-sanitizers/reports"
#endif

struct reports {
    atomic_size_t used;
    char text[(1 << 20) - sizeof(atomic_size_t)];
};

static struct reports *reports;

void __sanitizer_on_print(const char *text);
int __lsan_is_turned_off(void);
const char *__ubsan_default_options(void);

__attribute__((constructor)) static void map_reports(void)
{
    int fd = open(REPORTS, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    void *mapped = mmap(NULL, sizeof *reports, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    reports = mapped == MAP_FAILED ? NULL : mapped;
    close(fd);
}

void __sanitizer_on_print(const char *text)
{
    if (!reports)
        return;
    size_t length = strlen(text), at = atomic_fetch_add(&reports->used, length);
    for (size_t i = 0; i < length && at + i < sizeof reports->text; i++)
        reports->text[at + i] = text[i];
}

/* The leak check traces the process, which cannot be done inside a sandbox (where REPORTS is
 * absent) or under another tracer. */
int __lsan_is_turned_off(void)
{
    char status[1024] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    return !reports || read(fd, status, sizeof status - 1) < 0 ||
           !strstr(status, "TracerPid:\t0\n");
}

const char *__ubsan_default_options(void)
{
    return "halt_on_error=1:print_stacktrace=1";
}
