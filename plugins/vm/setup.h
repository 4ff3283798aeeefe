/* What the runner tells the guest's init before the command starts: one struct setup, then steps.
 * Both programs come from one build, so the layout is no stored format. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/types.h>
#include <termios.h>

/* In the sandbox, and not in the guest. */
#define VM_FOLDER "/.hutch-vm"
/* From the plugin to the runner, one a line: "kvm" or "emulated", QEMU, the kernel, the initramfs,
 * the memory in MiB, the number of processors, the plan's network, and then the published ports. */
#define VM_MACHINE VM_FOLDER "/machine"

/* Link-local, which the gateway always refuses, so that no allowed address is lost. */
#define GUEST_NETWORK "169.254.86.0/24"
#define GUEST_ROUTER "169.254.86.2"
#define GUEST_NAME_SERVER "169.254.86.3"
#define GUEST_ADDRESS "169.254.86.15"

enum { EXIT_HUTCH = 125, EXIT_CANNOT_RUN, EXIT_NOT_FOUND, EXIT_SIGNAL };
enum { SETUP_GROUPS_MAX = 64 };
/* A module in the initramfs is /GROUP-NUMBER-NAME.ko. The last two groups load side by side. */
enum module_group { MODULES_BUS, MODULES_PORTS, MODULES_FILES };
enum stream { STREAM_PIPE, STREAM_TERMINAL, STREAM_AS_OUTPUT };

struct setup {
    uid_t uid;
    gid_t gid, groups[SETUP_GROUPS_MAX];
    size_t group_count;
    mode_t umask;
    sigset_t ignored, blocked;
    struct rlimit limits[RLIM_NLIMITS];
    enum stream streams[3];
    bool has_terminal, foreground;
    bool shows_servers; /* on the sandbox's loopback, from where the host may publish them */
    struct termios modes;
    struct winsize size;
};

/* A step is its kind as one byte, then two strings. */
enum step {
    STEP_SHARE = 1,   /* a folder at the top, and its tag */
    STEP_FIXED_SHARE, /* the same, with nothing writable in it */
    STEP_SHOW,        /* a path in a share */
    STEP_SCRATCH,     /* a folder of the guest's own, and its tmpfs options */
    STEP_FOLDER,      /* in one of those */
    STEP_LINK,        /* a path, and where it points */
    STEP_SOCKET,      /* a path; they are numbered in order */
    STEP_PLACE,       /* the working folder, and the host name */
    STEP_ARGUMENT,
    STEP_VARIABLE,
};
