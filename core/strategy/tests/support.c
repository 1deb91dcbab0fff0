#include "support.h"

#include <stdlib.h>

struct fixture fixture;
const char *const *files;
static void *bound[64];

static tr_status lookup(void *context, int slot, tr_value *value, tr_error *err) {
    (void)context;
    const tr_symbol *found = &fixture.strategy->symbols[slot];
    if (!bound[slot]) return tr_fail(err, TR_ERR_VALUE, "'%s' was never exposed", found->name);
    *value = (tr_value){.data = bound[slot], .writable = true};
    return tr_type_evaluate(found->type, &scope, &fixture.arena, &value->type, err);
}

static const char *environment(void *context, const char *name) {
    (void)context;
    if (strcmp(name, "HOME") == 0) return "/home/ada";
    return strcmp(name, "N") == 0 ? "12" : strcmp(name, "EMPTY") == 0 ? "" : NULL;
}

const tr_scope scope = {
    .lookup = lookup, .getenv = environment, .rank = 3, .ranks = 8, .node = 1, .nodes = 2};

static tr_status read_file(void *context, const char *path, char **text, size_t *bytes,
                           tr_error *err) {
    (void)context;
    for (size_t i = 0; files && files[i]; i += 2) {
        if (strcmp(files[i], path) != 0) continue;
        *text = strdup(files[i + 1]);
        *bytes = strlen(files[i + 1]);
        return TR_OK;
    }
    return tr_fail(err, TR_ERR_NOT_FOUND, "cannot read %s", path);
}

static void diagnose(void *context, const tr_diagnostic *d) {
    (void)context;
    size_t used = strlen(fixture.log);
    (void)snprintf(fixture.log + used, sizeof fixture.log - used, "%s:%d:%d %s %s %s [%s] %s\n",
                   d->where.file, d->where.line, d->where.column,
                   d->severity == TR_SEVERITY_ERROR ? "error" : "warning", d->rule, d->path,
                   d->replacement ? d->replacement : "", d->message);
    fixture.diagnostic_count++;
}

tr_status compile_source(tr_source source) {
    tr_strategy_free(fixture.strategy);
    memset(bound, 0, sizeof bound);
    fixture.diagnostic_count = 0;
    fixture.log[0] = '\0';
    source.diagnose = diagnose;
    tr_status status = tr_strategy_compile(&source, &fixture.strategy);
    tr_arena_reset(&fixture.arena);
    return status;
}

tr_status compile(const char *text) {
    return compile_source((tr_source){
        .path = "job/s.yaml", .text = text, .text_bytes = strlen(text), .read = read_file});
}

const tr_strategy *must_compile(const char *text) {
    if (compile(text) != TR_OK || fixture.diagnostic_count) fail_msg("%s", fixture.log);
    return fixture.strategy;
}

int tear_down(void **state) {
    (void)state;
    tr_strategy_free(fixture.strategy);
    fixture.strategy = NULL;
    tr_arena_free(&fixture.arena);
    return 0;
}

const tr_symbol *symbol(const char *name) {
    const tr_symbol *found = fixture.strategy->symbols;
    while (strcmp(found->name, name) != 0)
        assert_true(++found < fixture.strategy->symbols + fixture.strategy->symbol_count);
    return found;
}

void bind_value(const char *name, void *data) {
    bound[symbol(name) - fixture.strategy->symbols] = data;
}

const tr_type *type_of(const char *name) {
    const tr_type *type;
    if (tr_type_evaluate(symbol(name)->type, &scope, &fixture.arena, &type, &fixture.err) != TR_OK)
        fail_msg("%s", fixture.err.message);
    return type;
}

void assert_dims(tr_dims dims, int rank, const int64_t *expected) {
    assert_int_equal(dims.ndims, rank);
    for (int d = 0; d < rank; d++) {
        int64_t value = -1;
        assert_int_equal(tr_expr_integer(dims.at[d], &scope, &value, &fixture.err), TR_OK);
        assert_int_equal(value, expected[d]);
    }
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("expected '%s' in:\n%s", part, text);
}

char *text_of(const char *format, ...) {
    va_list args;
    char *text = NULL;
    va_start(args, format);
    assert_true(vasprintf(&text, format, args) >= 0);
    va_end(args);
    char *kept = tr_arena_text(&fixture.arena, text);
    free(text);
    return kept;
}

uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}
