// The protocol is in ADIOS2's cp_writer.c. A reader registers, and waits until the writer ends a
// step. The writer then responds, and waits until the reader activates. From then on the reader
// releases each step that it has finished.
#include "sst/readers.hpp"

#include "adios2_common/file.hpp"
#include "adios2_common/imports.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <thread>
#include <utility>

namespace tailrace::sst {
namespace {

// EVPath's header is not installed with ADIOS2. All its types here are pointers.
using Handler = void(void *manager, void *connection, void *message, void *data, void *attributes);

// How FFS, which encodes the messages, is told of their structures.
struct Field {
    const char *name, *type;
    int bytes, offset;
};
struct Structure {
    const char *name;
    const Field *fields;
};

// How SST's messages to the writer begin. The step is as wide as a long in some releases.
struct Activation {
    void *reader;
};
struct Release {
    void *reader;
    uint32_t step;
};
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "The step's low half must come first.");

// The functions that the hooks stand in front of.
struct Originals {
    Handler *on_register, *on_activate, *on_release;
    void *(*register_format)(void *manager, const Structure *structures);
    void *(*get_connection)(void *manager, void *address);
    void (*register_handler)(void *format, Handler *handler, void *data);
    void (*register_close_handler)(void *connection, void *handler, void *data);
    int (*write)(void *connection, void *format, void *message);
    void (*add_reference)(void *connection);
    void (*dereference)(void *connection);
} original;

struct Registry {
    std::mutex mutex;
    std::vector<Readers *> streams;
    std::multiset<void *> held_connections;
    std::atomic<bool> has_handlers{false}; // Not if the application had started SST before.
    std::atomic<int> preload_offset{0}, preload_bytes{0}; // In a registration.
    std::atomic<void *> request_format{nullptr};
    std::atomic<Handler *> on_request{nullptr};
};

// EVPath's thread calls the handlers, and may outlive main(), so this is never destroyed.
Registry &registry() {
    static auto *const only = new Registry;
    return *only;
}

using Lock = std::unique_lock<std::mutex>;

// The stream whose call this thread is in, and the reader that it is about to respond to.
struct Admission {
    Readers *stream;
    void *connection, *reader;
};
thread_local Admission admission;
thread_local bool answers_request;

} // namespace

struct Hooks {
    static void on_register(void *manager, void *connection, void *message, void *data,
                            void *attributes) {
        // A reader of one rank asks to be sent all data at once. The simulation would wait for
        // that to arrive, and for ever to connect to a reader that has stopped. Zero is "off".
        memset(static_cast<char *>(message) + registry().preload_offset, 0,
               size_t(registry().preload_bytes));
        // SST keeps the connection until the next step without a reference, so it would use freed
        // memory if the reader gave up meanwhile.
        original.add_reference(connection);
        {
            Lock lock(registry().mutex);
            registry().held_connections.insert(connection);
        }
        original.on_register(manager, connection, message, data, attributes);
    }

    static void drop_reference(void *connection) {
        Lock lock(registry().mutex);
        auto held = registry().held_connections.find(connection);
        if (held == registry().held_connections.end()) return;
        registry().held_connections.erase(held);
        lock.unlock();
        original.dereference(connection);
    }

    static Readers *stream_of(void *reader) {
        for (Readers *stream : registry().streams)
            if (stream->readers.count(reader)) return stream;
        return nullptr;
    }

    static void on_activate(void *manager, void *connection, void *message, void *data,
                            void *attributes) {
        void *reader = static_cast<Activation *>(message)->reader;
        original.on_activate(manager, connection, message, data, attributes);
        Lock lock(registry().mutex);
        if (Readers *stream = stream_of(reader)) {
            stream->readers[reader].active = true;
            stream->changed.notify_all();
        }
    }

    // The step is counted first, since its release may be all that Close() waits for.
    static void on_release(void *manager, void *connection, void *message, void *data,
                           void *attributes) {
        const auto *release = static_cast<Release *>(message);
        {
            Lock lock(registry().mutex);
            if (Readers *stream = stream_of(release->reader)) stream->note_finished(release->step);
        }
        original.on_release(manager, connection, message, data, attributes);
    }

    static void on_request(void *manager, void *connection, void *message, void *data,
                           void *attributes) {
        answers_request = true;
        registry().on_request.load()(manager, connection, message, data, attributes);
        answers_request = false;
    }

    // EVPath tells peers apart by the sum of their process id and their starting time, so two
    // readers that start together can get each other's data. Without a connection from here, SST
    // answers a request for data on the one that it came by.
    static void *get_connection(void *manager, void *address) {
        return answers_request ? nullptr : original.get_connection(manager, address);
    }

    static void *register_format(void *manager, const Structure *structures) {
        bool registers = strcmp(structures->name, "ReaderRegister") == 0;
        for (const Field *field = structures->fields; registers && field->name; field++) {
            if (strcmp(field->name, "SpecPreload") != 0) continue;
            registry().preload_offset = field->offset;
            registry().preload_bytes = field->bytes;
        }
        void *format = original.register_format(manager, structures);
        if (strcmp(structures->name, "EvpathReadRequest") == 0) registry().request_format = format;
        return format;
    }

