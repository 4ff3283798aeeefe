/* The client sends a commit or tag and closes its sending side. The answer is one of two marks,
 * then the signature or the reason for refusing. */
#pragma once

#define SIGN_FOLDER "/run/hutch-sign"
#define SIGN_SOCKET SIGN_FOLDER "/socket"

enum { SIGN_OBJECT_MAX = 1 << 20, SIGN_ANSWER_MAX = 64 << 10 };
enum { SIGN_DONE = '+', SIGN_REFUSED = '-' };
