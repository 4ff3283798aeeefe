#include "toml_tree.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <vector>

namespace
{

constexpr const char *too_deep = "nested more than 32 levels deep";

json_place place_of(const toml::source_region &region)
{
    return {region.begin.line, region.begin.column};
}

json_place place_at(std::string_view text, size_t offset)
{
    json_place place = {1, 1};
    for (char byte : text.substr(0, offset))
        place = byte == '\n' ? json_place{place.line + 1, 1}
                             : json_place{place.line, place.column + ((byte & 0xc0) != 0x80)};
    return place;
}

/* The offset after what could be one part of a dotted key at `at`, or npos. */
size_t skip_key_part(std::string_view text, size_t at)
{
    at = text.find_first_not_of(" \t", at);
    if (at == text.npos)
        return at;
    char quote = text[at];
    if (quote != '"' && quote != '\'') {
        size_t end = text.find_first_of(". \t\n\"'=,[]{}#", at);
        return end == at ? text.npos : end;
    }
    for (at++; at < text.size() && text[at] != quote && text[at] != '\n'; at++)
        at += quote == '"' && text[at] == '\\';
    return at + 1;
}

/* toml++ bounds nested values but not dotted keys, and recurses once a part. Every dot is tried as
 * a start, so the check needs no knowledge of where strings and comments are. */
size_t find_long_key(std::string_view text)
{
    for (size_t start = text.find('.'); start != text.npos; start = text.find('.', start + 1)) {
        unsigned dots = 0;
        for (size_t at = start; at < text.size() && text[at] == '.';) {
            if (++dots > JSON_DEPTH_MAX)
                return start;
            at = text.find_first_not_of(" \t", skip_key_part(text, at + 1));
        }
    }
    return text.npos;
}

const char *copy_text(arena *memory, std::string_view text, json_place place)
{
    if (text.find('\0') != text.npos)
        throw json_error{place, "a string cannot hold \\u0000"};
    return arena_copy(memory, text.data(), text.size());
}

json *convert(arena *memory, const toml::node &node, unsigned depth);

std::vector<json *> convert_children(arena *memory, const toml::node &node, unsigned depth)
{
    std::vector<json *> children;
    if (const toml::array *array = node.as_array()) {
        for (const toml::node &item : *array)
            children.push_back(convert(memory, item, depth));
        return children;
    }
    for (const auto &[key, member] : *node.as_table()) {
        json *child = children.emplace_back(convert(memory, member, depth));
        child->key_place = place_of(key.source());
        child->key = copy_text(memory, key.str(), child->key_place);
    }
    std::sort(children.begin(), children.end(), [](const json *a, const json *b) {
        return std::pair(a->key_place.line, a->key_place.column) <
               std::pair(b->key_place.line, b->key_place.column);
    });
    return children;
}

json *convert(arena *memory, const toml::node &node, unsigned depth)
{
    json *value = static_cast<json *>(arena_alloc(memory, sizeof(json)));
    value->place = place_of(node.source());
    if (const auto *text = node.as_string()) {
        value->type = JSON_STRING;
        value->text = copy_text(memory, text->get(), value->place);
    } else if (const auto *number = node.as_integer()) {
        value->type = JSON_NUMBER;
        value->text = arena_printf(memory, "%lld", static_cast<long long>(number->get()));
    } else if (const auto *truth = node.as_boolean()) {
        value->type = JSON_BOOLEAN;
        value->text = truth->get() ? "true" : "false";
    } else if (node.is_value()) {
        std::ostringstream spelt;
        spelt << toml::toml_formatter(node);
        bool finite = node.is_floating_point() && std::isfinite(node.as_floating_point()->get());
        value->type = finite ? JSON_NUMBER : JSON_STRING;
        value->text = arena_strdup(memory, spelt.str().c_str());
    } else {
        if (depth == JSON_DEPTH_MAX)
            throw json_error{value->place, too_deep};
        value->type = node.is_table() ? JSON_OBJECT : JSON_ARRAY;
        json **tail = &value->first;
        for (json *child : convert_children(memory, node, depth + 1)) {
            *tail = child;
            tail = &child->next;
        }
    }
    value->length = value->text ? std::string_view(value->text).size() : 0;
    return value;
}

} // namespace

toml::table toml_table(arena *memory, std::string_view text)
{
    if (text.size() > TOML_SIZE_MAX)
        throw json_error{{1, 1}, "larger than 1 MiB"};
    if (text.find('\0') != text.npos)
        throw json_error{{1, 1}, "UTF-16 or binary data; save the file as UTF-8"};
    if (size_t at = find_long_key(text); at != text.npos)
        throw json_error{place_at(text, at), too_deep};
    try {
        return toml::parse(text);
    } catch (const toml::parse_error &problem) {
        bool deep = problem.description().find("TOML_MAX_NESTED_VALUES") != std::string_view::npos;
        throw json_error{place_of(problem.source()),
                         deep ? too_deep : arena_strdup(memory, problem.what())};
    }
}

json *toml_tree(arena *arena, const char *text, size_t size, json_error *error)
{
    try {
        return convert(arena, toml_table(arena, {text, size}), 0);
    } catch (const json_error &problem) {
        *error = problem;
    } catch (const std::exception &problem) {
        *error = {{1, 1}, arena_strdup(arena, problem.what())};
    }
    return nullptr;
}
