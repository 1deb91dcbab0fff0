// A write is one step, and each box one block of it.
#ifndef TR_ADIOS2_COMMON_STEPS_HPP
#define TR_ADIOS2_COMMON_STEPS_HPP

#include "adios2_common/file.hpp"

namespace tailrace::bp {

// BP's strings are single values, so an array of strings is one of chars with one more dimension.
inline bool is_native_string(const tr_variable &variable) {
    return variable.type->kind == TR_STRING && variable.rank == 0;
}

class StepWriter : public File {
  public:
    using File::File;
    void write(const tr_blocks &blocks);

  protected:
    void take_schema(const tr_schema &next);
    // One that ADIOS2 knows already takes the new shape.
    void define_variable(const tr_variable &variable);
    // Those of the schema and of its variables.
    void define_attributes();
    void write_empty_arrays();

  private:
    void define_attribute(const std::string &name, const tr_attribute &attribute);
    void define_attributes_of(const tr_variable &variable);

    const tr_schema *schema = nullptr;
    std::vector<bool> written;
};

} // namespace tailrace::bp
#endif
