/* edit-toml read: TOML on standard input, JSON on standard output.
 * edit-toml edit: {"text": TOML, "changes": [{"path", "after"}]} in, the edited TOML out.
 *
 * toml++ forgets comments and layout, so an edit changes the text itself. Each way to do that is
 * only a guess until the result has been parsed again and found to mean what was wanted. */
#include <algorithm>
#include <iostream>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "common/toml/toml_tree.h"

namespace
{

using Path = std::vector<std::string>;

std::string quote(const std::string &text)
{
    std::ostringstream out;
    out << toml::toml_formatter(toml::value<std::string>(text),
                                toml::format_flags::allow_unicode_strings);
    return out.str();
}

std::string dotted(const Path &path, size_t from, size_t to)
{
    const char *bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
    std::string text;
    for (size_t i = from; i < to; i++) {
        bool plain = !path[i].empty() && path[i].find_first_not_of(bare) == std::string::npos;
        text += (i > from ? "." : "") + (plain ? path[i] : quote(path[i]));
    }
    return text;
}

std::string spell(const json *value)
{
    if (value->type == JSON_STRING)
        return quote(std::string(value->text, value->length));
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT)
        return value->text ? value->text : "null";
    std::string text;
    JSON_EACH (item, value)
        text += (item->key ? dotted({item->key}, 0, 1) + " = " : "") + spell(item) +
                (item->next ? ", " : "");
    return value->type == JSON_ARRAY ? "[" + text + "]" : "{" + text + "}";
}

/* toml++ counts columns in code points, and not the byte order mark. */
size_t offset_of(const std::string &text, toml::source_position position)
{
    size_t at = text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0;
    for (size_t line = 1; line < position.line && at < text.size(); at++)
        line += text[at] == '\n';
    for (size_t column = 1; column < position.column && at < text.size(); column++)
        for (at++; at < text.size() && (text[at] & 0xc0) == 0x80;)
            at++;
    return at;
}

size_t next_line(const std::string &text, size_t at)
{
    size_t end = text.find('\n', at);
    return end == std::string::npos ? text.size() : end + 1;
}

std::string replaced(std::string text, const toml::node &node, const std::string &value)
{
    size_t begin = offset_of(text, node.source().begin);
    return text.replace(begin, offset_of(text, node.source().end) - begin, value);
}

/* Collects the numbers of the lines that define a value, or all the values in a table. */
void lines_of(const toml::node &node, std::vector<bool> &lines)
{
    if (node.is_table() && !node.as_table()->is_inline()) {
        for (const auto &member : *node.as_table())
            lines_of(member.second, lines);
        return;
    }
    for (size_t line = node.source().begin.line; line <= node.source().end.line; line++)
        lines.at(line) = true;
}

std::string without(const std::string &text, const toml::node &node)
{
    std::vector<bool> doomed(text.size() + 2);
    lines_of(node, doomed);
    std::string rest;
    for (size_t at = 0, line = 1; at < text.size(); at = next_line(text, at), line++)
        if (!doomed[line])
            rest += text.substr(at, next_line(text, at) - at);
    return rest;
}

/* An empty table means the same as none. */
toml::table pruned(toml::table table)
{
    for (auto member = table.begin(); member != table.end();) {
        toml::table *inner = member->second.as_table();
        if (inner)
            *inner = pruned(std::move(*inner));
        member = inner && inner->empty() ? table.erase(member) : std::next(member);
    }
    return table;
}

toml::table changed(toml::table root, const Path &path, const json *value)
{
    toml::table *table = &root;
    for (size_t i = 0; table && i + 1 < path.size(); i++)
        table = table->emplace<toml::table>(path[i]).first->second.as_table();
    if (!table)
        throw std::runtime_error(dotted(path, 0, path.size()) + " is not in a table");
    if (value)
        table->insert_or_assign(path.back(), *toml::parse("v = " + spell(value)).get("v"));
    else
        table->erase(path.back());
    return root;
}

