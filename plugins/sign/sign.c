/* Gives git inside a signing program that sends the object out, where it is checked and signed. An
 * agent's socket would not do: it sees only a hash, and signs logins too. */
#include <fcntl.h>
#include <sys/socket.h>

#include "object.h"
#include "protocol.h"
#include "signer.h"

enum { REQUESTS_MAX = 16 };

struct request {
    const struct signing *signing; /* NULL while the place is free */
    int client;
    struct buffer object;
    struct arena arena;
    const char *kind, *text;
    bool done;
};

struct signing {
    struct key key;
    const char *scratch;
    bool warned;
    struct request requests[REQUESTS_MAX];
};

/* An answer is far smaller than a socket's buffer. */
static void answer(struct request *request)
{
    const char *text = arena_printf(&request->arena, "%c%s",
                                    request->done ? SIGN_DONE : SIGN_REFUSED, request->text);
    send(request->client, text, strlen(text), MSG_NOSIGNAL);
    close_fd(&request->client);
    buffer_free(&request->object);
    arena_free(&request->arena);
    request->signing = NULL;
}

static int32_t sign(hutch *h, void *data)
{
    struct request *request = data;
    request->done = signer_run(h, &request->arena, &request->signing->key,
                               request->signing->scratch, request->object.bytes, &request->text);
    return 0;
}

/* Older git does not show why gpg failed. */
static int32_t conclude(hutch *h, void *data)
{
    struct signing *signing = h->data;
    struct request *request = data;
    if (request->done)
        hutch_emit(h, "signed", arena_printf(&request->arena, "{\"kind\":\"%s\"}", request->kind));
    else if (!signing->warned)
        hutch_say(h, HUTCH_WARNING, "--sign: %s", request->text);
    signing->warned |= !request->done;
    answer(request);
    return 0;
}

static int32_t receive(hutch *h, int32_t fd, void *data)
{
    struct request *request = data;
    struct buffer *object = &request->object;
    char block[16 << 10];
    ssize_t count = read(fd, block, sizeof block);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    buffer_add(object, block, count > 0 ? (size_t)count : 0);
    if (count > 0 && object->size <= SIGN_OBJECT_MAX)
        return 0;
    hutch_watch_fd(h, fd, NULL, NULL);
    if (count == 0)
        request->kind = object_kind((struct cursor){(uint8_t *)object->bytes, object->size});
    request->text = request->kind ? "the host is out of threads"
                                  : "only commits and tags, of up to 1 MiB, are signed";
    if (!request->kind || hutch_work(h, sign, conclude, request) < 0)
        answer(request);
    return 0;
}

static int32_t connection(hutch *h, __attribute__((unused)) const char *name, int32_t client,
                          __attribute__((unused)) int32_t upstream)
{
    struct signing *signing = h->data;
    for (struct request *at = signing->requests; at < signing->requests + REQUESTS_MAX; at++) {
        if (at->signing)
            continue;
        *at = (struct request){signing, fcntl(client, F_DUPFD_CLOEXEC, 0), .text = "try again"};
        if (at->client < 0 || hutch_watch_fd(h, at->client, receive, at) < 0)
            answer(at);
        break;
    }
    return 0;
}

/* Only now is it known what the sandbox can write. */
static int32_t planned(hutch *h)
{
    struct signing *signing = h->data = arena_alloc(hutch_arena(h), sizeof *signing);
    const struct key *key = &signing->key;
    const char *problem = key_find(h, &signing->key);
    if (problem)
        return hutch_missing(h, "sign", "%s", problem);
    signing->scratch = hutch_fact(h, "state");

    const char *program = path_join(hutch_arena(h), SIGN_FOLDER, key->usual);
    hutch_bind(h, path_join(hutch_arena(h), hutch_fact(h, "data"), "git-signer"), program, 0);
    hutch_git_setting(h, "gpg.format", key->format);
    hutch_git_setting(h, hutch_format(h, "gpg.%s.program", key->format), program);
    /* Git wants a key named, but the host does not listen to it. */
    hutch_git_setting(h, "user.signingkey", "key::outside the sandbox");
    hutch_share(h, "git-signer", "sign");
    return hutch_listen(h, SIGN_SOCKET);
}

HUTCH_PLUGIN(.planned = planned, .connection = connection)
