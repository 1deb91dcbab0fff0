/** @file
 *  How C++ objects are described to Tailrace. Include <tailrace.hpp>.
 *
 *  Containers and views are recognised by their members, so that neither Kokkos nor <mdspan> is
 *  needed to compile this file. */
#ifndef TAILRACE_BUFFER_HPP
#define TAILRACE_BUFFER_HPP

#include <tailrace.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tailrace {

/** An array behind a plain pointer, in host or GPU memory: `view(cells, ny, nx)`. The last
 *  dimension is the fastest, and the extents include any ghost cells. */
template <class T, std::size_t Rank> class view {
  public:
    template <class... Extents>
    explicit view(T *data, Extents... extents)
        : data_(data), extents_{static_cast<std::int64_t>(extents)...} {
        static_assert(sizeof...(Extents) == Rank, "give one extent for each dimension");
        std::int64_t stride = 1;
        for (std::size_t d = Rank; d-- > 0; stride *= extents_[d]) strides_[d] = stride;
    }

    /** The same array with these distances between neighbours, counted in elements. */
    template <class... Strides> [[nodiscard]] view with_strides(Strides... strides) const {
        static_assert(sizeof...(Strides) == Rank, "give one stride for each dimension");
        view strided = *this;
        strided.strides_ = {static_cast<std::int64_t>(strides)...};
        return strided;
    }

    static constexpr std::size_t rank() { return Rank; }
    T *data() const { return data_; }
    std::int64_t extent(std::size_t d) const { return extents_[d]; }
    std::int64_t stride(std::size_t d) const { return strides_[d]; }

  private:
    T *data_;
    std::array<std::int64_t, Rank> extents_, strides_{};
};

template <class T, class... Extents> view(T *, Extents...) -> view<T, sizeof...(Extents)>;

namespace detail {

template <template <class> class Expression, class T, class = void>
inline constexpr bool has = false;
template <template <class> class Expression, class T>
inline constexpr bool has<Expression, T, std::void_t<Expression<T>>> = true;

template <class T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;
template <class T> using if_pointer = std::enable_if_t<std::is_pointer_v<T>, T>;

template <class T> using data_pointer = if_pointer<decltype(std::data(std::declval<T &>()))>;
template <class T>
using handle_pointer = if_pointer<bare<decltype(std::declval<T &>().data_handle())>>;
template <class T>
using strides = decltype(std::declval<T &>().extent(0) + std::declval<T &>().stride(0));
template <class T> using rank_call = decltype(std::declval<T &>().rank());
template <class T> using use_count = decltype(std::declval<T &>().use_count());
template <class T>
using elements = decltype(std::size(std::declval<T &>()), &*std::begin(std::declval<T &>()));
template <class T>
using c_string =
    std::enable_if_t<std::is_same_v<decltype(std::declval<T &>().c_str()), const char *>>;
template <class T>
using complex_part =
    std::enable_if_t<std::is_floating_point_v<bare<decltype(std::declval<const T &>().imag())>> &&
                     sizeof(T) == 2 * sizeof(std::declval<const T &>().real())>;

/* An element that is itself an array of a fixed size adds a dimension. */
template <class T> struct fixed_array : std::false_type {};
template <class T, std::size_t N> struct fixed_array<T[N]> : std::true_type {
    using element = T;
};
template <class T, std::size_t N> struct fixed_array<std::array<T, N>> : fixed_array<T[N]> {};

template <class T> constexpr tr_kind kind_of() {
    if constexpr (std::is_same_v<T, std::byte>) {
        return TR_BYTE;
    } else if constexpr (std::is_enum_v<T>) {
        return kind_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return TR_BOOL;
    } else if constexpr (std::is_same_v<T, char>) {
        return TR_CHAR;
    } else if constexpr (std::is_integral_v<T>) {
        static_assert(sizeof(T) <= sizeof(std::int64_t), "Tailrace has no integers this wide");
        constexpr int doublings = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
        return static_cast<tr_kind>((std::is_signed_v<T> ? TR_INT8 : TR_UINT8) + doublings);
    } else if constexpr (std::is_floating_point_v<T>) {
        static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                      "Tailrace's real numbers are float and double; convert to one of them");
        return std::is_same_v<T, float> ? TR_FLOAT32 : TR_FLOAT64;
    } else if constexpr (has<complex_part, T>) {
        using part = bare<decltype(std::declval<const T &>().real())>;
        return kind_of<part>() == TR_FLOAT32 ? TR_COMPLEX64 : TR_COMPLEX128;
    } else if constexpr (std::is_same_v<T, MPI_Comm>) {
        return TR_OPAQUE;
    } else if constexpr (std::is_pointer_v<T>) {
        return TR_POINTER;
    } else {
        static_assert(std::is_trivially_copyable_v<T>,
                      "Tailrace shares numbers, plain structs, and containers and views of them; "
                      "for anything else, pass tailrace::view(pointer, extents...)");
        return TR_RECORD;
    }
}

inline void add_dimension(tr_buffer &layout, std::int64_t extent, std::int64_t stride_bytes) {
    if (layout.rank < TR_MAX_DIMS) { /* The library refuses a higher rank. */
        layout.shape[layout.rank] = extent;
        layout.strides[layout.rank] = stride_bytes;
    }
    layout.rank++;
}

