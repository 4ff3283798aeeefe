#include "jail/seccomp.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/report.h"
#include "seccomp_filters.h"

int seccomp_confine(unsigned filter)
{
    /* Without SPEC_ALLOW, kernels before 5.16 slow the whole process down. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                &filters[filter]) < 0)
        return fail_with(errno, "load the system call filter");
    return 0;
}
