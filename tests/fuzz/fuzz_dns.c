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

    uint8_t packet[DNS_PACKET_MAX];
    memcpy(packet, data, size);
    size_t answer = dns_answer(packet, &question, true, 0xc6120001);
    /* An answer is never taken for a question, so two gateways cannot keep each other busy. */
    if (answer > DNS_PACKET_MAX || dns_parse((struct cursor){packet, answer}, &question))
        abort();
    return 0;
}
