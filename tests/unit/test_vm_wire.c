#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "doors.h"
#include "helpers/cleanup.h"
#include "unit.h"

static int refuse(struct wire *wire, const struct frame *frame)
{
    (void)wire, (void)frame;
    return -EPROTO;
}

static int receive(struct wire *wire, struct frame frame)
{
    auto_buffer struct buffer bytes = {0};
    frame_add(&bytes, frame);
    return wire_receive(wire, bytes.bytes, bytes.size);
}

static int turn(struct wire *wire)
{
    return wire_turn(wire, &(struct waits){.count = 0}, 0);
}

/* Returns the user's end of a new channel. */
static int attach(struct wire *wire, uint32_t number)
{
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    assert_non_null(wire_attach(wire, number, pair[0], CHANNEL_READS | CHANNEL_WRITES));
    return pair[1];
}

TEST(a_stream_arrives_whole_past_one_that_nobody_reads)
{
    enum { TOTAL = 3 << 20 };
    static uint8_t sent[TOTAL], got[TOTAL];
    uint64_t seed = 19;
    for (size_t i = 0; i < TOTAL; i++)
        sent[i] = (uint8_t)random_below(&seed, 256);
    int port[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, port), 0);
    struct wire ends[] = {{port[0], refuse}, {port[1], refuse}};
    auto_close int from = attach(&ends[0], 4), to = attach(&ends[1], 4);
    auto_close int flood = attach(&ends[0], 6), unread = attach(&ends[1], 6);
    size_t written = 0, arrived = 0;
    for (ssize_t size = -1; size != 0;) {
        ssize_t put = write(flood, sent, 1 << 16);
        assert_true(put > 0 || errno == EAGAIN);
        put = write(from, sent + written, random_below(&seed, 90000) % (TOTAL - written + 1));
        if ((written += put > 0 ? (size_t)put : 0) == TOTAL)
            shutdown(from, SHUT_WR);
        assert_true(turn(&ends[random_below(&seed, 2)]) >= 0);
        uint8_t part[70000];
        size = read(to, part, 1 + random_below(&seed, sizeof part));
        assert_true(size <= (ssize_t)(TOTAL - arrived));
        memcpy(got + arrived, part, size > 0 ? (size_t)size : 0);
        arrived += size > 0 ? (size_t)size : 0;
    }
    assert_int_equal(arrived, TOTAL);
    assert_memory_equal(sent, got, TOTAL);
    assert_in_range(wire_find(&ends[1], 6)->pending.size, 1, CHANNEL_WINDOW);
    for (int i = 0; i < 2; i++) {
        wire_free(&ends[i]);
        close(port[i]);
    }
}

TEST(data_and_credit_past_the_window_are_refused)
{
    static const uint8_t bytes[FRAME_BYTES_MAX];
    struct wire wire = {-1, refuse};
    auto_close int user = attach(&wire, 4);
    for (int i = 0; i < CHANNEL_WINDOW / FRAME_BYTES_MAX; i++)
        assert_int_equal(receive(&wire, (struct frame){FRAME_DATA, 4, 0, {bytes, sizeof bytes}}),
                         0);
    assert_int_equal(receive(&wire, (struct frame){FRAME_DATA, 4, 0, {bytes, 1}}), -EBADMSG);
    assert_int_equal(receive(&wire, (struct frame){FRAME_CREDIT, 4, 1}), -EBADMSG);
    assert_int_equal(receive(&wire, (struct frame){FRAME_OPEN, 4}), -EBADMSG);
    assert_int_equal(receive(&wire, (struct frame){FRAME_OPEN, STDOUT_FILENO}), -EBADMSG);
    wire_free(&wire);
}

TEST(a_bad_header_is_refused_before_its_bytes_come)
{
    static const uint8_t headers[][FRAME_HEADER] = {
        {0}, {FRAME_CLOCK + 1}, {FRAME_DATA, [FRAME_HEADER - 2] = 0x80, 0x01}};
    for (size_t i = 0; i < COUNT(headers); i++)
        assert_int_equal(frame_take(&(struct cursor){headers[i], FRAME_HEADER}, &(struct frame){0}),
                         -EBADMSG);
}

TEST(a_guest_that_asks_and_never_reads_is_cut_off)
{
    static struct doors doors = {.next_channel = CHANNEL_FIRST_OF_RUNNER};
    struct wire wire = {-1, refuse};
    doors.wire = &wire;
    struct frame open = {FRAME_OPEN, CHANNEL_FIRST_OF_GUEST, DOOR_SOCKETS + 7};
    for (int i = 0; i < WIRE_BACKLOG_MAX / FRAME_HEADER; i++)
        assert_int_equal(doors_handle(&doors, &open), 0);
    assert_int_equal(wire.channel_count, 0);
    assert_int_equal(turn(&wire), -ENOBUFS);
    assert_int_equal(doors_handle(&doors, &(struct frame){FRAME_SIGNAL, 0, SIGKILL}), -EBADMSG);
    wire_free(&wire);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_arrives_whole_past_one_that_nobody_reads),
        cmocka_unit_test(data_and_credit_past_the_window_are_refused),
        cmocka_unit_test(a_bad_header_is_refused_before_its_bytes_come),
        cmocka_unit_test(a_guest_that_asks_and_never_reads_is_cut_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
