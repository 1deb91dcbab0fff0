#include "adios2_common/steps.hpp"

#include "support/files.h"

#include <cstring>

namespace tailrace::bp {
namespace {

adios2::Dims dims_of(const tr_variable &variable, const int64_t *numbers, int64_t for_text) {
    adios2::Dims dims(numbers, numbers + variable.rank);
    if (variable.type->kind == TR_STRING && variable.rank > 0) dims.push_back(size_t(for_text));
    return dims;
}

std::string text_at(const void *data, const tr_type &type, size_t index) {
    const char *text = static_cast<const char *>(data) + index * size_t(type.bytes);
    return {text, strnlen(text, size_t(type.bytes))};
}

} // namespace

void StepWriter::take_schema(const tr_schema &next) {
    schema = &next;
    written.assign(next.variable_count, false);
}

void StepWriter::define_variable(const tr_variable &variable) {
    std::string name = stored_name(variable.name);
    adios2::Dims shape = dims_of(variable, variable.shape, variable.type->bytes);
    bool is_new = io.VariableType(name).empty();
    if (is_native_string(variable)) {
        if (is_new) io.DefineVariable<std::string>(name);
        return;
    }
    with_type(variable.type->kind, [&](auto zero) {
        using Element = decltype(zero);
        if (is_new)
            io.DefineVariable<Element>(name, shape, adios2::Dims(shape.size()), shape);
        else if (!shape.empty())
            io.InquireVariable<Element>(name).SetShape(shape);
    });
}

void StepWriter::define_attribute(const std::string &name, const tr_attribute &attribute) {
    size_t count = size_t(tr_element_count(attribute.rank, attribute.shape));
    if (attribute.rank > 1 || count == 0 || attribute.type->kind > TR_STRING)
        fail(TR_ERR_VALUE,
             "the attribute '%s' is neither one number or text nor a flat list of some, which is "
             "what ADIOS2 has; write it as a variable, or use hdf5",
             name.c_str());
    auto define = [&](const auto *values) {
        if (attribute.rank == 0)
            io.DefineAttribute(name, *values, "", "/", true);
        else
            io.DefineAttribute(name, values, count, "", "/", true);
    };
    if (attribute.type->kind != TR_STRING)
        return with_type(attribute.type->kind, [&](auto zero) {
            define(static_cast<const decltype(zero) *>(attribute.data));
        });
    std::vector<std::string> texts(count);
    for (size_t i = 0; i < count; i++) texts[i] = text_at(attribute.data, *attribute.type, i);
    define(texts.data());
}

void StepWriter::define_attributes_of(const tr_variable &variable) {
    std::string name = stored_name(variable.name);
    tr_kind kind = variable.type->kind;
    if (tr_variable_is_fixed(&variable))
        io.DefineAttribute<std::string>(once_key, "true", name, "/", true);
    if (kind == TR_BOOL || kind == TR_BYTE || (kind == TR_STRING && variable.rank > 0))
        io.DefineAttribute<std::string>(type_key, tr_kind_name(kind), name, "/", true);
    if (variable.dimensions && variable.rank > 0) {
        std::vector<std::string> names(variable.dimensions, variable.dimensions + variable.rank);
        io.DefineAttribute("dimensions", names.data(), names.size(), name, "/", true);
    }
    if (variable.fill)
        define_attribute(name + "/_FillValue", {nullptr, variable.type, 0, nullptr, variable.fill});
    for (size_t i = 0; i < variable.attribute_count; i++)
        define_attribute(name + "/" + variable.attributes[i].name, variable.attributes[i]);
}

void StepWriter::define_attributes() {
    if (rank != 0) return;
    for (size_t i = 0; i < schema->variable_count; i++) define_attributes_of(schema->variables[i]);
    for (size_t i = 0; i < schema->attribute_count; i++)
        define_attribute(stored_name(schema->attributes[i].name), schema->attributes[i]);
}

void StepWriter::write(const tr_blocks &blocks) {
    if (blocks.count == 0) return;
    const tr_variable &variable = schema->variables[blocks.variable];
    std::string name = stored_name(variable.name);
    written[blocks.variable] = true;
    if (is_native_string(variable))
        return engine.Put(name, text_at(blocks.data, *variable.type, 0), adios2::Mode::Sync);
    with_type(variable.type->kind, [&](auto zero) {
        using Element = decltype(zero);
        adios2::Variable<Element> target = io.InquireVariable<Element>(name);
        const auto *data = static_cast<const Element *>(blocks.data);
        for (size_t i = 0; i < blocks.count; i++) {
            size_t at = i * size_t(variable.rank);
            if (variable.rank > 0)
                target.SetSelection({dims_of(variable, blocks.starts + at, 0),
                                     dims_of(variable, blocks.sizes + at, variable.type->bytes)});
            engine.Put(target, data, blocks.lasting ? adios2::Mode::Deferred : adios2::Mode::Sync);
            data += target.SelectionSize();
        }
    });
}

// An array without any block would not be in the step at all.
void StepWriter::write_empty_arrays() {
    int64_t zeros[TR_MAX_DIMS] = {}, nothing[2] = {};
    for (size_t i = 0; rank == 0 && i < written.size(); i++) {
        const tr_variable &v = schema->variables[i];
        bool has_blocks =
            written[i] || (tr_variable_is_fixed(&v) && tr_element_count(v.rank, v.shape) > 0);
        if (!has_blocks && v.rank > 0) write({i, -1, 1, zeros, zeros, nothing, false});
    }
}

} // namespace tailrace::bp
