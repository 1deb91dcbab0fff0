/* Collecting problems, and guessing what was meant. */
#include "strategy/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A guess compares a word with every name, so guesses and errors are bounded. */
enum { MAX_ERRORS = 200, MAX_GUESSED_LENGTH = 48, MESSAGE_BYTES = 1024 };

_Noreturn void tr_stop(tr_compiler *c) { longjmp(c->stop, 1); }

static const char *path_of(tr_compiler *c, const tr_node *node) {
    if (!node->parent) return "";
    const char *above = path_of(c, node->parent);
    if (!node->key) return TR_TEXT(c, "%s%s%zu", above, *above ? "." : "", node->position);
    return TR_TEXT(c, "%s%s%.200s", above, *above ? "." : "", node->key);
}

static void add(tr_compiler *c, const tr_node *node, tr_diagnostic diagnostic) {
    if (c->ignores_keys && strcmp(diagnostic.rule, "unknown-key") == 0) {
        ((tr_node *)node)->ignored = true;
        diagnostic.severity = TR_SEVERITY_WARNING;
        diagnostic.message = TR_TEXT(c, "ignored, as in PDI: %s", diagnostic.message);
    }
    bool is_error = diagnostic.severity == TR_SEVERITY_ERROR;
    /* One mistake under an anchor comes once for each alias, and must not crowd out the others. */
    if (is_error && ++c->error_count > MAX_ERRORS && node->blamed) return;
    bool too_many = is_error && !node->blamed && ++c->blamed_count > MAX_ERRORS;
    ((tr_node *)node)->blamed |= is_error;
    if (too_many)
        diagnostic = (tr_diagnostic){
            .rule = "limit", .message = "there are more than 200 errors; correct these first"};
    diagnostic.where = node->where;
    diagnostic.path = path_of(c, node);
    tr_list_add(c, &c->diagnostics,
                tr_need(c, tr_arena_copy(&c->scratch, &diagnostic, sizeof diagnostic)));
    if (too_many) tr_stop(c);
}

void tr_error_at(tr_compiler *c, const tr_node *node, const char *rule, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    add(c, node, (tr_diagnostic){.rule = rule, .message = TR_TEXT(c, "%s", message)});
}

void tr_warning_at(tr_compiler *c, const tr_node *node, const char *rule, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    add(c, node,
        (tr_diagnostic){
            .severity = TR_SEVERITY_WARNING, .rule = rule, .message = TR_TEXT(c, "%s", message)});
}

void tr_unknown(tr_compiler *c, const tr_node *node, const char *rule, const char *what,
                const tr_guess *guess, const char *remedy) {
    if (guess->best) remedy = TR_TEXT(c, "did you mean '%s'?", guess->best);
    add(c, node,
        (tr_diagnostic){.rule = rule,
                        .message = TR_TEXT(c, "unknown %s '%.200s'; %s", what, guess->word, remedy),
                        .replacement = guess->best});
}

static int compare(const void *left, const void *right) {
    const tr_diagnostic *a = *(const tr_diagnostic *const *)left;
    const tr_diagnostic *b = *(const tr_diagnostic *const *)right;
    int order = strcmp(a->where.file, b->where.file);
    if (order == 0) order = a->where.line - b->where.line;
    if (order == 0) order = a->where.column - b->where.column;
    return order ? order : strcmp(a->message, b->message);
}

void tr_deliver_diagnostics(tr_compiler *c) {
    void **all = c->diagnostics.items;
    if (!all || !c->source->diagnose) return;
    qsort(all, c->diagnostics.count, sizeof *all, compare);
    /* What is under an anchor is checked once for each alias. */
    for (size_t i = 0; i < c->diagnostics.count; i++)
        if (i == 0 || compare(&all[i - 1], &all[i]) != 0)
            c->source->diagnose(c->source->context, all[i]);
}

static int fold(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '-' ? '_' : c; }

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][MAX_GUESSED_LENGTH + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(least(row[j - 1], above[j]) + 1,
                           above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void tr_guess_offer(tr_guess *guess, const char *candidate) {
    size_t length = strnlen(guess->word, MAX_GUESSED_LENGTH + 1);
    size_t other = strnlen(candidate, MAX_GUESSED_LENGTH + 1);
    if (length > MAX_GUESSED_LENGTH || other > MAX_GUESSED_LENGTH) return;
    size_t shorter = least(length, other), longer = length + other - shorter;
    size_t distance = edit_distance(guess->word, length, candidate, other);
    bool abbreviates = shorter >= 4 && strncmp(guess->word, candidate, shorter) == 0;
    if (3 * distance > longer + 1 && !abbreviates) return;
    if (guess->best && (distance > guess->distance ||
                        (distance == guess->distance && strcmp(candidate, guess->best) > 0)))
        return;
    guess->best = candidate;
    guess->distance = distance;
}

void tr_guess_offer_names(const tr_compiler *c, tr_guess *guess, const tr_names *names) {
    for (size_t i = 0; c->error_count < MAX_ERRORS && i < names->capacity; i++)
        if (names->entries[i].name) tr_guess_offer(guess, names->entries[i].name);
}

const char *tr_join(tr_compiler *c, const char *const *words) {
    const char *text = words[0] ? words[0] : "nothing";
    for (size_t i = 1; words[0] && words[i]; i++)
        text = TR_TEXT(c, "%s%s%s", text, words[i + 1] ? ", " : " or ", words[i]);
    return text;
}