    static void register_handler(void *format, Handler *handler, void *data) {
        Registry &sst = registry();
        if (handler == original.on_release) sst.has_handlers = true;
        if (handler == original.on_register) handler = on_register;
        if (handler == original.on_activate) handler = on_activate;
        if (handler == original.on_release) handler = on_release;
        if (format == sst.request_format.exchange(nullptr)) {
            sst.on_request = handler;
            handler = on_request;
        }
        original.register_handler(format, handler, data);
    }

    static void register_close_handler(void *connection, void *handler, void *reader) {
        if (admission.stream) admission = {admission.stream, connection, reader};
        original.register_close_handler(connection, handler, reader);
    }

    // SST can only be rid of a reader that is active. So one that does not answer is disconnected,
    // and then activated on its behalf. The next message to it fails, which removes it.
    static void await_activation(Readers &stream, void *reader, Socket socket) {
        auto start = std::chrono::steady_clock::now();
        auto is_late = [&] {
            return stream.timeout && std::chrono::steady_clock::now() - start > *stream.timeout;
        };
        Lock lock(registry().mutex);
        Readers::Reader &joining = stream.readers[reader];
        joining.socket = socket;
        if (!registry().has_handlers) return;
        while (!joining.active && socket.is_connected() && !is_late())
            stream.changed.wait_for(lock, std::chrono::milliseconds(20));
        if (joining.active) return;
        lock.unlock();
        socket.disconnect();
        Activation activation{reader};
        original.on_activate(nullptr, nullptr, &activation, nullptr, nullptr);
    }

    static int write(void *connection, void *format, void *message) {
        if (!admission.reader || connection != admission.connection)
            return original.write(connection, format, message);
        void *reader = std::exchange(admission.reader, nullptr);
        {
            Lock lock(registry().mutex);
            admission.stream->readers[reader] = {};
        }
        Socket::last_written();
        int result = original.write(connection, format, message);
        await_activation(*admission.stream, reader, Socket::last_written());
        drop_reference(connection);
        return result;
    }

    template <typename Function> static bool find(const char *name, Function *&to) {
        to = reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
        return to;
    }

    template <typename Function> static bool redirect(const char *symbol, Function *to) {
        return tr_redirect_import("adios2_core", symbol, reinterpret_cast<void *>(to)) > 0;
    }

    static bool install() {
        return find("CP_ReaderRegisterHandler", original.on_register) &&
               find("CP_ReaderActivateHandler", original.on_activate) &&
               find("CP_ReleaseTimestepHandler", original.on_release) &&
               find("CMregister_format", original.register_format) &&
               find("CMget_conn", original.get_connection) &&
               find("CMregister_handler", original.register_handler) &&
               find("CMconn_register_close_handler", original.register_close_handler) &&
               find("CMwrite", original.write) &&
               find("CMConnection_add_reference", original.add_reference) &&
               find("CMConnection_dereference", original.dereference) &&
               redirect("CMregister_format", register_format) &&
               redirect("CMget_conn", get_connection) &&
               redirect("CMregister_handler", register_handler) &&
               redirect("CMconn_register_close_handler", register_close_handler) &&
               redirect("CMwrite", write);
    }
};

Readers::Readers(Timeout timeout, size_t queue_steps) : timeout(timeout), queue_steps(queue_steps) {
    static const bool installed = Hooks::install();
    if (!installed)
        bp::fail(TR_ERR_PLUGIN, "%s",
                 "this ADIOS2 cannot be kept from waiting for ever for a reader, since SST's calls "
                 "cannot be redirected; use an ADIOS2 with shared libraries");
    Lock lock(registry().mutex);
    registry().streams.push_back(this);
}

Readers::~Readers() {
    Lock lock(registry().mutex);
    std::vector<Readers *> &streams = registry().streams;
    streams.erase(std::find(streams.begin(), streams.end(), this));
}

// A step stays in the queue until every reader has released it, so an older one cannot come again.
void Readers::note_finished(uint32_t step) {
    finished += recent_steps.insert(step).second;
    if (recent_steps.size() > queue_steps + 1) recent_steps.erase(recent_steps.begin());
    changed.notify_all();
}

void Readers::admit_during(const std::function<void()> &call) {
    struct Scope {
        ~Scope() { admission = {}; }
    } scope;
    admission = {this, nullptr, nullptr};
    call();
}

void Readers::dismiss_during(const std::function<void()> &call) {
    if (!timeout || readers.empty()) return call();
    bool closed = false;
    std::thread watchdog([&] {
        Lock lock(registry().mutex);
        while (!closed)
            if (changed.wait_for(lock, *timeout) == std::cv_status::timeout)
                for (const auto &[id, reader] : readers) reader.socket.disconnect();
    });
    std::exception_ptr failure;
    try {
        call();
    } catch (...) {
        failure = std::current_exception();
    }
    {
        Lock lock(registry().mutex);
        closed = true;
    }
    changed.notify_all();
    watchdog.join();
    if (failure) std::rethrow_exception(failure);
}

std::optional<int64_t> Readers::finished_steps() const {
    Lock lock(registry().mutex);
    return registry().has_handlers ? std::optional(finished) : std::nullopt;
}

} // namespace tailrace::sst
