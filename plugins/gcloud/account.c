#include "account.h"

#include <stdbool.h>

#include <sqlite3.h>

#include "helpers/cleanup.h"

#define auto_database __attribute__((cleanup(close_database)))
#define auto_statement __attribute__((cleanup(close_statement)))

enum { BUSY_MILLISECONDS = 5000 };

static void close_database(sqlite3 **database)
{
    sqlite3_close_v2(*database);
}

static void close_statement(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

/* Runs a statement up to its first row, whose first column goes to `text`. */
static int query(struct arena *arena, sqlite3 *database, const char *sql, const char *parameter,
                 const char **text)
{
    auto_statement sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    if (result == SQLITE_OK && parameter)
        result = sqlite3_bind_text(statement, 1, parameter, -1, SQLITE_STATIC);
    if (result == SQLITE_OK)
        result = sqlite3_step(statement);
    if (result == SQLITE_ROW && text)
        *text = arena_strdup(arena, (const char *)sqlite3_column_text(statement, 0));
    return result == SQLITE_ROW || result == SQLITE_DONE ? SQLITE_OK : result;
}

static const char *read_only_uri(struct arena *arena, const char *path)
{
    const char *uri = "file:";
    for (; *path; path++)
        uri = arena_printf(arena, *path == '/' ? "%s%c" : "%s%%%02x", uri, (unsigned char)*path);
    return arena_printf(arena, "%s?mode=ro", uri);
}

/* Outside Google's own cloud the key is ACCOUNT#DOMAIN. */
static int copy_rows(sqlite3 *database, const char *path, const char *table, const char *account)
{
    auto_arena struct arena scratch = {0};
    const char *schema = NULL;
    int result =
        query(&scratch, database, "ATTACH ?1 AS host", read_only_uri(&scratch, path), NULL);
    if (result == SQLITE_OK)
        result = query(&scratch, database, "SELECT sql FROM host.sqlite_master WHERE name = ?1",
                       table, &schema);
    if (result != SQLITE_OK || !schema)
        return result;
    const char *insert = arena_printf(&scratch,
                                      "INSERT INTO main.%s SELECT * FROM host.%s "
                                      "WHERE instr(account_id || '#', ?1 || '#') = 1",
                                      table, table);
    result = query(&scratch, database, schema, NULL, NULL);
    return result == SQLITE_OK ? query(&scratch, database, insert, account, NULL) : result;
}

static struct database serialise(struct arena *arena, sqlite3 *database)
{
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(database, "main", &size, 0);
    struct database copy = {bytes ? arena_copy(arena, bytes, (size_t)size) : NULL, (size_t)size};
    sqlite3_free(bytes);
    return copy;
}

const char *account_extract(struct arena *arena, const char *path, const char *table,
                            const char *account, struct database *copy)
{
    auto_database sqlite3 *database = NULL;
    int result =
        sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL);
    if (result == SQLITE_OK) {
        sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
        result = copy_rows(database, path, table, account);
    }
    if (result != SQLITE_OK)
        return arena_printf(arena, "read %s: %s", path, sqlite3_errstr(result));
    if (sqlite3_changes(database) == 0)
        return NULL;
    *copy = serialise(arena, database);
    return copy->bytes ? NULL : arena_printf(arena, "copy %s: out of memory", path);
}

const char *account_login(struct arena *arena, const char *path, const char *account)
{
    auto_database sqlite3 *database = NULL;
    const char *login = NULL;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        sqlite3_busy_timeout(database, BUSY_MILLISECONDS) == SQLITE_OK)
        query(arena, database, "SELECT value FROM credentials WHERE account_id = ?1", account,
              &login);
    return login;
}

struct database account_database(struct arena *arena, const char *account, const char *login)
{
    auto_database sqlite3 *database = NULL;
    char *sql =
        sqlite3_mprintf("CREATE TABLE \"credentials\" (account_id TEXT PRIMARY KEY, value BLOB);"
                        "INSERT INTO credentials VALUES (%Q, %Q)",
                        account, login);
    bool made = sql && sqlite3_open(":memory:", &database) == SQLITE_OK &&
                sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return made ? serialise(arena, database) : (struct database){0};
}