/* Ends the description with the type of the elements at `first`. */
template <tr_mode Mode, class T> void *describe_elements(T *first, tr_buffer &layout) {
    static_assert(Mode == TR_OUT || !std::is_const_v<T>,
                  "Tailrace cannot fill const elements; share them for output only");
    using type = std::remove_cv_t<T>;
    if constexpr (fixed_array<type>::value) {
        using element = typename fixed_array<type>::element;
        add_dimension(layout, sizeof(type) / sizeof(element), sizeof(element));
        describe_elements<Mode, element>(nullptr, layout);
    } else {
        layout.element = kind_of<type>();
        layout.element_bytes = sizeof(type); /* NOLINT(bugprone-sizeof-expression): any type. */
    }
    return const_cast<type *>(first);
}

template <class View> constexpr std::size_t rank_of([[maybe_unused]] const View &strided) {
    if constexpr (has<rank_call, View>)
        return strided.rank();
    else
        return View::rank; /* Kokkos 3. */
}

template <tr_mode Mode, class View, class T>
void *describe_strided(const View &strided, T *first, tr_buffer &layout) {
    layout.flags |= TR_BUFFER_STRIDED;
    for (std::size_t d = 0; d != rank_of(strided); d++)
        add_dimension(layout, static_cast<std::int64_t>(strided.extent(d)),
                      static_cast<std::int64_t>(strided.stride(d)) * std::int64_t{sizeof(T)});
    return describe_elements<Mode>(first, layout);
}

template <tr_mode Mode, class Span, std::size_t... Dimension>
void *describe_mdspan(const Span &span, std::index_sequence<Dimension...>, tr_buffer &layout) {
    static_assert(Span::is_always_strided() && std::is_reference_v<typename Span::reference>,
                  "Tailrace needs an mdspan with a strided layout and a plain accessor");
    auto *first = span.data_handle();
    if (!span.empty()) first += span.mapping()(typename Span::index_type{Dimension * 0}...);
    if constexpr (Span::rank() == 0)
        return describe_elements<Mode>(first, layout);
    else
        return describe_strided<Mode>(span, first, layout);
}

template <tr_mode Mode, class Container>
void *describe_container(Container &container, tr_buffer &layout) {
    auto *first = std::data(container);
    const auto count = static_cast<std::int64_t>(std::size(container));
    /* A column of a matrix may have data() and size() too. */
    if (count > 1 && &*std::next(std::begin(container), count - 1) != first + (count - 1))
        layout.refusal = "its elements are not contiguous; pass "
                         "tailrace::view(pointer, extents...).with_strides(...)";
    add_dimension(layout, count, sizeof *first); /* NOLINT(bugprone-sizeof-expression) */
    return describe_elements<Mode>(first, layout);
}

/* The library copies it, and adds the NUL that a std::string_view lacks. */
template <tr_mode Mode> void *describe_text(std::string_view text, tr_buffer &layout) {
    static_assert(Mode == TR_OUT, "Tailrace cannot resize a string; read into an array of char");
    layout.element = TR_STRING;
    layout.element_bytes = static_cast<std::int64_t>(text.size());
    layout.flags |= TR_BUFFER_TEMPORARY;
    return const_cast<char *>(text.data());
}

/* A container that owns its elements passes its constness on to them, and a span does not. */
template <class Container> constexpr bool owns_elements() {
    if constexpr (has<data_pointer, const Container>)
        return !std::is_same_v<data_pointer<Container>, data_pointer<const Container>>;
    else
        return true;
}

/* Fills the zeroed `layout`, and returns the address of the first element. With `dies`, the object
 * is a temporary that will be gone before the share ends. */
template <tr_mode Mode, class T> void *describe(T &object, bool dies, tr_buffer &layout) {
    using type = std::remove_cv_t<T>;
    constexpr const char *too_brief =
        "it is a temporary, whose memory would be freed while it is shared; keep it in a variable";
    layout.size = sizeof layout;
    if constexpr (std::is_array_v<T> && std::is_same_v<std::remove_extent_t<T>, char>) {
        layout.element = TR_STRING;
        layout.element_bytes = sizeof object;
        return object;
    } else if constexpr (std::is_array_v<T> &&
                         std::is_same_v<std::remove_extent_t<T>, const char>) {
        return describe_text<Mode>({object, sizeof object}, layout);
    } else if constexpr (std::is_same_v<type, const char *> || std::is_same_v<type, char *>) {
        return describe_text<Mode>(object ? object : "", layout);
    } else if constexpr (std::is_same_v<type, std::string_view>) {
        return describe_text<Mode>(object, layout);
    } else if constexpr (has<c_string, T>) {
        return describe_text<Mode>(object.c_str(), layout);
    } else if constexpr (has<data_pointer, T> && has<strides, T>) {
        if constexpr (has<use_count, T>) {
            if (dies && object.use_count() == 1) layout.refusal = too_brief;
        } else if (dies && owns_elements<type>()) {
            layout.refusal = too_brief;
        }
        return describe_strided<Mode>(object, object.data(), layout);
    } else if constexpr (has<handle_pointer, T>) {
        return describe_mdspan<Mode>(object, std::make_index_sequence<type::rank()>(), layout);
    } else {
        static_assert(!std::is_pointer_v<type> || std::is_same_v<type, MPI_Comm>,
                      "a pointer has no size; pass the object itself, or "
                      "tailrace::view(pointer, extents...)");
        constexpr bool is_container = has<data_pointer, T> && has<elements, T>;
        if (dies && (!is_container || owns_elements<type>())) {
            layout.flags |= TR_BUFFER_TEMPORARY;
            if (Mode != TR_OUT) layout.refusal = too_brief;
        }
        if constexpr (is_container)
            return describe_container<Mode>(object, layout);
        else
            return describe_elements<Mode>(&object, layout);
    }
}

} // namespace detail
} // namespace tailrace

#endif
