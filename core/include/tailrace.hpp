/** @file
 *  Tailrace for C++17: typed sharing, exceptions, and objects that end what they began.
 *
 *      tailrace::session io("strategy.yaml", MPI_COMM_WORLD);
 *      io.expose("n", n);
 *      io.event("step_done", tailrace::out("step", step), tailrace::out("field", field));
 *
 *  Calls are collective when those of <tailrace.h> are. One thread at a time may use a session. */
#ifndef TAILRACE_HPP
#define TAILRACE_HPP

#include <tailrace/buffer.hpp>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace tailrace {

/** Any failure. The session stays usable. */
class error : public std::runtime_error {
  public:
    error(tr_status status, const char *message) : std::runtime_error(message), status_(status) {}
    tr_status status() const noexcept { return status_; }

  private:
    tr_status status_;
};

/** A name or a path as an argument: a C string, a std::string or a std::filesystem::path. */
class zstring {
  public:
    zstring(const char *text) noexcept : text_(text) {}
    template <class String, class = detail::c_string<const String>>
    zstring(const String &text) noexcept : text_(text.c_str()) {}
    const char *c_str() const noexcept { return text_; }

  private:
    const char *text_;
};

/** An argument of session::event() or session::share(). Make it in the call itself, with out(),
 *  in() or inout(): it only refers to its name and its object. */
template <tr_mode Mode, class T> struct named {
    zstring name;
    T &&object;
};

/** Tailrace may read @p object. */
template <class T> named<TR_OUT, T> out(zstring name, T &&object) {
    return {name, std::forward<T>(object)};
}
/** Tailrace may fill @p object, which must have its size already. */
template <class T> named<TR_IN, T> in(zstring name, T &&object) {
    return {name, std::forward<T>(object)};
}
/** Tailrace may do both. */
template <class T> named<TR_INOUT, T> inout(zstring name, T &&object) {
    return {name, std::forward<T>(object)};
}

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail(tr_status status,
                                                        const char *message = nullptr) {
    throw error(status, message ? message : tr_last_error());
}

inline void check(tr_status status) {
    if (status != TR_OK) fail(status);
}

/* Shared with a session's loans and transactions, which may outlive it. */
struct state {
    tr_io *io = nullptr;
    bool in_transaction = false;
    MPI_Comm comm = MPI_COMM_NULL;
    int ranks = 1;
    int keyval = MPI_KEYVAL_INVALID;

    tr_status finalize() noexcept { return io ? tr_finalize(std::exchange(io, nullptr)) : TR_OK; }
};

/* The event then fails on every rank and stores nothing, and no rank waits for this one. */
inline void abandon_transaction(tr_io *io, const char *reason) noexcept {
    tr_buffer layout{};
    layout.size = sizeof layout;
    layout.refusal = reason;
    tr_expose_as(io, "the rest of the transaction", nullptr, TR_OUT, &layout);
    tr_end(io);
}

} // namespace detail

/** A buffer that is shared until reclaim(), or until this object is destroyed. */
class [[nodiscard]] loan {
  public:
    loan(loan &&) noexcept = default;
    loan &operator=(loan &&other) noexcept {
        std::swap(state_, other.state_);
        std::swap(name_, other.name_);
        if (this != &other) other.end();
        return *this;
    }
    ~loan() { end(); }

    /** End the share now. Unlike the destructor, this throws if it fails. */
    void reclaim() { detail::check(end()); }

  private:
    friend class session;
    explicit loan(const char *name) : name_(name ? name : "") {}

    tr_status end() noexcept {
        const auto state = std::exchange(state_, nullptr);
        return state && state->io ? tr_reclaim(state->io, name_.c_str()) : TR_OK;
    }

    std::shared_ptr<detail::state> state_;
    std::string name_;
};

/** While it is open, a session's expose(), import() and exchange() last until end(). The objects
 *  that they share must outlive this one, so declare them first. */
class [[nodiscard]] transaction {
  public:
    transaction(const transaction &) = delete;
    transaction &operator=(const transaction &) = delete;

    /** Without end(), as after an exception, the event fails on every rank and stores nothing. */
    ~transaction() {
        if (tr_io *io = close())
            detail::abandon_transaction(io, std::uncaught_exceptions() > exceptions_
                                                ? "an exception has left it"
                                                : "it was never ended; call its end()");
    }

    /** Raise the event, then end the shares. A second call does nothing. */
    void end() {
        if (tr_io *io = close()) detail::check(tr_end(io));
    }

  private:
    friend class session;
    explicit transaction(std::shared_ptr<detail::state> state) noexcept : state_(std::move(state)) {
        state_->in_transaction = true;
    }

    tr_io *close() noexcept {
        const auto state = std::exchange(state_, nullptr);
        if (state) state->in_transaction = false;
        return state ? state->io : nullptr;
    }

    std::shared_ptr<detail::state> state_;
    int exceptions_ = std::uncaught_exceptions();
};

/** A loaded strategy. It is finalized by finalize(), its destructor or MPI_Finalize(), whichever
 *  comes first. */
class session {
  public:
    /** For a serial program, which need not call MPI_Init. */
    explicit session(zstring strategy_path) : session(strategy_path.c_str(), nullptr, nullptr) {}
    /** Collective over @p world. With `servers:`, server ranks never return; see comm(). */
    session(zstring strategy_path, MPI_Comm world)
        : session(strategy_path.c_str(), nullptr, &world) {}

