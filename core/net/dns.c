#include "net/dns.h"

#include <arpa/nameser.h>
#include <string.h>

enum { FLAG_RESPONSE = 0x8000, FLAG_OPCODE = 0x7800, ANSWER_SECONDS = 60 };

static bool take_name(struct cursor *in, struct dns_question *question)
{
    size_t used = 0;
    bool plain = true;
    for (struct cursor label; cursor_block(in, 1, &label);) {
        if (label.left == 0) {
            question->name[used] = '\0';
            if (!plain || !host_normalise(question->name))
                question->name[0] = '\0';
            return true;
        }
        if (label.left > NS_MAXLABEL || used + label.left > HOST_MAX)
            return false;
        plain &= !memchr(label.at, '.', label.left) && !memchr(label.at, '\0', label.left);
        memcpy(question->name + used, label.at, label.left);
        used += label.left;
        question->name[used++] = '.';
    }
    return false;
}

bool dns_parse(struct cursor packet, struct dns_question *question)
{
    struct cursor in = packet;
    uint32_t flags = 0, count = 0, class = 0;
    if (!cursor_slice(&in, 2, NULL) || !cursor_number(&in, 2, &flags) ||
        !cursor_number(&in, 2, &count) || !cursor_slice(&in, 6, NULL) ||
        flags & (FLAG_RESPONSE | FLAG_OPCODE) || count != 1 || !take_name(&in, question) ||
        !cursor_number(&in, 2, &question->type) || !cursor_number(&in, 2, &class))
        return false;
    question->type = class == ns_c_in ? question->type : 0;
    question->size = packet.left - in.left;
    return true;
}

size_t dns_answer(uint8_t packet[static DNS_PACKET_MAX], const struct dns_question *question,
                  bool exists, uint32_t address)
{
    /* An authoritative response with recursion available, keeping the bit that asked for it. */
    packet[2] = 0x84 | (packet[2] & 0x01);
    packet[3] = 0x80 | (exists ? ns_r_noerror : ns_r_nxdomain);
    memset(packet + 6, 0, 6);
    if (!address)
        return question->size;
    packet[7] = 1;
    const uint8_t record[] = {
        NS_CMPRSFLGS, NS_HFIXEDSZ, 0, ns_t_a, 0, ns_c_in, 0, 0, 0, ANSWER_SECONDS, 0, NS_INADDRSZ,
    };
    address = htonl(address);
    memcpy(mempcpy(packet + question->size, record, sizeof record), &address, sizeof address);
    return question->size + sizeof record + sizeof address;
}
