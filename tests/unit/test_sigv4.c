/* The requests and signatures are the examples of AWS's IAM and S3 manuals. */
#include <string.h>

#include "helpers/buffer.h"
#include "sigv4.h"
#include "unit.h"

#define S3_SECRET "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"
#define IAM_SECRET "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"
#define S3_SCOPE "20130524/us-east-1/s3/aws4_request"
#define S3_TIME "x-amz-date", "20130524T000000Z"
#define EMPTY "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

struct example {
    const char *method, *target, *secret, *scope, *signature;
    const char *const *headers; /* names and values, in order; all are signed */
};

static struct head request_of(struct arena *arena, const struct example *example,
                              struct signing *signing)
{
    struct head request = {.method = example->method, .target = example->target};
    struct strings names = {0};
    for (const char *const *header = example->headers; *header; header += 2) {
        fields_add(arena, &request.headers, header[0], header[1]);
        strings_add(arena, &names, header[0]);
    }
    fields_add(
        arena, &request.headers, "Authorization",
        arena_printf(arena, "AWS4-HMAC-SHA256 Credential=ID/%s,SignedHeaders=%s,Signature=%s",
                     example->scope, text_join(arena, names.items, ";"), example->signature));
    assert_null(sigv4_parse(arena, &request, signing));
    signing->payload = signing->payload ? signing->payload : EMPTY;
    return request;
}

/* Signs it with a made-up key, and checks that and signs it back. */
static void there_and_back(struct arena *arena, const struct example *example,
                           struct signing legs[static 2])
{
    struct head request = request_of(arena, example, &legs[0]);
    assert_false(sigv4_verify(arena, &request, &legs[0], "another"));
    assert_true(sigv4_verify(arena, &request, &legs[0], example->secret));
    sigv4_sign(arena, &request, &legs[0], "MADEUP", "made-up", NULL);
    assert_null(sigv4_parse(arena, &request, &legs[1]));
    legs[1].payload = legs[0].payload;
    assert_true(sigv4_verify(arena, &request, &legs[1], "made-up"));
    sigv4_sign(arena, &request, &legs[1], "ID", example->secret, NULL);
    assert_true(text_ends(fields_get(&request.headers, "Authorization"), example->signature));
}

TEST(published_requests)
{
    const char *const *bucket =
        LIST("host", "examplebucket.s3.amazonaws.com", "x-amz-content-sha256", EMPTY, S3_TIME);
    const struct example examples[] = {
        {"GET", "/?Version=2010-05-08&Action=ListUsers", IAM_SECRET,
         "20150830/us-east-1/iam/aws4_request",
         "5d672d79c15b13162d9279b0855cfba6789a8edb4c82c400e06b5924a6f2b5d7",
         LIST("content-type", "application/x-www-form-urlencoded; charset=utf-8", "host",
              "iam.amazonaws.com", "x-amz-date", "20150830T123600Z")},
        {"GET", "/test.txt", S3_SECRET, S3_SCOPE,
         "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41",
         LIST("host", "examplebucket.s3.amazonaws.com", "range", "bytes=0-9",
              "x-amz-content-sha256", EMPTY, S3_TIME)},
        {"GET", "/?lifecycle", S3_SECRET, S3_SCOPE,
         "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543", bucket},
        {"GET", "/?max-keys=2&prefix=J", S3_SECRET, S3_SCOPE,
         "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7", bucket}};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        auto_arena struct arena arena = {0};
        there_and_back(&arena, &examples[i], (struct signing[2]){0});
    }
}

/* 65 KiB of "a", given in pieces that end anywhere. */
static void check_chunks(const struct example *example, const char *const *signatures,
                         const char *end)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer body = {0};
    for (size_t i = 0; i < 2; i++) {
        size_t size = i ? 1024 : 65536;
        buffer_printf(&body, "%zx;chunk-signature=%s\r\n%s\r\n", size, signatures[i],
                      (char *)memset(arena_alloc(&arena, size + 1), 'a', size));
    }
    buffer_printf(&body, "0;chunk-signature=%s\r\n%s", signatures[2], end);
    char *text = arena_strdup(&arena, body.bytes);
    struct signing legs[2], spoilt[2];
    there_and_back(&arena, example, legs);
    uint64_t seed = 4;
    for (size_t done = 0, given = 0; done < body.size;) {
        given += 1 + random_below(&seed, given < 66500 ? 5000 : 5);
        given = given < body.size ? given : body.size;
        char *piece = arena_copy(&arena, text + done, given - done);
        long size = sigv4_sign_chunks(&legs[0], piece, given - done);
        assert_true(size > 0 || (size == 0 && given < body.size));
        memcpy(text + done, piece, (size_t)size);
        done += (size_t)size;
    }
    assert_null(strstr(text, signatures[1]));
    assert_int_equal(sigv4_sign_chunks(&legs[1], text, body.size), body.size);
    assert_string_equal(text, body.bytes);

    there_and_back(&arena, example, spoilt);
    text[66000] = 'b';
    assert_int_equal(sigv4_sign_chunks(&spoilt[0], text, body.size), -1);
}

TEST(published_chunks)
{
    const struct example example = {
        "PUT",
        "/examplebucket/chunkObject.txt",
        S3_SECRET,
        S3_SCOPE,
        "4f232c4386841ef735655705268965c44a0e4690baa4adea153f7db9fa80a0a9",
        LIST("content-encoding", "aws-chunked", "content-length", "66824", "host",
             "s3.amazonaws.com", "x-amz-content-sha256", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD",
             S3_TIME, "x-amz-decoded-content-length", "66560", "x-amz-storage-class",
             "REDUCED_REDUNDANCY")};
    check_chunks(&example,
                 LIST("ad80c730a21e5b8d04586a2213dd63b9a0e99e0e2307b0ade35a65485a288648",
                      "0055627c9e194cb4542bae2aa5492e3c1575bbb81b612b7d234b86a503ef5497",
                      "b6c6ea8a5354eaf15b3cb7646744f4275b71ea724fed81ceb9323e279d449df9"),
                 "\r\n");
}

TEST(published_chunks_with_a_trailer)
{
    const struct example example = {
        "PUT",
        "/examplebucket/chunkObject.txt",
        S3_SECRET,
        S3_SCOPE,
        "106e2a8a18243abcf37539882f36619c00e2dfc72633413f02d3b74544bfeb8e",
        LIST("content-encoding", "aws-chunked", "host", "s3.amazonaws.com", "x-amz-content-sha256",
             "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER", S3_TIME, "x-amz-decoded-content-length",
             "66560", "x-amz-storage-class", "REDUCED_REDUNDANCY", "x-amz-trailer",
             "x-amz-checksum-crc32c")};
    check_chunks(&example,
                 LIST("b474d8862b1487a5145d686f57f013e54db672cee1c953b3010fb58501ef5aa2",
                      "1c1344b170168f8e65b41376b44b20fe354e373826ccbbe2c1d40a8cae51e5c7",
                      "2ca2aba2005185cf7159c6277faf83795951dd77a3a99e6e65d5c9f85863f992"),
                 "x-amz-checksum-crc32c:sOO8/Q==\r\nx-amz-trailer-signature:"
                 "d81f82fc3505edab99d459891051a732e8730629a2e4a59689829ca17fe2e435\r\n\r\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_requests),
        cmocka_unit_test(published_chunks),
        cmocka_unit_test(published_chunks_with_a_trailer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
