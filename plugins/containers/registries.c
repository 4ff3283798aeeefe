#include "registries.h"

#include "helpers/endpoint.h"
#include "inside.h"

/* Each registry, then the hosts that it sends downloads to. Subdomains are covered. */
static const char *const usual[] = {
    "docker.io",
    "production.cloudflare.docker.com",
    "production.cloudfront.docker.com",
    "docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com",
    "ghcr.io",
    "pkg-containers.githubusercontent.com",
    "quay.io",
    "mcr.microsoft.com",
    "gcr.io",
    "public.ecr.aws",
    "d2glxqk2uabbnd.cloudfront.net",
};

struct settings {
    struct strings mirrors, insecure;
};

/* A mirror is SCHEME://HOST[:PORT][/]. The engine has a loopback of its own. */
static void add_mirror(hutch *h, struct settings *settings, const char *url)
{
    struct arena *arena = hutch_arena(h);
    const char *plain = text_after(url, "http://"),
               *rest = plain ? plain : text_after(url, "https://");
    struct endpoint server;
    if (!rest || !endpoint_parse(arena, arena_copy(arena, rest, strcspn(rest, "/")), &server)) {
        hutch_say(h, HUTCH_WARNING,
                  "--containers: a registry mirror is left out, as it is not "
                  "of the form https://HOST[:PORT]");
        return;
    }
    server.port = server.port ? server.port : plain ? 80 : 443;
    hutch_allow_host(h,
                     server.port == 443 && !strchr(server.host, ':') ? server.host
                                                                     : endpoint_text(arena, server),
                     HUTCH_DEFAULT | HUTCH_PRIVATE | HUTCH_EXACT | HUTCH_OPTIONAL);
    if (list_has(LIST("localhost", "127.0.0.1"), server.host)) {
        const char *router = hutch_format(h, ENGINE_ROUTER ":%u", server.port);
        strings_add(arena, &settings->insecure, router);
        url = hutch_format(h, "%s://%s", plain ? "http" : "https", router);
    }
    if (!list_has(strings_list(&settings->mirrors), url))
        strings_add(arena, &settings->mirrors, url);
}

static int32_t read_settings(hutch *h, const char *path, struct settings *settings)
{
    struct json *file = NULL;
    const char *text = hutch_read(h, path);
    if (!text || json_is_blank(text, strlen(text)) || hutch_steered(h, path))
        return 0;
    if (hutch_read_json(h, path, &file) < 0)
        return -ECANCELED;
    JSON_EACH (mirror, json_get(file, "registry-mirrors"))
        if (json_string(mirror))
            add_mirror(h, settings, mirror->text);
    JSON_EACH (registry, json_get(file, "insecure-registries"))
        if (json_string(registry))
            strings_add(hutch_arena(h), &settings->insecure, registry->text);
    return 0;
}

int32_t registries_plan(hutch *h)
{
    struct settings settings = {0};
    const char *config = hutch_env_path(h, "XDG_CONFIG_HOME", "~/.config");
    if (read_settings(h, hutch_format(h, "%s/docker/daemon.json", config), &settings) < 0 ||
        read_settings(h, "/etc/docker/daemon.json", &settings) < 0)
        return -ECANCELED;
    for (size_t i = 0; i < COUNT(usual); i++)
        hutch_allow_host(h, usual[i], HUTCH_DEFAULT);
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, "{\"features\": {\"buildkit\": true}, \"registry-mirrors\": ");
    buffer_add_json_list(&text, strings_list(&settings.mirrors));
    buffer_add_text(&text, ", \"insecure-registries\": ");
    buffer_add_json_list(&text, strings_list(&settings.insecure));
    buffer_add_text(&text, "}\n");
    return hutch_text_file(h, INSIDE_SETTINGS, text.bytes, 0);
}
