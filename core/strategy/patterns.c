/* Regular expressions for variables' names. */
#include "strategy/describe.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LENGTH = 400, MAX_COPIES = 64 };

/* regcomp() copies what is repeated, so nested repeats multiply its time and memory. */
static bool is_modest(const char *pattern) {
    int64_t copies = 1;
    for (const char *at = pattern; *at && copies <= MAX_COPIES; at++) {
        bool nests = at > pattern && strchr(")*+?}", at[-1]);
        if (*at == '\\' && at[1] >= '1' && at[1] <= '9') return false;
        if (*at == '\\' && at[1]) {
            at++;
        } else if (*at == '{') {
            const char *comma = at + strcspn(at, ",}");
            long low = strtol(at + 1, NULL, 10), high = *comma ? strtol(comma + 1, NULL, 10) : 0;
            long count = *comma == ',' && high > low ? high : low;
            if (count > MAX_COPIES) return false;
            if (nests) copies *= (count > 0 ? count : 0) + 1;
        } else if (nests && (*at == '+' || *at == '*')) {
            copies *= 2;
        }
    }
    return copies <= MAX_COPIES && strlen(pattern) <= MAX_LENGTH;
}

/* Whether `pattern` matches all of `text`, or if not `whole`, some beginning of it. */
static tr_status match_plain(const char *pattern, const char *text, bool whole, bool *matched,
                             tr_error *err) {
    if (strstr(pattern, "(?"))
        return tr_fail(err, TR_ERR_VALUE,
                       "a look-ahead may follow only plain characters, with no `|` outside "
                       "parentheses; simplify it");
    regex_t compiled;
    int code = regcomp(&compiled, pattern, REG_EXTENDED);
    if (code != 0) {
        char reason[128];
        regerror(code, &compiled, reason, sizeof reason);
        return tr_fail(err, TR_ERR_VALUE, "%s; correct it", reason);
    }
    regmatch_t found; /* The longest of those that start first. */
    *matched = regexec(&compiled, text, 1, &found, 0) == 0 && found.rm_so == 0 &&
               (!whole || !text[found.rm_eo]);
    regfree(&compiled);
    return TR_OK;
}

/* Past the character, escape, bracket expression or group that begins at `at`. */
static const char *past_atom(const char *at) {
    char first = *at++;
    if (first == '[') {
        at += *at == '^';
        for (at += *at == ']'; *at && *at != ']'; at++) {
            bool is_class = *at == '[' && at[1] && strchr(".:=", at[1]);
            const char *end = is_class ? strstr(at + 2, (char[]){at[1], ']', '\0'}) : NULL;
            if (end) at = end + 1;
        }
    }
    while (first == '(' && *at && *at != ')') at = past_atom(at);
    return at + (*at && strchr("[(\\", first));
}

static bool is_lookahead(const char *at) {
    return strncmp(at, "(?=", 3) == 0 || strncmp(at, "(?!", 3) == 0;
}

/* Whether it stands for one given character, or for any. */
static bool is_plain(const char *at) {
    return *at == '\\' ? at[1] && strchr(".[](){}*+?|^$\\/-", at[1]) : !strchr("[(*+?{^$", *at);
}

static bool has_alternatives(const char *pattern) {
    while (*pattern && *pattern != '|') pattern = past_atom(pattern);
    return *pattern;
}

/* POSIX has no look-ahead. One that follows only plain characters has a fixed place in the text, so
 * it is matched by itself. Every piece is tried even after a mismatch, to report its faults. */
static tr_status match(const char *pattern, const char *text, bool *matched, tr_error *err) {
    if (!is_modest(pattern))
        return tr_fail(err, TR_ERR_VALUE,
                       "it has a back reference, more than 64 repeats or more than 400 characters; "
                       "simplify it");
    bool so_far = true;
    bool looks = strstr(pattern, "(?") && !has_alternatives(pattern);
    pattern += looks && *pattern == '^';
    while (looks && strstr(pattern, "(?") && (is_lookahead(pattern) || is_plain(pattern))) {
        const char *end = past_atom(pattern);
        if (!is_lookahead(pattern)) {
            so_far &= *text && (*pattern == '.' || *text == end[-1]);
            text += *text != '\0';
        } else if (end[-1] == ')') {
            char inside[MAX_LENGTH + 1] = "";
            memcpy(inside, pattern + 3, (size_t)(end - pattern) - 4);
            tr_status rc = match_plain(inside, text, false, matched, err);
            if (rc != TR_OK) return rc;
            so_far &= *matched == (pattern[2] == '=');
        } else {
            return tr_fail(err, TR_ERR_VALUE, "a look-ahead has no `)`; add it");
        }
        pattern = end;
    }
    tr_status rc = match_plain(pattern, text, true, matched, err);
    *matched &= so_far;
    return rc;
}

tr_status tr_pattern_match(const char *pattern, const char *text, bool *matched, tr_error *err) {
    *matched = strcmp(pattern, text) == 0;
    if (!strpbrk(pattern, ".[()*+?{|^$\\") || match(pattern, text, matched, err) == TR_OK)
        return TR_OK;
    return tr_fail_within(err, "'%.200s' is not a regular expression that Tailrace can use",
                          pattern);
}