/* The nodes along a path, from the root, as far as they exist. */
std::vector<const toml::node *> along(const toml::table &root, const Path &path)
{
    std::vector<const toml::node *> nodes = {&root};
    for (const std::string &key : path) {
        const toml::table *table = nodes.back()->as_table();
        if (!table || !table->contains(key))
            break;
        nodes.push_back(table->get(key));
    }
    return nodes;
}

/* The ways to add a key, tidiest first: under its table's header, in a new table, as a dotted key
 * under an outer header. */
std::vector<std::string> insertions(const std::string &text,
                                    const std::vector<const toml::node *> &nodes, const Path &path,
                                    const std::string &value)
{
    std::string newline = text.find("\r\n") == std::string::npos ? "\n" : "\r\n";
    std::string ended = text.empty() || text.back() == '\n' ? text : text + newline;
    auto line = [&](size_t from) {
        return dotted(path, from, path.size()) + " = " + value + newline;
    };
    std::vector<std::string> ways;
    for (size_t depth = nodes.size(); depth-- > 0;) {
        size_t at = depth ? next_line(ended, offset_of(ended, nodes[depth]->source().begin))
                          : offset_of(ended, {1, 1});
        ways.push_back(std::string(ended).insert(at, line(depth)));
    }
    if (path.size() > 1)
        ways.insert(ways.begin() + (nodes.size() == path.size()),
                    ended + (text.empty() ? "" : newline) + "[" + dotted(path, 0, path.size() - 1) +
                        "]" + newline + line(path.size() - 1));
    return ways;
}

std::vector<std::string> candidates(const std::string &text, const toml::table &root,
                                    const toml::table &wanted, const Path &path, const json *value)
{
    std::vector<const toml::node *> nodes = along(root, path);
    for (size_t depth = 1; depth < nodes.size() && depth < path.size(); depth++) {
        if (nodes[depth]->is_table() && nodes[depth]->as_table()->is_inline()) {
            std::ostringstream table;
            table << toml::toml_formatter(*along(wanted, path).at(depth),
                                          toml::format_flags::allow_unicode_strings);
            return {replaced(text, *nodes[depth], table.str())};
        }
    }
    if (nodes.size() <= path.size())
        return value ? insertions(text, nodes, path, spell(value)) : std::vector{text};
    return {value ? replaced(text, *nodes.back(), spell(value)) : without(text, *nodes.back())};
}

bool means(const std::string &text, const toml::table &wanted)
{
    try {
        return pruned(toml::parse(text)) == pruned(wanted);
    } catch (const toml::parse_error &) {
        return false;
    }
}

std::string edit(const std::string &text, const json *change)
{
    Path path;
    JSON_EACH (key, json_get(change, "path"))
        path.emplace_back(key->text);
    const json *value = json_get(change, "after");
    toml::table root = toml::parse(text), wanted = changed(root, path, value);
    for (const std::string &candidate : candidates(text, root, wanted, path, value))
        if (means(candidate, wanted))
            return candidate;
    throw std::runtime_error(dotted(path, 0, path.size()) + " cannot be changed in place");
}

std::string edit_all(const std::string &input)
{
    auto_arena struct arena scratch = {};
    json_error error = {};
    const json *request = json_parse(&scratch, input.data(), input.size(), &error);
    if (!json_string(json_get(request, "text")))
        throw std::runtime_error(error.message ? error.message : "the request has no text");
    std::string text = json_get(request, "text")->text;
    JSON_EACH (change, json_get(request, "changes"))
        text = edit(text, change);
    return text;
}

} // namespace

int main(int argc, char **argv)
{
    auto_arena struct arena scratch = {};
    try {
        std::string input(std::istreambuf_iterator<char>(std::cin), {});
        if (argc == 2 && std::string(argv[1]) == "edit")
            std::cout << edit_all(input);
        else
            std::cout << toml::json_formatter(toml_table(&scratch, input));
        return std::cout.flush() ? 0 : 1;
    } catch (const toml::parse_error &error) {
        std::cerr << "line " << error.source().begin.line << ": " << error.description() << '\n';
    } catch (const json_error &error) {
        std::cerr << "line " << error.place.line << ": " << error.message << '\n';
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
    }
    return 1;
}