    /** The same two, from the strategy's YAML itself. */
    static session from_text(zstring yaml) { return {nullptr, yaml.c_str(), nullptr}; }
    static session from_text(zstring yaml, MPI_Comm world) {
        return {nullptr, yaml.c_str(), &world};
    }

    session(session &&other) noexcept : state_(std::move(other.state_)) {}
    session &operator=(session &&other) noexcept {
        if (this == &other) return *this;
        close();
        state_ = std::move(other.state_);
        return *this;
    }

    /** Finalizes, and can only log a failure. While an exception unwinds on one of several ranks it
     *  does nothing, since the others might never join it. */
    ~session() { close(); }

    /** Finish all output and write the report. Collective. A second call does nothing. */
    void finalize() {
        if (state_) detail::check(state_->finalize());
    }

    /** The communicator to compute on: the one that was given, without any server ranks. */
    MPI_Comm comm() const noexcept { return state_ ? state_->comm : MPI_COMM_NULL; }

    /** For the calls of <tailrace.h>. The session still owns it. */
    tr_io *handle() const {
        if (!state_ || !state_->io)
            detail::fail(TR_ERR_STATE, "the session is finalized or moved from; start another");
        return state_->io;
    }

    /** Share for output, then reclaim: at once, or at the end of an open transaction. */
    template <class T> void expose(zstring name, T &&object) {
        lend_briefly(out(name, std::forward<T>(object)));
    }
    /** The same for input. */
    template <class T> void import(zstring name, T &&object) {
        lend_briefly(in(name, std::forward<T>(object)));
    }
    /** The same for both. */
    template <class T> void exchange(zstring name, T &&object) {
        lend_briefly(inout(name, std::forward<T>(object)));
    }

    /** Raise an event. Any name is allowed. */
    void event(zstring name) { detail::check(tr_event(handle(), name.c_str())); }

    /** Share the objects from left to right, raise the event, and reclaim them. If a share fails on
     *  one rank, every rank of the event's streams throws the same error. */
    template <tr_mode... Mode, class... T> void event(zstring name, named<Mode, T> &&...objects) {
        tr_io *io = handle();
        detail::check(tr_begin(io, name.c_str()));
        (lend(tr_expose_as, io, objects, false), ...); /* tr_end() returns their first failure. */
        detail::check(tr_end(io));
    }

    /** The same in steps, for a list of objects that is known only at run time. */
    transaction begin(zstring event) {
        detail::check(tr_begin(handle(), event.c_str()));
        return transaction(state_);
    }

    /** Share for as long as the result lives: `auto lent = io.share(tailrace::out("u", u))`. */
    template <tr_mode Mode, class T> loan share(named<Mode, T> &&object) {
        loan lent(object.name.c_str());
        detail::check(lend(tr_share_as, handle(), object, true));
        lent.state_ = state_;
        return lent;
    }

    /** The extents, with ghost cells, of what is shared under @p name, or else of the buffer that
     *  the strategy expects now. */
    std::vector<std::int64_t> shape(zstring name) const {
        tr_buffer layout{};
        layout.size = sizeof layout;
        detail::check(tr_describe(handle(), name.c_str(), &layout));
        return {layout.shape, layout.shape + layout.rank};
    }

    /** Wait until all background output is complete. Collective. */
    void flush() { detail::check(tr_flush(handle())); }

  private:
    session(const char *path, const char *yaml, MPI_Comm *world)
        : state_(std::make_shared<detail::state>()) {
        tr_options options{};
        options.size = sizeof options;
        options.strategy_path = path;
        options.strategy_text = yaml;
        options.world = world;
        detail::check(tr_init_with(&state_->io, &options));
        if (!world) return;
        state_->comm = *world;
        MPI_Comm_size(*world, &state_->ranks);
        /* A session in main() outlives MPI_Finalize(), whose first step is to delete the attributes
         * of MPI_COMM_SELF while MPI still works. */
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, detach, &state_->keyval, nullptr);
        MPI_Comm_set_attr(MPI_COMM_SELF, state_->keyval, state_.get());
    }

    static int detach(MPI_Comm, int, void *attribute, void *) {
        auto *state = static_cast<detail::state *>(attribute);
        state->finalize();
        MPI_Comm_free_keyval(&state->keyval);
        return MPI_SUCCESS;
    }

    void close() noexcept {
        if (!state_) return;
        if (std::uncaught_exceptions() > exceptions_ && state_->ranks > 1) state_->io = nullptr;
        state_->finalize();
        if (state_->keyval != MPI_KEYVAL_INVALID)
            MPI_Comm_delete_attr(MPI_COMM_SELF, state_->keyval);
    }

    /* `lasts` says that the share goes on after the caller's statement. */
    template <class Call, tr_mode Mode, class T>
    [[gnu::always_inline]] static tr_status lend(Call call, tr_io *io, const named<Mode, T> &lent,
                                                 bool lasts) noexcept {
        tr_buffer layout{};
        void *data = detail::describe<Mode>(lent.object, lasts && !std::is_reference_v<T>, layout);
        return call(io, lent.name.c_str(), data, Mode, &layout);
    }

    template <tr_mode Mode, class T> void lend_briefly(const named<Mode, T> &lent) {
        tr_io *io = handle();
        detail::check(lend(tr_expose_as, io, lent, state_->in_transaction));
    }

    std::shared_ptr<detail::state> state_;
    int exceptions_ = std::uncaught_exceptions();
};

} // namespace tailrace

#endif
