/* Usage: run-sql DATABASE STATEMENT VALUE. Runs one statement of a preset's on an agent's own
 * database. It is a program so that no launch pays for the library. */
#include <sqlite3.h>
#include <stdio.h>

enum { WAIT_MS = 3000 };

int main(int argc, char **argv)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    int done = argc == 4 &&
               sqlite3_open_v2(argv[1], &database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
               sqlite3_busy_timeout(database, WAIT_MS) == SQLITE_OK &&
               sqlite3_prepare_v2(database, argv[2], -1, &statement, NULL) == SQLITE_OK &&
               sqlite3_bind_text(statement, 1, argv[3], -1, NULL) == SQLITE_OK &&
               sqlite3_step(statement) == SQLITE_DONE;
    if (!done)
        fprintf(stderr, "%s\n", sqlite3_errmsg(database));
    sqlite3_finalize(statement);
    sqlite3_close(database);
    return !done;
}
