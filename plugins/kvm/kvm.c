/* Shows the KVM device. */
#include "helpers/sdk.h"

static int32_t plan(hutch *h)
{
    if (access("/dev/kvm", R_OK | W_OK) < 0)
        return hutch_missing(h, "kvm", "/dev/kvm: %s; turn on virtualisation and join its group",
                             strerror(errno));
    return hutch_bind(h, "/dev/kvm", NULL, HUTCH_DEVICE);
}

HUTCH_PLUGIN(.plan = plan)
