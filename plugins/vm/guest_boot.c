/* From the initramfs to a network and an open control port. */
#include <arpa/inet.h>
#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <net/route.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/text.h"

void guest_fail(const char *format, ...)
{
    int error = errno;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, ": %s\n", strerror(error));
    tcdrain(STDERR_FILENO);
    reboot(RB_AUTOBOOT);
    _exit(EXIT_HUTCH);
}

/* These serve tracers and backtraces. The kernel passes over a section that takes no memory. */
static void drop_debugging(char *module)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module;
    Elf64_Shdr *sections = (Elf64_Shdr *)(module + header->e_shoff);
    const char *names = module + sections[header->e_shstrndx].sh_offset;
    for (Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        if (list_has(LIST(".BTF", "__mcount_loc", ".orc_unwind", ".orc_unwind_ip"),
                     names + section->sh_name)) {
            section->sh_name = 0;
            section->sh_flags = 0;
        }
    }
}

/* Checking a signature takes as long as the rest of the loading, and guards nothing here. So it is
 * left off, by hiding the mark that ends it, unless the kernel insists. */
static void load_module(const char *path)
{
    auto_close int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        guest_fail("read %s", path);
    drop_debugging(bytes);
    if (syscall(SYS_init_module, bytes, size - 1, "") < 0 &&
        syscall(SYS_finit_module, file, "", 0) < 0)
        guest_fail("load %s", path);
    munmap(bytes, size);
}

/* The names in a group sort in the order of loading. */
static void load_group(enum module_group group)
{
    char pattern[16];
    glob_t modules = {0};
    snprintf(pattern, sizeof pattern, "/%d-*.ko", group);
    glob(pattern, 0, NULL, &modules);
    for (size_t i = 0; i < modules.gl_pathc; i++)
        load_module(modules.gl_pathv[i]);
    globfree(&modules);
}

/* The driver learns of the port a moment after it is loaded. The runner keeps the deadline. */
static int open_port(void)
{
    for (;; usleep(2000)) {
        glob_t ports = {0};
        int port = glob("/dev/vport*p1", 0, NULL, &ports) == 0
                       ? open(ports.gl_pathv[0], O_RDWR | O_CLOEXEC)
                       : -1;
        globfree(&ports);
        if (port >= 0)
            return port;
    }
}

static struct sockaddr address_of(const char *text)
{
    union {
        struct sockaddr_in four;
        struct sockaddr any;
    } address = {{AF_INET, 0, {inet_addr(text)}}};
    return address.any;
}

static void join_network(void)
{
    auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct rtentry route = {.rt_dst = address_of("0.0.0.0"),
                            .rt_gateway = address_of(GUEST_ROUTER),
                            .rt_genmask = address_of("0.0.0.0"),
                            .rt_flags = RTF_UP | RTF_GATEWAY};
    if (ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) < 0 ||
        ioctl(fd, SIOCSIFADDR,
              &(struct ifreq){.ifr_name = "eth0", .ifr_addr = address_of(GUEST_ADDRESS)}) < 0 ||
        ioctl(fd, SIOCSIFFLAGS,
              &(struct ifreq){.ifr_name = "eth0", .ifr_flags = IFF_UP | IFF_MULTICAST}) < 0 ||
        ioctl(fd, SIOCADDRT, &route) < 0)
        guest_fail("join the network");
}

static void start_drivers(void)
{
    load_group(MODULES_BUS);
    pid_t helper = fork();
    if (helper == 0) {
        load_group(MODULES_FILES);
        _exit(0);
    }
    load_group(MODULES_PORTS);
    join_network();
    if (helper < 0 || waitpid(helper, NULL, 0) < 0)
        guest_fail("load the modules");
}

/* To the kernel, the children of its own init are orphans, which a terminal never stops. */
static void become_init_of_a_namespace(void)
{
    pid_t child = unshare(CLONE_NEWPID) < 0 ? -1 : fork();
    if (child < 0)
        guest_fail("make a namespace of processes");
    if (child > 0 && waitpid(child, NULL, 0) == child)
        reboot(RB_AUTOBOOT);
}

int guest_boot(void)
{
    umask(0);
    mkdir("/dev", 0755);
    if (mount("devtmpfs", "/dev", "devtmpfs", MS_NOSUID, NULL) < 0)
        guest_fail("mount /dev");
    int console = open("/dev/console", O_RDWR | O_NOCTTY);
    for (int i = 0; i < 3; i++)
        dup2(console, i);
    start_drivers();
    become_init_of_a_namespace();
    int port = open_port();
    /* This write waits until the runner's end is known to be there. Before that, a read gives 0. */
    auto_buffer struct buffer booted = {0};
    frame_add(&booted, (struct frame){FRAME_BOOTED});
    if (file_write_all(port, booted.bytes, booted.size) < 0 || fcntl(port, F_SETFL, O_NONBLOCK) < 0)
        guest_fail("write to the control port");
    return port;
}
