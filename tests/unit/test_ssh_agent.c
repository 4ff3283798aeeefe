#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

#include "filter.h"
#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "service.h"
#include "unit.h"

enum { LIST_KEYS = 11, SIGN = 13, REMOVE_ALL = 19, EXTENSION = 27 };

#define BIND "session-bind@openssh.com"

static void add_string(struct buffer *out, const void *bytes, size_t size)
{
    buffer_add(out, (uint8_t[]){size >> 24, size >> 16, size >> 8, size}, 4);
    buffer_add(out, bytes, size);
}

static void add_random_strings(struct buffer *out, uint64_t *seed, unsigned count)
{
    for (; count > 0; count--) {
        uint8_t bytes[40];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = random_below(seed, 256);
        add_string(out, bytes, random_below(seed, sizeof bytes));
    }
}

static void add_binding(struct buffer *out, uint64_t *seed, const char *name, size_t size)
{
    buffer_add(out, (uint8_t[]){EXTENSION}, 1);
    add_string(out, name, size);
    add_random_strings(out, seed, 3);
    buffer_add(out, "", 1);
}

static void add_allowed_request(struct buffer *out, uint64_t *seed)
{
    uint32_t kind = random_below(seed, 3);
    if (kind == 0) {
        buffer_add(out, (uint8_t[]){LIST_KEYS}, 1);
    } else if (kind == 1) {
        buffer_add(out, (uint8_t[]){SIGN}, 1);
        add_random_strings(out, seed, 2);
        buffer_add(out, "\0\0\0\4", 4);
    } else {
        add_binding(out, seed, BIND, strlen(BIND));
    }
}

static bool allowed(const struct buffer *request, size_t size)
{
    return agent_request_allowed((struct cursor){(const uint8_t *)request->bytes, size});
}

TEST(an_allowed_request_passes_only_whole_and_under_its_own_type)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        auto_buffer struct buffer request = {0};
        add_allowed_request(&request, &seed);
        size_t size = request.size;
        buffer_add(&request, "x", 1);
        for (size_t length = 0; length <= size + 1; length++)
            assert_int_equal(allowed(&request, length), length == size);
        uint8_t own = request.bytes[0];
        for (unsigned type = 0; type < 256; type++) {
            request.bytes[0] = type;
            assert_int_equal(allowed(&request, size), type == own);
        }
    }
}

TEST(no_other_extension_passes)
{
    uint64_t seed = 2;
    static const char longer[] = BIND "\0x";
    for (size_t size = 0; size < sizeof longer; size++) {
        auto_buffer struct buffer request = {0};
        add_binding(&request, &seed, longer, size);
        assert_int_equal(allowed(&request, request.size), size == strlen(BIND));
    }
    auto_buffer struct buffer request = {0};
    add_binding(&request, &seed, "session-bind@openssh.org", strlen(BIND));
    assert_false(allowed(&request, request.size));
}

struct writer {
    int fd;
    const struct buffer *bytes;
    uint64_t seed;
};

static void *write_in_pieces(void *data)
{
    struct writer *writer = data;
    for (size_t at = 0, size = 0; at < writer->bytes->size; at += size) {
        size = 1 + random_below(&writer->seed, writer->bytes->size - at);
        if (file_write_all(writer->fd, writer->bytes->bytes + at, size) < 0)
            break;
    }
    shutdown(writer->fd, SHUT_WR);
    return NULL;
}

static void assert_receives(int fd, const struct buffer *expected)
{
    char bytes[4096];
    ssize_t size = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
    assert_int_equal(size < 0 ? 0 : size, expected->size);
    assert_memory_equal(bytes, buffer_text(expected), expected->size);
}

/* What each side sends, and what the other must get. */
struct exchange {
    struct buffer requests, passed, replies, answers;
};

static void check_relay(struct exchange *exchange, uint64_t seed)
{
    int client[2], agent[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, client), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, agent), 0);
    struct writer writers[] = {{client[1], &exchange->requests, seed},
                               {agent[1], &exchange->replies, seed}};
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, write_in_pieces, &writers[i]), 0);
    agent_relay(client[0], agent[0]);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_receives(agent[1], &exchange->passed);
    assert_receives(client[1], &exchange->answers);
    for (size_t i = 0; i < 2; i++) {
        close_fd(&client[i]);
        close_fd(&agent[i]);
    }
    buffer_free(&exchange->requests);
    buffer_free(&exchange->passed);
    buffer_free(&exchange->replies);
    buffer_free(&exchange->answers);
}

TEST(the_agent_sees_the_allowed_requests_and_the_client_an_answer_to_each)
{
    uint64_t seed = 3;
    for (int round = 0; round < 200; round++) {
        struct exchange exchange = {0};
        for (int i = 0; i < 12; i++) {
            auto_buffer struct buffer request = {0};
            add_allowed_request(&request, &seed);
            if (random_below(&seed, 2)) {
                request.bytes[0] = REMOVE_ALL;
                add_string(&exchange.answers, "\5", 1);
            } else {
                add_string(&exchange.passed, request.bytes, request.size);
                add_string(&exchange.replies, &seed, sizeof seed);
                add_string(&exchange.answers, &seed, sizeof seed);
            }
            add_string(&exchange.requests, request.bytes, request.size);
        }
        check_relay(&exchange, seed);
    }
}

TEST(an_impossible_length_ends_the_connection)
{
    static const char *const lengths[] = {"\0\0\0\0", "\0\4\0\1", "\xff\xff\xff\xff"};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        struct exchange exchange = {0};
        buffer_add(&exchange.requests, lengths[i], 4);
        add_string(&exchange.requests, (uint8_t[]){LIST_KEYS}, 1);
        check_relay(&exchange, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_allowed_request_passes_only_whole_and_under_its_own_type),
        cmocka_unit_test(no_other_extension_passes),
        cmocka_unit_test(the_agent_sees_the_allowed_requests_and_the_client_an_answer_to_each),
        cmocka_unit_test(an_impossible_length_ends_the_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
