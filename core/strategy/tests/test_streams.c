#include "support.h"

#define SYMBOLS                                                                                    \
    "metadata: {step: int, comm: MPI_Comm}\n"                                                      \
    "data: {x: {type: array, subtype: double, size: 4, global: concatenate}}\n"

static const tr_stream_spec *stream(const char *keys) {
    return must_compile(text_of(SYMBOLS "streams: {s: {%s}}", keys))->streams;
}

TEST(absent_keys_have_their_defaults) {
    static const char *const defaults[][2] = {{"backend", "hdf5"},
                                              {"files", "shared"},
                                              {"path", "auto"},
                                              {"transport", "auto"},
                                              {"async", "off"},
                                              {"durable", "false"},
                                              {"rearrange.method", "auto"},
                                              {"rearrange.io_ranks", "auto"},
                                              {"rearrange.max_pending", "64"},
                                              {"compress.codec", "deflate"},
                                              {"options.locking", "true"}};
    const tr_stream_spec *s = stream("write: x, file: a.H5");
    for (size_t i = 0; i < TR_COUNT(defaults); i++) {
        const tr_setting *setting = tr_setting_at(s->settings, defaults[i][0]);
        assert_string_equal(setting->text, defaults[i][1]);
        assert_false(setting->given);
    }
    assert_null(tr_setting_at(s->settings, "exists")->text);
    assert_null(s->transfers->compress);
    assert_false(s->append);
    assert_int_equal(s->key_transfer, -1);
    assert_int_equal(s->event_count, 0);
    const tr_setting *top = fixture.strategy->settings;
    assert_int_equal(tr_setting_at(top, "staging.memory")->integer, 1 << 30);
    assert_int_equal(tr_setting_at(top, "logging.level")->integer, 3);
    assert_true(tr_setting_is(top, "on_error", "return"));
}

TEST(values_are_read_as_people_write_them) {
    const tr_stream_spec *s =
        stream("write: x, file: a.h5, async: False, durable: YES, files: 4, path: DIRECT, "
               "rearrange: {buffer: 4 MiB}, hints: {cb_nodes: 2}, append: no, compress: ~");
    assert_true(tr_setting_is(s->settings, "async", "off"));
    assert_true(tr_setting_is(s->settings, "path", "direct"));
    assert_true(tr_setting_is(s->settings, "hints.cb_nodes", "2"));
    assert_int_equal(tr_setting_at(s->settings, "durable")->integer, 1);
    assert_int_equal(tr_setting_at(s->settings, "files")->integer, 4);
    assert_false(tr_setting_at(s->settings, "files")->chosen);
    assert_int_equal(tr_setting_at(s->settings, "rearrange.buffer")->integer, 4 << 20);
    assert_false(s->append);
    assert_null(s->transfers->compress);
    assert_true(tr_setting_is(must_compile("logging: debug")->settings, "logging.level", "debug"));
}

TEST(the_extension_selects_the_backend) {
    assert_string_equal(stream("write: x, file: 'a${step}.nc'")->backend->name, "pnetcdf");
    assert_string_equal(stream("write: x, file: a.bp")->backend->name, "adios2");
    assert_string_equal(stream("write: x, file: a.nc, backend: NetCDF")->backend->name, "netcdf");
    assert_null(stream("write: x, backend: null")->file);
}

TEST(a_name_may_have_several_transfers) {
    const tr_stream_spec *s =
        stream("on_event: [a, b, a], file: a.h5, compress: zstd, communicator: $comm, write: "
               "{x: [{}, {as: small, type: float, compress: {level: 5}}], step: {compress: none}}");
    assert_int_equal(s->event_count, 2);
    assert_int_equal(s->ranks, TR_RANKS_NAMED);
    assert_int_equal(tr_expr_reference(s->communicator), 1);
    assert_int_equal(s->transfer_count, 3);
    assert_true(tr_setting_is(s->transfers[0].compress, "codec", "zstd"));
    assert_int_equal(s->transfers[0].stored, TR_OPAQUE);
    assert_int_equal(s->transfers[1].stored, TR_FLOAT32);
    assert_true(tr_setting_is(s->transfers[1].compress, "codec", "deflate"));
    assert_int_equal(tr_setting_at(s->transfers[1].compress, "level")->integer, 5);
    assert_null(s->transfers[2].compress);
}

TEST(the_append_key_is_always_stored) {
    const tr_stream_spec *s = stream("write: x, file: a.h5, append: {key: step}");
    assert_int_equal(s->transfer_count, 2);
    assert_int_equal(s->key_transfer, 1);
    assert_int_equal(s->transfers[1].slot, 0);
    assert_string_equal(s->record_dimension, "time");
    s = stream("on_event: e, write: [step, x], file: a.h5, append: {key: step, dimension: t}");
    assert_int_equal(s->transfer_count, 2);
    assert_int_equal(s->key_transfer, 0);
    assert_string_equal(s->record_dimension, "t");
}

