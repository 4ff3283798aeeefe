/* Runs the command in a virtual machine. QEMU itself is inside the sandbox, and serves the
 * sandbox's tree and network to the guest, so every wall stands around both. */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "image.h"
#include "setup.h"

#define QEMU "qemu-system-x86_64"
#define IMAGES VM_FOLDER "/images"

enum { MEBIBYTES_MIN = 128, MEBIBYTES_USUAL = 4096, CPUS_USUAL = 8, CPUS_MAX = 254 };

/* Each needs a device, shared memory, descriptors on a socket, a socket in a shared folder, or
 * the sandbox's own kernel. */
static const char *const cannot_cross[] = {"audio", "containers", "display", "gpu", "host-shm",
                                           "kvm",   "nix",        "x11",     NULL};

struct vm {
    const char *qemu;
    struct kernel kernel;
};

/* Returns NULL, or advice for the user. */
static const char *find_parts(hutch *h, struct vm *vm)
{
    struct utsname system;
    if (uname(&system) < 0 || !text_equal(system.machine, "x86_64"))
        return "only x86-64 machines can be made so far";
    vm->qemu = hutch_which(h, QEMU);
    if (!vm->qemu)
        return QEMU " is not installed; install qemu-system-x86";
    return kernel_find(h, &vm->kernel);
}

static const char *kvm_trouble(hutch *h)
{
    auto_close int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
    return kvm >= 0 ? NULL
                    : hutch_format(h,
                                   "/dev/kvm: %s; turn on virtualisation and join its group, or "
                                   "use --vm=emulated, which is much slower",
                                   strerror(errno));
}

static int32_t plan(hutch *h)
{
    const char *mode = hutch_value(h, "vm");
    if (mode && !text_equal(mode, "emulated"))
        return hutch_fail(h, "--vm=%s: write --vm or --vm=emulated", mode);
    struct vm *vm = h->data = arena_alloc(hutch_arena(h), sizeof *vm);
    const char *why = find_parts(h, vm);
    if (why || (!mode && (why = kvm_trouble(h))))
        return hutch_fail(h, "--vm: %s", why);
    if (!mode)
        hutch_bind(h, "/dev/kvm", NULL, HUTCH_DEVICE);
    hutch_expose(h, vm->qemu, 0);
    hutch_bind(h, hutch_format(h, "%s/runner", hutch_fact(h, "data")), VM_FOLDER "/runner", 0);
    hutch_bind(h, hutch_fact(h, "cache"), IMAGES, HUTCH_CREATE);
    hutch_text_file(h, VM_MACHINE, "", 0);
    return hutch_wrap(h, LIST(VM_FOLDER "/runner"), HUTCH_OWN_LIMITS);
}

static const struct json *read_plan(hutch *h)
{
    const char *text = hutch_fact(h, "plan");
    return json_parse(hutch_arena(h), text, strlen(text), &(struct json_error){0});
}

/* The guest has its own of these folders. */
static int32_t check_maps(hutch *h)
{
    JSON_EACH (mount, json_get(read_plan(h), "mounts")) {
        const char *target = json_string(json_get(mount, "target"));
        const char *by = json_string(json_get(mount, "by"));
        for (const char *const *own = LIST("/dev", "/proc", "/sys"); *own; own++)
            if (path_within(target, *own) && !list_has(LIST("core", "vm"), by))
                return hutch_fail(
                    h, "%s (from %s) cannot cross into the machine of --vm; drop one of them",
                    target, by);
    }
    return 0;
}

static int32_t planned(hutch *h)
{
    const struct vm *vm = h->data;
    for (const char *const *option = cannot_cross; *option; option++)
        if (hutch_option(h, *option) && hutch_enabled(h, *option))
            return hutch_fail(h, "--%s cannot cross into the machine of --vm; drop one of them",
                              *option);
    /* It is unpacked on the host. */
    if (hutch_steered(h, vm->kernel.path) || hutch_steered(h, vm->kernel.modules))
        return hutch_fail(h,
                          "--vm: the sandbox could have written %s or its modules; move them out "
                          "of its reach",
                          vm->kernel.path);
    return check_maps(h);
}

/* A limit's final value, after every layer and the organisation; 0 if there is none. */
static uint64_t limit_of(const struct json *whole_plan, const char *name)
{
    uint64_t value = 0;
    JSON_EACH (limit, json_get(whole_plan, "limits"))
        if (text_equal(json_string(json_get(limit, "name")), name))
            text_number(json_get(limit, "value")->text, UINT64_MAX, &value);
    return value;
}

static uint64_t guest_mebibytes(const struct json *whole_plan)
{
    uint64_t chosen = limit_of(whole_plan, "memory");
    uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) >> 20;
    return chosen ? MIN(chosen >> 20, host) : MIN(host / 2, MEBIBYTES_USUAL);
}

static uint64_t guest_cpus(const struct json *whole_plan)
{
    cpu_set_t usable;
    int host = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : CPUS_MAX;
    uint64_t chosen = howmany(limit_of(whole_plan, "millicpus"), 1000);
    return MIN(chosen ? chosen : CPUS_USUAL, (uint64_t)MIN(host, CPUS_MAX));
}

static int32_t prepare(hutch *h)
{
    const struct vm *vm = h->data;
    const char *name = image_name(h, &vm->kernel);
    const struct json *whole_plan = read_plan(h);
    if (guest_mebibytes(whole_plan) < MEBIBYTES_MIN)
        return hutch_fail(h, "--vm needs a --memory of at least %dM", MEBIBYTES_MIN);
    if (image_provide(h, &vm->kernel, name) < 0)
        return -ECANCELED;
    const char *const *lines = LIST(hutch_value(h, "vm") ? "emulated" : "kvm", vm->qemu,
                                    hutch_format(h, IMAGES "/%s.kernel", name),
                                    hutch_format(h, IMAGES "/%s.initramfs", name),
                                    hutch_format(h, "%" PRIu64, guest_mebibytes(whole_plan)),
                                    hutch_format(h, "%" PRIu64, guest_cpus(whole_plan)),
                                    json_string(json_get(whole_plan, "network")),
                                    text_join(hutch_arena(h), hutch_facts(h, "published"), "\n"));
    return hutch_text_file(h, VM_MACHINE, text_join(hutch_arena(h), lines, "\n"), 0);
}

static int32_t doctor(hutch *h, const char **finding)
{
    struct vm vm = {0};
    const char *why = find_parts(h, &vm);
    *finding = "QEMU, a kernel and /dev/kvm, for --vm";
    if (!why && !(why = kvm_trouble(h)))
        return 0;
    hutch_say(h, HUTCH_WARNING, "--vm: %s", why);
    return -ENOTSUP;
}

HUTCH_PLUGIN(.plan = plan, .planned = planned, .prepare = prepare, .doctor = doctor)
