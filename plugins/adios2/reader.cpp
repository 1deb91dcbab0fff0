// A file with records has its steps as the first dimension of every variable.
#include "adios2/file.hpp"
#include "support/files.h"

#include <algorithm>
#include <cstring>
#include <unistd.h>

namespace tailrace::bp {
namespace {

// TR_OPAQUE for a type that Tailrace lacks.
tr_kind kind_of(const std::string &type) {
    if (type == adios2::GetType<std::string>()) return TR_STRING;
    tr_kind found = TR_OPAQUE;
    for (int kind = TR_CHAR; kind <= TR_COMPLEX128; kind++)
        with_type(tr_kind(kind), [&](auto zero) {
            if (type == adios2::GetType<decltype(zero)>()) found = tr_kind(kind);
        });
    return found;
}

} // namespace

Reader::Reader(const tr_open &how) : File(how) {
    set_user_parameters(io, how.options);
    tr_error error{};
    tr_status rc = TR_OK;
    if (rank == 0 && access((path + "/md.idx").c_str(), F_OK) != 0)
        rc = tr_fail(&error, TR_ERR_CORRUPT,
                     "this is not BP4 or BP5 output, as it has no md.idx; check the path");
    check(tr_agree(comm, rc, &error), error);
    // The default transport waits for a short file to grow, in 2.12 for ever. This one fails.
    io.AddTransport("File", {{"Library", "stdio"}});
    engine = io.Open(path, adios2::Mode::ReadRandomAccess);
    steps = int64_t(engine.Steps());
    appended = steps > 1 || !io.AttributeType(record_dimension_key).empty();
}

// The destructor closes the files. Close() would leave a profile in /tmp, and after a failed read
// it would throw on one rank while the others wait for that profile.
void Reader::close() {}

std::vector<std::string> Reader::variable_names() {
    std::vector<std::string> names;
    for (const auto &entry : io.AvailableVariables(true)) names.push_back(entry.first);
    return names;
}

template <typename T> T *Reader::keep(std::vector<T> values) {
    auto held = std::make_shared<std::vector<T>>(std::move(values));
    kept.push_back(held);
    return held->data();
}

const tr_type *Reader::string_type(size_t bytes) {
    return keep<tr_type>({{TR_STRING, 0, int64_t(bytes), 1, nullptr, nullptr, nullptr}});
}

std::string Reader::get_string(const Variable &variable, size_t nth) {
    auto source = io.InquireVariable<std::string>(variable.name);
    source.SetStepSelection({nth, 1});
    std::string text;
    engine.Get(source, text, adios2::Mode::Sync);
    return text;
}

// Gives the variable the type that BP lacks, where the writer noted one.
void Reader::refine_type(Variable &variable, adios2::Dims &shape) {
    if (variable.native_string) {
        size_t longest = 0;
        for (size_t nth = 0; nth < variable.steps.size(); nth++)
            longest = std::max(longest, get_string(variable, nth).size());
        variable.type = string_type(longest + 1);
        return;
    }
    auto marker = io.InquireAttribute<std::string>(type_key, variable.name);
    std::string noted = marker ? marker.Data().at(0) : "";
    for (tr_kind kind : {TR_BOOL, TR_BYTE})
        if (variable.type->kind == TR_UINT8 && noted == tr_kind_name(kind))
            variable.type = tr_scalar_type(kind);
    if (variable.type->kind != TR_CHAR || noted != tr_kind_name(TR_STRING) || shape.empty()) return;
    variable.type = string_type(shape.back());
    shape.pop_back();
}

// Another program's `dimensions` counts only if it has a name for each dimension.
void Reader::name_dimensions(const Variable &variable, tr_stored &stored) {
    auto texts_of = [&](const std::string &key) {
        bool is_text = io.AttributeType(key) == adios2::GetType<std::string>();
        return is_text ? io.InquireAttribute<std::string>(key).Data() : std::vector<std::string>{};
    };
    std::vector<std::string> names = texts_of(variable.name + "/dimensions");
    if (names.size() == size_t(variable.rank)) {
        const std::string *held = keep(std::move(names));
        for (int d = 0; d < variable.rank; d++)
            stored.dimensions[d + variable.appended] = held[d].c_str();
    }
    names = texts_of(record_dimension_key);
    if (variable.appended && !names.empty()) stored.dimensions[0] = keep(std::move(names))->c_str();
}

void Reader::inquire(const char *name, size_t number, tr_stored &stored) {
    Variable variable;
    variable.name = io.VariableType(name).empty() ? stored_name(name) : name;
    std::string type = io.VariableType(variable.name);
    if (type.empty())
        fail(TR_ERR_NOT_FOUND, "the file has no variable '%s'; see `bpls`, and name it with `as`",
             name);
    tr_kind kind = kind_of(type);
    if (kind == TR_OPAQUE)
        fail(TR_ERR_VALUE, "'%s' is a %s, which Tailrace lacks; convert it", name, type.c_str());
    variable.appended = appended && io.AttributeType(variable.name + "/" + once_key).empty();
    adios2::Dims shape;
    bool varies = false;
    auto look = [&](auto zero) {
        auto source = io.InquireVariable<decltype(zero)>(variable.name);
        variable.steps = engine.GetAbsoluteSteps(source);
        source.SetStepSelection({0, 1});
        shape = source.Shape();
        bool global = source.ShapeID() == adios2::ShapeID::GlobalValue ||
                      (source.ShapeID() != adios2::ShapeID::LocalArray && kind != TR_STRING);
        if (!global)
            fail(TR_ERR_VALUE, "'%s' has no global shape; read it with ADIOS2 itself", name);
        for (size_t nth = 1; !shape.empty() && !varies && nth < variable.steps.size(); nth++) {
            source.SetStepSelection({nth, 1});
            varies = source.Shape() != shape;
        }
    };
    variable.native_string = kind == TR_STRING;
    variable.native_string ? look(std::string{}) : with_type(kind, look);
    variable.type = tr_scalar_type(kind);
    refine_type(variable, shape);
    if (shape.size() > TR_MAX_DIMS)
        fail(TR_ERR_VALUE, "'%s' has more than %d dimensions; reshape it", name, TR_MAX_DIMS);
    variable.rank = int(shape.size());
    variable.fill.resize(size_t(variable.type->bytes));
    if (variable.type->kind != TR_STRING &&
        io.AttributeType(variable.name + "/_FillValue") == type) {
        tr_attribute fill{};
        read_attribute(variable.name.c_str(), "_FillValue", fill);
        if (fill.rank == 0) std::memcpy(variable.fill.data(), fill.data, variable.fill.size());
    }
    stored = {variable.type, variable.rank + variable.appended, {steps}, {}, variable.appended, {},
              false};
    std::copy(shape.begin(), shape.end(), stored.shape + variable.appended);
    stored.varies = varies;
    name_dimensions(variable, stored);
    variables.resize(std::max(variables.size(), number + 1));
    variables[number] = std::move(variable);
}

void Reader::record_shape(size_t number, int64_t record, int64_t *shape) {
    const Variable &variable = variables[number];
    auto place = std::find(variable.steps.begin(), variable.steps.end(), size_t(record));
    if (place == variable.steps.end())
        fail(TR_ERR_NOT_FOUND, "step %lld has no '%s'; see `bpls -t`, and check `record`",
             static_cast<long long>(record), variable.name.c_str());
    with_type(variable.type->kind, [&](auto zero) {
        auto source = io.InquireVariable<decltype(zero)>(variable.name);
        source.SetStepSelection({size_t(place - variable.steps.begin()), 1});
        adios2::Dims found = source.Shape();
        if (variable.type->kind == TR_STRING && int64_t(found.back()) != variable.type->bytes)
            fail(TR_ERR_VALUE,
                 "the strings of '%s' change their length; read it with ADIOS2 itself",
                 variable.name.c_str());
        std::copy_n(found.begin(), variable.rank, shape);
    });
}

void Reader::get_box(const Variable &variable, size_t step, adios2::Box<adios2::Dims> box,
                     char *data) {
    auto place = std::lower_bound(variable.steps.begin(), variable.steps.end(), step);
    if (place == variable.steps.end() || *place != step) return;
    size_t nth = size_t(place - variable.steps.begin());
    if (variable.native_string) {
        get_string(variable, nth).copy(data, size_t(variable.type->bytes));
        return;
    }
    if (variable.type->kind == TR_STRING) {
        box.first.push_back(0);
        box.second.push_back(size_t(variable.type->bytes));
    }
    with_type(variable.type->kind, [&](auto zero) {
        auto source = io.InquireVariable<decltype(zero)>(variable.name);
        source.SetStepSelection({nth, 1});
        if (!box.first.empty()) source.SetSelection(box);
        engine.Get(source, reinterpret_cast<decltype(zero) *>(data), adios2::Mode::Deferred);
    });
}

void Reader::get_blocks(const tr_blocks &blocks) {
    const Variable &variable = variables[blocks.variable];
    bool stepped = variable.appended;
    size_t given = size_t(variable.rank + stepped - (blocks.record >= 0));
    char *data = static_cast<char *>(blocks.data);
    for (size_t i = 0; i < blocks.count; i++) {
        adios2::Dims start(blocks.starts + i * given, blocks.starts + (i + 1) * given);
        adios2::Dims size(blocks.sizes + i * given, blocks.sizes + (i + 1) * given);
        size_t elements = size_t(tr_element_count(int(given), blocks.sizes + i * given));
        if (elements == 0) continue;
        if (blocks.record >= 0) {
            start.insert(start.begin(), size_t(blocks.record));
            size.insert(size.begin(), 1);
        }
        // ADIOS2 leaves alone what no block covers.
        tr_repeat_element(data, variable.fill.data(), variable.fill.size(), elements);
        size_t first = stepped    ? start[0]
                       : appended ? variable.steps.back()
                                  : 0,
               count = stepped ? size[0] : 1;
        adios2::Box<adios2::Dims> box{{start.begin() + stepped, start.end()},
                                      {size.begin() + stepped, size.end()}};
        for (size_t step = first; step < first + count; step++) {
            get_box(variable, step, box, data);
            data += elements / count * variable.fill.size();
        }
    }
}

void Reader::read(const tr_blocks *blocks, size_t count) {
    for (size_t i = 0; i < count; i++) get_blocks(blocks[i]);
    try {
        engine.PerformGets();
    } catch (const std::ios_base::failure &failure) {
        std::string reason = plain(failure.what());
        if (reason.find("not equal to intended size") == std::string::npos &&
            reason.find("couldn't open file") == std::string::npos)
            throw;
        fail(TR_ERR_CORRUPT, "a data file is missing, unreadable or cut short (%s); restore it",
             reason.c_str());
    }
}

void Reader::read_attribute(const char *object, const char *name, tr_attribute &attribute) {
    std::string key = std::string(object) + "/" + name;
    if (io.AttributeType(key).empty())
        key = stored_name(object).empty() ? name : stored_name(key.c_str());
    tr_kind kind = kind_of(io.AttributeType(key));
    if (kind == TR_OPAQUE)
        fail(TR_ERR_NOT_FOUND, "'%s' has no attribute '%s'; see `bpls -a`", object, name);
    auto values_of = [&](auto zero) {
        auto source = io.InquireAttribute<decltype(zero)>(key);
        auto values = source.Data();
        attribute = {name, tr_scalar_type(kind), !source.IsValue(),
                     keep<int64_t>({int64_t(values.size())}), nullptr};
        return values;
    };
    if (kind != TR_STRING)
        return with_type(kind, [&](auto zero) {
            const void *data = keep(values_of(zero));
            attribute.data = data;
        });
    std::vector<std::string> texts = values_of(std::string{});
    size_t bytes = 1;
    for (const std::string &text : texts) bytes = std::max(bytes, text.size() + 1);
    char *data = keep(std::vector<char>(texts.size() * bytes));
    for (size_t i = 0; i < texts.size(); i++) texts[i].copy(data + i * bytes, bytes);
    attribute.type = string_type(bytes);
    attribute.data = data;
}

} // namespace tailrace::bp
