/* What the plugin and its helper, the program `engine`, agree on. */
#pragma once

#define INSIDE "/run/hutch/containers"
#define INSIDE_HELPER INSIDE "/engine"
#define INSIDE_BIN INSIDE "/bin" /* first on the engine's PATH, with two links to the helper */
#define INSIDE_PROXY INSIDE_BIN "/docker-proxy"
#define INSIDE_RUNC INSIDE_BIN "/runc"
#define INSIDE_SETTINGS INSIDE "/daemon.json"
#define INSIDE_STORES INSIDE "/stores"
#define INSIDE_PORTS INSIDE "/ports.sock"
#define ENGINE_RUN INSIDE "/run"
#define ENGINE_STATE ENGINE_RUN "/docker"

/* Link-local, which the gateway always refuses, so that no allowed address is lost. */
#define ENGINE_NETWORK "169.254.87.0/24"
#define ENGINE_ROUTER "169.254.87.2" /* also the sandbox's loopback */
#define ENGINE_NAME_SERVER "169.254.87.3"

/* The first byte of a message on the channel. */
enum {
    TO_ENGINE_CLIENT = 'c',    /* with its socket */
    TO_ENGINE_NAMESPACE = 'n', /* with the user namespace, or without if none could be made */
    FROM_ENGINE_READY = 'r',   /* with its namespaces of mounts and of the network */
    FROM_ENGINE_STORE = 's',   /* the first store is in use */
    FROM_ENGINE_FAILED = 'f',  /* then the reason */
};
enum { ENGINE_MESSAGE_MAX = 512 };
