#include "support.h"

#define SYMBOLS                                                                                    \
    "metadata: {step: int, run: string, z: complex64, comm: MPI_Comm, ids: {type: array, "         \
    "subtype: int, size: 2}}\n"                                                                    \
    "data: {x: {type: array, subtype: double, size: 2, global: {size: 8, start: 0}},"              \
    " m: {type: array, subtype: double, size: 2, global: {size: 8, map: ids}},"                    \
    " r: {type: array, subtype: int, size: 2, global: {size: '${tr.rank}', start: 0}}}\n"

/* Each case is YAML that fills the "%s" of a frame, its rule, and a part of its one diagnostic. */
typedef const char *const cases[][3];

static void assert_each(const char *frame, const char *severity, cases table, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tr_status status = compile(text_of(frame, table[i][0]));
        if (fixture.diagnostic_count != 1) fail_msg("%s gave:\n%s", table[i][0], fixture.log);
        assert_contains(fixture.log, text_of(" %s %s ", severity, table[i][1]));
        assert_contains(fixture.log, table[i][2]);
        assert_int_equal(status, strcmp(severity, "error") == 0 ? TR_ERR_STRATEGY : TR_OK);
    }
}

TEST(all_problems_come_at_once_in_order) {
    compile("streams:\n  s:\n    write: [stpe]\n    file: a.h5\n    compresion: zstd\n"
            "metadata:\n  step: itn\n");
    assert_string_equal(fixture.log,
                        "job/s.yaml:3:13 error unknown-name streams.s.write.0 [step] unknown name "
                        "'stpe'; did you mean 'step'?\n"
                        "job/s.yaml:5:5 error unknown-key streams.s.compresion [compress] unknown "
                        "key 'compresion'; did you mean 'compress'?\n"
                        "job/s.yaml:7:9 error unknown-type metadata.step [int] unknown type 'itn'; "
                        "did you mean 'int'?\n");
}

TEST(documents_are_checked) {
    static cases table = {
        {"data:\n\tx: int", "syntax", "not tabs"},
        {"data: {x: {type: array, subtype: int, size: [$n[0]]}}", "syntax", "quote expressions"},
        {"data: {x: int}\nreport: caf\xE9 x", "syntax", ":2:"},
        {"report: a \xC2\xA0# note: b", "syntax", "no-break spaces"},
        {"data:\n  \xC2\xA0x: int", "syntax", "no-break space"},
        {"data: {x: {type: array, subtype: int, size: '1\xC2\xA0+ 1'}}", "bad-expression",
         "no-break space"},
        {"```yaml\nreport: a\n```", "syntax", "pasted text"},
        {"report: a\n---\nreport: b", "syntax", "one YAML document"},
        {"report: *a", "syntax", "no complete anchor &a"},
        {"x-a: &a [*a]", "syntax", "no complete anchor &a"},
        {"report: \"a\\0b\"", "syntax", "NUL"},
        {"report: ! a", "syntax", "leading '!'"},
        {"- a", "wrong-type", "not a list"},
        {"tailrace: 2\nfuture: 1", "version", "reads format 1"},
        {"report: a\nreport: b", "duplicate-key", "also given on line 1"},
        {"metadata: {x: int}\ndata: {x: int}", "duplicate-key", "also metadata"},
        {"Streams: {}", "unknown-key", "[streams]"},
        {"report:", "bad-value", "missing"},
        {"logging: verbose", "bad-value", "trace, debug, info, warn, error or off"},
        {"servers: {}", "missing-key", "per_node"},
        {"report: $HOME/r", "unknown-name", "${env.NAME}"},
        {"plugins: {trcae: }", "unknown-plugin", "[trace]"},
        {"plugins: {hdf5: }", "unknown-plugin", "is a backend"},
        {"plugins: {trace: {all: 1}}", "unknown-key", "use accesses or logging"},
        {"plugins: {set_value: {on_init: [{event: a, logger: info}]}}", "conflict",
         "exactly one key"},
        {"plugins: {set_value: {on_init: [{share: {y: 1}}]}}", "unknown-name", "'y'"},
    };
    assert_each("%s", "error", table, TR_COUNT(table));
}

