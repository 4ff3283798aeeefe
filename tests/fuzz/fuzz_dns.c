#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "net/dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dns_question question;
    if (size > DNS_PACKET_MAX || !dns_parse((struct cursor){data, size}, &question))
        return 0;
    size_t length = strlen(question.name);
    if (question.size > size || length > HOST_MAX ||
        strspn(question.name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != length)
        abort();

    /* The same bytes serve as a server's reply. */
    auto_buffer struct buffer answer = {0};
    dns_answer(&answer, data, &question, dns_records_of((struct cursor){data, size}, &question),
               DNS_PACKET_MAX);
    /* An answer is never taken for a question, so two gateways cannot keep each other busy. */
    if (answer.size > DNS_PACKET_MAX ||
        dns_parse((struct cursor){(uint8_t *)answer.bytes, answer.size}, &question))
        abort();
    return 0;
}
