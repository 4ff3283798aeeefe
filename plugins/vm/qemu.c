#include "qemu.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>

#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "setup.h"

struct reading {
    double seconds, ticks;
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double ticks_now(void)
{
#ifdef __x86_64__
    return (double)__builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

/* The quickest of a few tries is one that nothing interrupted. */
static struct reading read_both_clocks(void)
{
    struct reading best = {0};
    double shortest = 1e9;
    for (int i = 0; i < 16; i++) {
        double before = seconds_now(), ticks = ticks_now(), took = seconds_now() - before;
        best = took < shortest ? (struct reading){before + took / 2, ticks} : best;
        shortest = MIN(shortest, took);
    }
    return best;
}

/* An emulated guest counts the host's ticks, and is too slow to find their rate for itself. */
static double tick_kilohertz(void)
{
    struct reading first = read_both_clocks();
    usleep(5000);
    struct reading last = read_both_clocks();
    return (last.ticks - first.ticks) / (last.seconds - first.seconds) / 1000;
}

static void add(struct arena *arena, struct strings *words, const char *const *more)
{
    for (; *more; more++)
        strings_add(arena, words, *more);
}

static void add_processor(struct arena *arena, struct strings *words, bool emulated)
{
    const char *line = "console=ttyS0 quiet loglevel=2 panic=-1 reboot=t pci=off audit=0 "
                       "random.trust_cpu=on cryptomgr.notests rcupdate.rcu_expedited=1";
    if (emulated)
        add(arena, words,
            LIST("-accel", "tcg", "-cpu", "max,la57=off,svm=off", "-append",
                 arena_printf(arena,
                              "%s mitigations=off tsc_early_khz=%.0f tsc=reliable no_timer_check",
                              line, tick_kilohertz())));
    else
        add(arena, words, LIST("-accel", "kvm", "-cpu", "host,vmx=off,svm=off", "-append", line));
}

static void add_share(struct arena *arena, struct strings *words, const char *path, size_t tag)
{
    auto_buffer struct buffer share = {0};
    buffer_printf(&share, "local,id=s%zu,security_model=none,multidevs=remap,path=", tag);
    for (; *path; path++)
        buffer_add(&share, *path == ',' ? ",," : path, *path == ',' ? 2 : 1);
    add(arena, words,
        LIST("-fsdev", arena_strdup(arena, share.bytes), "-device",
             arena_printf(arena, "virtio-9p-device,fsdev=s%zu,mount_tag=%zu", tag, tag)));
}

static struct strings arguments(struct arena *arena, const struct machine *machine,
                                const struct strings *shares, int port)
{
    struct strings words = {0};
    add(arena, &words,
        LIST(machine->qemu, "-M", "microvm,pic=on,rtc=on", "-m", machine->mebibytes, "-smp",
             machine->cpus, "-kernel", machine->kernel, "-initrd", machine->initramfs));
    add_processor(arena, &words, machine->emulated);
    add(arena, &words,
        LIST("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-serial", "stdio",
             "-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"));
    add(arena, &words,
        LIST("-chardev", arena_printf(arena, "socket,id=port,fd=%d", port), "-device",
             "virtio-serial-device,max_ports=2", "-device", "virtserialport,chardev=port"));
    add(arena, &words,
        LIST("-netdev",
             "user,id=net,net=" GUEST_NETWORK ",host=" GUEST_ROUTER ",dns=" GUEST_NAME_SERVER,
             "-device", "virtio-net-device,netdev=net"));
    for (size_t i = 0; i < shares->count; i++)
        add_share(arena, &words, shares->items[i], i);
    return words;
}

pid_t qemu_start(struct arena *arena, const struct machine *machine, const struct strings *shares,
                 int port, int console)
{
    struct strings words = arguments(arena, machine, shares, port);
    pid_t child = fork();
    if (child != 0)
        return child;
    /* The caller's signals stay blocked: --rlimit fsize is then an error for the guest's write. */
    signal(SIGXFSZ, SIG_IGN);
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    /* QEMU looks for its firmware in the working folder first. */
    if (dup2(console, STDERR_FILENO) >= 0 && dup2(console, STDOUT_FILENO) >= 0 &&
        dup2(null, STDIN_FILENO) >= 0 && fcntl(port, F_SETFD, 0) == 0 && setsid() >= 0 &&
        chdir("/") == 0)
        execve(machine->qemu, (char *const *)words.items, (char *const[]){NULL});
    perror(machine->qemu);
    _exit(EXIT_HUTCH);
}
