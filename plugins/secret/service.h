/* The confined process that speaks TLS and HTTP.
 *
 * Its first message carries a file of JSON: "secret" and "allow-http", the options; "values", a
 * [value, placeholder] for each name that has one; "identity", a key and certificate; and "trust".
 * Each later one is a site's index, as a uint32_t, with the client's and the server's socket. It
 * answers with notices. */
#pragma once

#include <stdint.h>

int32_t service_run(const char *name, int32_t channel);
