// BP files that are open for writing and for reading.
#ifndef TR_ADIOS2_FILE_HPP
#define TR_ADIOS2_FILE_HPP

#include "adios2/index.hpp"
#include "adios2_common/steps.hpp"

#include <map>
#include <memory>
#include <optional>

namespace tailrace::bp {

void set_user_parameters(adios2::IO &io, const tr_setting *options);

class Writer : public StepWriter {
  public:
    explicit Writer(const tr_open &how);
    void tune(const tr_open &how);
    void define(const tr_schema &next);
    void begin_step();
    void commit();
    void close() override;

  private:
    struct Layout {
        tr_kind kind;
        adios2::Dims shape;
        bool fixed;
    };
    void learn_earlier_records();
    void open_engine();
    void destroy_engine();
    template <typename Action> void together(Action action);
    void check_variable(const tr_variable &variable);

    const char *record_dimension;
    bool updating, durable, bp4, in_step = false;
    Interposer interposer;
    std::optional<Index> index; // On rank 0, when appending.
    int64_t records;
    std::map<std::string, Layout> earlier;
};

class Reader : public File {
  public:
    explicit Reader(const tr_open &how);
    void inquire(const char *name, size_t number, tr_stored &stored);
    void record_shape(size_t number, int64_t record, int64_t *shape);
    void read(const tr_blocks *blocks, size_t count);
    void read_attribute(const char *object, const char *name, tr_attribute &attribute);
    int64_t count_records() const { return steps; }
    bool is_appended() const { return appended; }
    std::vector<std::string> variable_names();
    void close() override;

  private:
    struct Variable {
        std::string name;
        const tr_type *type = nullptr;
        bool native_string = false, appended = false;
        int rank = 0;
        std::vector<size_t> steps; // Those that have it.
        std::vector<char> fill;
    };
    void refine_type(Variable &variable, adios2::Dims &shape);
    void name_dimensions(const Variable &variable, tr_stored &stored);
    std::string get_string(const Variable &variable, size_t nth);
    void get_box(const Variable &variable, size_t step, adios2::Box<adios2::Dims> box, char *data);
    void get_blocks(const tr_blocks &blocks);
    template <typename T> T *keep(std::vector<T> values);
    const tr_type *string_type(size_t bytes);

    int64_t steps = 0;
    bool appended = false;
    std::vector<Variable> variables;
    std::vector<std::shared_ptr<void>> kept; // Until the file is closed.
};

} // namespace tailrace::bp
#endif
