/* Runs at build time: prints the filters as C, for the CPU family that it is given. */
#include <errno.h>
#include <linux/filter.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "jail/seccomp.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DENY SCMP_ACT_ERRNO(EPERM)
/* The kernel ignores the upper half of an int argument, so it must not hide a value. */
#define IS_32(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, 0xffffffff, value)

/* Each family's ABIs. On all of them, clone's flags come first and ioctl numbers are the usual. */
static const char *const families[][4] = {
    {"x86_64", "x86_64", "x86", "x32"},
    {"x86", "x86"},
    {"aarch64", "aarch64", "arm"},
    {"arm", "arm"},
    {"riscv64", "riscv64"},
};

static const struct {
    unsigned opened_by;
    int error;
    const char *names;
} denied[] = {
    {0, EPERM,
     "init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff acct "
     "bpf userfaultfd perf_event_open open_by_handle_at iopl ioperm "
     "syslog quotactl quotactl_fd lookup_dcookie settimeofday clock_settime clock_settime64 stime "
     "uselib vhangup vm86 vm86old"},
    /* Programs take this for an old kernel and fall back. A filter cannot see these arguments. */
    {0, ENOSYS, "clone3 io_uring_setup io_uring_enter io_uring_register"},
    {FILTER_NESTED, EPERM,
     "add_key request_key keyctl "
     "mount umount umount2 pivot_root chroot setns open_tree move_mount fsopen fsconfig fsmount "
     "fspick mount_setattr"},
    {FILTER_PTRACE, EPERM, "ptrace process_vm_readv process_vm_writev pidfd_getfd"},
};

static const char denied_to_services[] =
    "socket socketpair socketcall connect bind listen accept accept4 execve execveat fork vfork "
    "kill tkill rt_sigqueueinfo pidfd_open pidfd_send_signal ipc shmget shmat msgget msgsnd msgrcv "
    "semget mq_open truncate truncate64 chmod fchmod fchmodat setxattr lsetxattr fsetxattr utime "
    "utimes utimensat futimesat";

/* Memory, threads, time, and descriptors that it has or may open under Landlock. */
static const char allowed_to_strict_services[] =
    "read readv pread64 write writev recvfrom recvmsg recv send sendto sendmsg shutdown splice "
    "getsockopt setsockopt getsockname getpeername close close_range dup dup2 dup3 pipe pipe2 "
    "fcntl fcntl64 lseek _llseek open openat getdents64 fstat fstat64 newfstatat fstatat64 stat "
    "stat64 statx poll ppoll ppoll_time64 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 "
    "timerfd_create timerfd_settime timerfd_settime64 brk mmap mmap2 munmap mremap mprotect "
    "madvise futex futex_time64 set_robust_list rseq sched_yield sched_getaffinity rt_sigprocmask "
    "rt_sigaction rt_sigreturn sigaltstack restart_syscall clock_gettime clock_gettime64 "
    "gettimeofday time nanosleep clock_nanosleep clock_nanosleep_time64 getrandom getpid gettid "
    "getuid geteuid getgid getegid sysinfo exit exit_group";

static const int namespaces[] = {CLONE_NEWUSER, CLONE_NEWNS,  CLONE_NEWPID,   CLONE_NEWNET,
                                 CLONE_NEWIPC,  CLONE_NEWUTS, CLONE_NEWCGROUP};

static void must(int result, const char *what)
{
    if (result >= 0)
        return;
    fprintf(stderr, "seccomp: %s: %s\n", what, strerror(-result));
    exit(1);
}

static void add_all(scmp_filter_ctx filter, const char *names, uint32_t action)
{
    char name[64];
    for (int used = 0; sscanf(names, "%63s%n", name, &used) == 1; names += used)
        must(seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(name), 0), name);
}

static void deny_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition)
{
    must(seccomp_rule_add(filter, DENY, call, 1, condition), "a condition");
}

static void add_rules(scmp_filter_ctx filter, unsigned variant)
{
    for (size_t i = 0; i < COUNT(denied); i++)
        if (!(variant & denied[i].opened_by))
            add_all(filter, denied[i].names, SCMP_ACT_ERRNO(denied[i].error));
    /* Container engines take this for a kernel without a keyring. */
    if (variant & FILTER_NESTED)
        add_all(filter, "add_key request_key keyctl", SCMP_ACT_ERRNO(ENOSYS));
    for (size_t i = 0; i < COUNT(namespaces) && !(variant & FILTER_NESTED); i++) {
        struct scmp_arg_cmp has = SCMP_A0(SCMP_CMP_MASKED_EQ, namespaces[i], namespaces[i]);
        deny_if(filter, SCMP_SYS(clone), has);
        deny_if(filter, SCMP_SYS(unshare), has);
    }
    deny_if(filter, SCMP_SYS(ioctl), IS_32(1, TIOCSTI));
    deny_if(filter, SCMP_SYS(ioctl), IS_32(1, TIOCLINUX));

    if (variant == FILTER_SERVICE) {
        add_all(filter, denied_to_services, DENY);
        deny_if(filter, SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0));
        return;
    }
    static const int address_families[] = {AF_VSOCK, AF_ALG, AF_PACKET};
    for (size_t i = 0; i < COUNT(address_families); i++)
        deny_if(filter, SCMP_SYS(socket), IS_32(0, address_families[i]));
}

static void add_strict_rules(scmp_filter_ctx filter)
{
    add_all(filter, allowed_to_strict_services, SCMP_ACT_ALLOW);
    add_all(filter, "clone3", SCMP_ACT_ERRNO(ENOSYS));
    must(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
                          SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)),
         "threads");
}

static void print_filter(const char *const family[static 4], unsigned variant)
{
    scmp_filter_ctx filter = seccomp_init(variant == FILTER_STRICT_SERVICE ? DENY : SCMP_ACT_ALLOW);
    FILE *program = tmpfile();
    must(filter && program ? 0 : -ENOMEM, "start");
    must(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "other ABIs");
    /* A tree: the kernel runs the filter for each call number when it loads it. */
    must(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2), "optimise");
    must(seccomp_arch_remove(filter, SCMP_ARCH_NATIVE), "remove the builder's ABI");
    for (size_t i = 1; i < 4 && family[i]; i++)
        must(seccomp_arch_add(filter, seccomp_arch_resolve_name(family[i])), family[i]);
    if (variant == FILTER_STRICT_SERVICE)
        add_strict_rules(filter);
    else
        add_rules(filter, variant);
    must(seccomp_export_bpf(filter, fileno(program)), "export");
    seccomp_release(filter);

    rewind(program);
    printf("static const struct sock_filter filter_%u[] = {\n", variant);
    for (struct sock_filter step; fread(&step, sizeof step, 1, program) == 1;)
        printf("    {%#x, %u, %u, %#x},\n", step.code, step.jt, step.jf, step.k);
    puts("};");
    fclose(program);
}

int main(int argc, char **argv)
{
    size_t at = 0;
    while (at < COUNT(families) && (argc != 2 || strcmp(families[at][0], argv[1]) != 0))
        at++;
    must(at < COUNT(families) ? 0 : -ENOTSUP, "this CPU family");
    for (unsigned variant = 0; variant < FILTER_COUNT; variant++)
        print_filter(families[at], variant);
    puts("static const struct sock_fprog filters[] = {");
    for (unsigned i = 0; i < FILTER_COUNT; i++)
        printf("    {sizeof filter_%u / sizeof *filter_%u, (struct sock_filter *)filter_%u},\n", i,
               i, i);
    puts("};");
    return 0;
}