TEST(types_are_checked) {
    static cases table = {
        {"{type: array, subtype: int}", "missing-key", "`size`"},
        {"{type: array, subtype: int, size: 4, start: 1}", "missing-key", "`subsize`"},
        {"{type: array, subtype: int, size: [4, 4], subsize: 2}", "rank-mismatch", "has 1 values"},
        {"{type: array, subtype: int, size: 4, subsize: 5}", "bad-type", "[] in dimension 0"},
        {"{type: array, subtype: int, size: '$x[0]'}", "type-cycle", "depends on itself"},
        {"{type: array, subtype: string, size: 4}", "bad-type", "needs a size"},
        {"{type: array, subtype: any, size: 4}", "bad-type", "a type is needed"},
        {"{type: array, subtype: int, size: 4, order: X}", "bad-value", "C or F"},
        {"{type: array, subtype: {type: int, fill: 0}, size: 4}", "unknown-key", "further up"},
        {"{type: int, size: 4}", "unknown-key", "does not apply to type int"},
        {"{type: int, globl: per_rank}", "unknown-key", "[global]"},
        {"{type: real, kind: 3}", "bad-type", "no such kind"},
        {"{type: struct, members: [a: int, a: int]}", "duplicate-key", "two members"},
        {"{type: record, buffersize: 4, members: {a: int}}", "missing-key", "`disp`"},
        {"{type: int, global: concatenate}", "rank-mismatch", "per_rank"},
        {"{type: int, global: per-rank}", "bad-value", "[per_rank]"},
        {"{type: int, global: per_rank, dimensions: [a, b]}", "rank-mismatch", "has 1 dimensions"},
        {"{global: {size: [4, 4], start: 0}}", "rank-mismatch", "`global.start`"},
        {"{global: {size: 4}}", "missing-key", "`start` or `map`"},
        {"{global: {size: 4, map: t}}", "bad-map", "array of integers"},
        {"{global: {size: 4, start: 0, base: 1}}", "conflict", "`base`"},
    };
    assert_each("metadata: {t: double}\ndata: {x: %s}", "error", table, TR_COUNT(table));
    compile("types: {a: {type: pointer, subtype: b}, b: {type: array, subtype: a, size: 1}}");
    assert_contains(fixture.log, "1:67 error type-cycle");
}

TEST(expressions_are_checked) {
    static cases table = {
        {"step > 1", "bad-expression", "needs '$'"},
        {"$step >", "bad-expression", "at its end"},
        {"$step => 1", "bad-expression", "at character 8"},
        {"($step", "bad-expression", "')'"},
        {"${step + 1}", "bad-expression", "$(...)"},
        {"$step = 09", "bad-expression", "octal"},
        {"1 / 0", "bad-expression", "division by zero"},
        {"9223372036854775808", "bad-expression", "64 bits"},
        {"${step:5q}", "bad-expression", "a format"},
        {"${tr.size}", "bad-expression", "tr.ranks"},
        {"$ids", "bad-expression", "choose one element"},
        {"$ids[2]", "bad-expression", "index 2"},
        {"$step[0]", "bad-expression", "no elements"},
        {"$z", "bad-expression", "complex64"},
        {"$run.h5", "unknown-member", "${run}.h5"},
        {"${tr.node} = 0", "rank-dependent", "communicator: self"},
    };
    assert_each(SYMBOLS "streams: {s: {write: x, file: a.h5, when: '%s'}}", "error", table,
                TR_COUNT(table));
}

