/* Shows the GPUs' device nodes. The drivers' libraries in /usr and /opt, and what they read in /sys
 * and /proc, are inside already. */
#include <glob.h>

#include "helpers/sdk.h"

#define NODES "/dev/{nvidia*,kfd,dri,dxg}"

/* Where NixOS keeps the libraries. */
static const char *const drivers[] = {"/run/opengl-driver", "/run/opengl-driver-32"};

/* These choose a device or a driver, so without them a job would land on another GPU. */
static const char *const variables[] = {
    "CUDA_VISIBLE_DEVICES",      "CUDA_DEVICE_ORDER",
    "HIP_VISIBLE_DEVICES",       "ROCR_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",  "ONEAPI_DEVICE_SELECTOR",
    "ZE_AFFINITY_MASK",          "DRI_PRIME",
    "__NV_PRIME_RENDER_OFFLOAD", "__GLX_VENDOR_LIBRARY_NAME",
    "VK_DRIVER_FILES",           "VK_ICD_FILENAMES",
    "LIBVA_DRIVER_NAME",         "MESA_D3D12_DEFAULT_ADAPTER_NAME",
};

static int32_t plan(hutch *h)
{
    __attribute__((cleanup(globfree))) glob_t nodes = {0};
    if (glob(NODES, GLOB_BRACE, NULL, &nodes) != 0)
        return hutch_missing(h, "gpu", "nothing matches " NODES "; is the driver loaded?");
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        hutch_bind(h, nodes.gl_pathv[i], NULL, HUTCH_DEVICE);
    for (size_t i = 0; i < COUNT(drivers); i++)
        if (path_is_folder(drivers[i]))
            hutch_bind(h, drivers[i], NULL, 0);
    for (size_t i = 0; i < COUNT(variables); i++)
        hutch_pass_env(h, variables[i]);

    /* CUDA has a setuid program make this node on first use, which cannot work inside. */
    if (path_exists("/dev/nvidiactl") && !path_exists("/dev/nvidia-uvm"))
        hutch_say(h, HUTCH_WARNING,
                  "--gpu: CUDA needs /dev/nvidia-uvm; make it with `nvidia-modprobe -u -c 0`");
    return 0;
}

HUTCH_PLUGIN(.plan = plan)
