#include "net/dns.h"

#include <resolv.h>
#include <string.h>

enum { FLAG_RESPONSE = 0x8000, FLAG_OPCODE = 0x7800, FLAG_CODE = 0xf, ANSWER_SECONDS = 60 };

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

bool dns_is_passed_on(uint32_t type)
{
    static const uint32_t types[] = {ns_t_ns,    ns_t_cname, ns_t_soa, ns_t_ptr,
                                     ns_t_mx,    ns_t_txt,   ns_t_srv, ns_t_naptr,
                                     ns_t_sshfp, ns_t_tlsa,  ns_t_uri, ns_t_caa};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i] == type)
            return true;
    return false;
}

struct dns_records dns_address_record(uint8_t room[static DNS_RECORD_MAX], uint32_t type,
                                      const struct in6_addr *address)
{
    uint8_t size = IN6_IS_ADDR_V4MAPPED(address) ? NS_INADDRSZ : NS_IN6ADDRSZ;
    if (IN6_IS_ADDR_UNSPECIFIED(address) || type != (size == NS_INADDRSZ ? ns_t_a : ns_t_aaaa))
        return (struct dns_records){ns_r_noerror};
    const uint8_t start[] = {
        NS_CMPRSFLGS, NS_HFIXEDSZ, 0, (uint8_t)type, 0, ns_c_in, 0, 0, 0, ANSWER_SECONDS, 0, size,
    };
    memcpy(mempcpy(room, start, sizeof start), address->s6_addr + NS_IN6ADDRSZ - size, size);
    return (struct dns_records){ns_r_noerror, 1, {room, sizeof start + size}};
}

struct dns_records dns_records_of(struct cursor reply, const struct dns_question *question)
{
    const struct dns_records failure = {ns_r_servfail};
    struct cursor header;
    uint32_t flags = 0, count = 0;
    if (!cursor_slice(&reply, question->size, &header) || !cursor_slice(&header, 2, NULL) ||
        !cursor_number(&header, 2, &flags) || !cursor_slice(&header, 2, NULL) ||
        !cursor_number(&header, 2, &count))
        return failure;
    struct cursor rest = reply;
    for (uint32_t i = 0; i < count; i++) {
        int name = dn_skipname(rest.at, rest.at + rest.left);
        if (name < 0 || !cursor_slice(&rest, (size_t)name + NS_RRFIXEDSZ - 2, NULL) ||
            !cursor_block(&rest, 2, NULL))
            return failure;
    }
    return (struct dns_records){flags & FLAG_CODE, count, {reply.at, reply.left - rest.left}};
}

bool dns_answer(struct buffer *out, const uint8_t *packet, const struct dns_question *question,
                struct dns_records records, size_t limit)
{
    bool fits = question->size + records.bytes.left <= limit;
    HEADER header;
    memcpy(&header, packet, sizeof header);
    header = (HEADER){.id = header.id,
                      .rd = header.rd,
                      .qr = 1,
                      .aa = 1,
                      .ra = 1,
                      .tc = !fits,
                      .rcode = records.code,
                      .qdcount = htons(1),
                      .ancount = htons(fits ? (uint16_t)records.count : 0)};
    buffer_add(out, &header, sizeof header);
    buffer_add(out, packet + sizeof header, question->size - sizeof header);
    if (fits && records.count)
        buffer_add(out, records.bytes.at, records.bytes.left);
    return fits;
}