TEST(streams_are_checked) {
    static cases table = {
        {"write: x, read: x", "conflict", "either reads or writes"},
        {"write: []", "missing-key", "no variables"},
        {"wirte: x", "unknown-key", "[write]"},
        {"write: [x, step]", "missing-key", "`on_event`"},
        {"write: {x: {durable: true}}", "unknown-key", "one level up"},
        {"write: {x: , durable: true}", "unknown-key", "one level up"},
        {"write: x, rearrange: {path: direct}", "unknown-key", "one level up"},
        {"write: x, stripe_count: 4", "unknown-key", "under `layout`"},
        {"write: x, options: {engine: BP5}", "unknown-key", "'engine'"},
        {"write: {x: yes}", "wrong-type", "a map"},
        {"write: r", "rank-dependent", "the global size"},
        {"write: {x: {as: 'x${tr.rank}'}}", "rank-dependent", "files: per_rank"},
        {"write: {x: [{as: a}, {as: /a}]}", "duplicate-variable", "`as`"},
        {"write: comm", "bad-type", "a handle"},
        {"write: {z: {type: double}}", "bad-type", "cannot be converted"},
        {"write: {x: {type: single}}", "unknown-type", "scalar type"},
        {"write: {step: {size_of: x}}", "conflict", "`size_of` reads"},
        {"read: {x: {size_of: x}}", "bad-type", "gives integers"},
        {"write: x, record: 1", "conflict", "`record` is for reading"},
        {"read: x, append: true", "conflict", "`append` is for writing"},
        {"read: x, async: thread", "conflict", "remove `async`"},
        {"read: x, attributes: {a: 1}", "bad-value", "read into a variable"},
        {"write: x, append: ", "bad-value", "true or false"},
        {"write: x, append: {key: ids}", "bad-value", "cannot be a key"},
        {"write: x, append: true, exists: update", "conflict", "exists: extend"},
        {"write: x, append: true, exists: skip", "conflict", "first record"},
        {"write: {x: {attribute: a, as: b}}", "conflict", "only `when`"},
        {"write: {x: {matches: '\\w(?!x).*'}}", "bad-value", "only plain characters"},
        {"write: {x: {matches: '('}}", "bad-value", "regular expression"},
        {"write: x, files: 2, exists: update", "conflict", "one file"},
        {"write: x, async: server", "conflict", "servers: {per_node: 1}"},
        {"write: {m: {into: {shape: 9}}}", "conflict", "index map"},
        {"write: {m: {memory: {size: 1}}}", "conflict", "index map"},
        {"write: {x: {into: {shape: 9}}}, append: true", "conflict", "`append`"},
        {"write: {x: {into: {shape: 9}}}, files: per_node", "conflict", "one file"},
        {"write: {x: {into: {shape: 9}}}, compress: zstd, path: direct", "conflict", "compressed"},
        {"write: {x: {into: {start: 1}}}", "missing-key", "`shape`"},
        {"write: {x: {into: {shape: [2, 9], start: 1}}}", "rank-mismatch", "into.start"},
        {"write: {x: {memory: {size: [1, 1]}}}", "rank-mismatch", "memory.size"},
        {"write: {x: {compress: {chunk: [1, 1]}}}", "rank-mismatch", "compress.chunk"},
        {"write: x, compress: {chunk: 0}", "bad-value", "at least 1"},
        {"write: x, compress: {level: 10}", "bad-value", "levels 1 to 9"},
        {"write: x, files: 0", "bad-value", "at least 1"},
        {"write: x, files: many", "bad-value", "a whole number, or shared, per_node or per_rank"},
        {"write: x, rearrange: {buffer: 2GiB}", "bad-value", "at most 1073741824"},
        {"write: x, layout: {pool: a_very_long_pool_name}", "bad-value", "15 characters"},
        {"write: x, communicator: $run", "bad-value", "MPI_Comm"},
        {"write: x, communicator: wrold", "bad-value", "[world]"},
        {"write: x, backend: hdf", "unknown-plugin", "[hdf5]"},
        {"write: x, backend: pnetcdf, compress: zstd", "unsupported", "hdf5"},
        {"write: x, backend: pnetcdf, files: 2", "unsupported", "split"},
        {"read: x, backend: null", "unsupported", "cannot read"},
    };
    assert_each(SYMBOLS "streams: {s: {file: a.h5, %s}}", "error", table, TR_COUNT(table));
    static cases names = {{"", "missing-key", "`file`"},
                          {"file: a.dat", "missing-key", "extension"},
                          {"file: 'a${tr.rank}.h5'", "rank-dependent", "the file's name"}};
    assert_each(SYMBOLS "streams: {s: {write: x, %s}}", "error", names, TR_COUNT(names));
}

TEST(keys_without_effect_draw_a_warning) {
    static cases table = {
        {"read: x, durable: true", "no-effect", "on reading"},
        {"read: {x: {type: float}}", "no-effect", "on reading"},
        {"write: x, path: library, transport: posix", "no-effect", "`transport`"},
        {"write: x, communicator: self, files: 2", "no-effect", "works alone"},
        {"write: x, rearrange: {method: none, io_ranks: 2}", "no-effect", "`io_ranks`"},
    };
    assert_each(SYMBOLS "streams: {s: {file: a.h5, %s}}", "warning", table, TR_COUNT(table));
    static cases empty = {{"", "empty-file", "nothing will be"}, {"# a\n", "empty-file", ""}};
    assert_each("%s", "warning", empty, TR_COUNT(empty));
}

TEST(checkpoints_are_checked) {
    static cases table = {
        {"", "missing-key", "`levels`"},
        {"levels: {}", "missing-key", "no level"},
        {"levels: {local: {}}", "missing-key", "`dir`"},
        {"levels: {partner: {}}", "conflict", "add the `local` level"},
        {"levels: {erasure: {}}", "conflict", "add the `local` level"},
        {"levels: {local: {dir: l}, erasure: {group: 2, parity: 2}}", "conflict", "below `group`"},
        {"levels: {local: {dir: l}}, final_on: end", "conflict", "`global` level"},
        {"levels: {local: {dir: l}}, restore_on: e", "conflict", "already under `save_on`"},
        {"levels: {local: {dir: l}}, sizes_on: f", "conflict", "add `restore_on`"},
        {"levels: {local: {dir: l}}, interval: soon", "bad-value", "a duration"},
        {"levels: {local: {dir: l, keep: 2}}", "unknown-key", "further up"},
        {"levels: {global: {dir: 'g${tr.node}'}}", "rank-dependent", "levels.global.dir"},
        {"levels: {global: {dir: g, backend: null}}", "unsupported", "read a checkpoint"},
    };
    assert_each(SYMBOLS "checkpoints: {c: {data: x, save_on: e, %s}}", "error", table,
                TR_COUNT(table));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_problems_come_at_once_in_order),
        cmocka_unit_test(documents_are_checked),
        cmocka_unit_test(types_are_checked),
        cmocka_unit_test(expressions_are_checked),
        cmocka_unit_test(streams_are_checked),
        cmocka_unit_test(keys_without_effect_draw_a_warning),
        cmocka_unit_test(checkpoints_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