TEST(a_rank_may_name_its_own_file) {
    assert_int_equal(stream("write: x, file: 'a${tr.rank}.h5', communicator: self")->ranks,
                     TR_RANKS_SELF);
}

TEST(checkpoints_have_levels_and_defaults) {
    const tr_checkpoint_spec *c =
        must_compile(
            SYMBOLS
            "checkpoints: {c: {data: [x, step], save_on: e, interval: 30min,\n"
            "  final_on: [done, signal: usr1, before_walltime: 10min],\n"
            "  levels: {local: {dir: '/l/${tr.node}'}, partner: , global: {dir: g, every: 10}}}}")
            ->checkpoints;
    assert_string_equal(c->backend->name, "hdf5");
    assert_int_equal(tr_setting_at(c->settings, "data")->items[0].integer, 2);
    assert_true(tr_setting_at(c->settings, "interval")->real == 1800);
    assert_true(tr_setting_at(c->settings, "levels.partner")->given);
    assert_false(tr_setting_at(c->settings, "levels.erasure")->given);
    assert_int_equal(tr_setting_at(c->settings, "levels.partner.every")->integer, 1);
    assert_int_equal(tr_setting_at(c->settings, "keep")->integer, 2);
    const tr_setting *finals = tr_setting_at(c->settings, "final_on")->items;
    assert_true(tr_setting_is(&finals[0], "event", "done"));
    assert_true(tr_setting_is(&finals[1], "signal", "USR1"));
    assert_true(tr_setting_at(&finals[2], "before_walltime")->real == 600);
}

static tr_status refuse_large(const tr_setting *settings, const char *name, tr_kind kind,
                              int64_t bytes, tr_error *err) {
    if (!name || bytes <= tr_setting_at(settings, "options.most")->integer) return TR_OK;
    return tr_fail(err, TR_ERR_STRATEGY, "%s is %d bytes of %s", name, (int)bytes,
                   tr_kind_name(kind));
}

static tr_status find_tape(void *context, const char *name, const tr_setting *path,
                           const tr_plugin_info **info, tr_error *err) {
    static const tr_option fields[] = {{.key = "most", .type = TR_OPT_BYTES, .initial = "1KiB"},
                                       {0}};
    static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};
    static const tr_plugin_info tape = {.name = "tape", .options = &options, .check = refuse_large};
    (void)context;
    assert_string_equal(path->items[0].text, "${env.HOME}/lib");
    *info = &tape;
    return strcmp(name, "tape") == 0 ? TR_OK : tr_fail(err, TR_ERR_PLUGIN, "no library for it");
}

static tr_status compile_for(const char *backend, const char *type, bool can_load) {
    const char *text = text_of(
        "plugin_path: ${env.HOME}/lib\n"
        "data: {x: {type: array, subtype: double, size: 1, global: {size: 200, start: 0}}}\n"
        "streams: {s: {file: a, backend: %s, write: {x: {as: y, type: %s}}}}",
        backend, type);
    return compile_source((tr_source){.path = "s",
                                      .text = text,
                                      .text_bytes = strlen(text),
                                      .find_plugin = can_load ? find_tape : NULL});
}

TEST(an_outside_backend_is_found_and_consulted) {
    assert_int_equal(compile_for("tape", "float", true), TR_OK);
    assert_int_equal(compile_for("tape", "int64", true), TR_ERR_STRATEGY);
    assert_contains(fixture.log, "y is 1600 bytes of int64");
    assert_int_equal(compile_for("disk", "float", true), TR_ERR_PLUGIN);
    assert_contains(fixture.log, "no library for it");
    assert_int_equal(compile_for("disk", "float", false), TR_OK);
    assert_contains(fixture.log, "warning unchecked-plugin");
    assert_int_equal(compile_for("../tape", "float", true), TR_ERR_STRATEGY);
}

static void assert_documented(const tr_option *option) {
    for (const tr_option *field = option->fields; field && field->key; field++) {
        if (!field->help) fail_msg("%s has no help", field->key);
        assert_documented(field);
    }
    if (option->type == TR_OPT_LIST || option->type == TR_OPT_MAP) assert_non_null(option->item);
    if (option->item) assert_documented(option->item);
}

TEST(every_key_has_help) {
    assert_documented(&tr_strategy_option);
    for (const tr_plugin_info *const *info = tr_catalogue; *info; info++) {
        assert_non_null((*info)->help);
        if ((*info)->options) assert_documented((*info)->options);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_keys_have_their_defaults),
        cmocka_unit_test(values_are_read_as_people_write_them),
        cmocka_unit_test(the_extension_selects_the_backend),
        cmocka_unit_test(a_name_may_have_several_transfers),
        cmocka_unit_test(the_append_key_is_always_stored),
        cmocka_unit_test(a_rank_may_name_its_own_file),
        cmocka_unit_test(checkpoints_have_levels_and_defaults),
        cmocka_unit_test(an_outside_backend_is_found_and_consulted),
        cmocka_unit_test(every_key_has_help),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
