/* Borrowed text, where the originals take a string, a StringPiece or an absl::string_view.
 * Making one neither allocates nor measures, so it costs nothing while the site is off. */
#ifndef TRACER_STRING_PIECE_HPP
#define TRACER_STRING_PIECE_HPP

#include <cstddef>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>
#if __cplusplus >= 201703L
#include <string_view>
#endif

namespace tracer
{

/* Not std::string_view where that exists: files of one program may differ in their standard. */
class StringPiece
{
public:
    constexpr StringPiece(const char *text = "") noexcept : data_(text), size_(kUnmeasured)
    {
    }

    constexpr StringPiece(const char *text, std::size_t length) noexcept
        : data_(text), size_(length)
    {
    }

    /* Anything with the data() and size() of a string. */
    template <class Text,
              class = decltype(std::declval<const char *&>() = std::declval<const Text &>().data(),
                               std::declval<const Text &>().size())>
    StringPiece(const Text &text) : data_(text.data()), size_(text.size())
    {
    }

    const char *data() const noexcept
    {
        return data_ ? data_ : "";
    }

    std::size_t size() const noexcept
    {
        return size_ == kUnmeasured ? std::strlen(data()) : size_;
    }

    bool empty() const noexcept
    {
        return size() == 0;
    }

    const char *begin() const noexcept
    {
        return data();
    }

    const char *end() const noexcept
    {
        return data() + size();
    }

    std::string ToString() const
    {
        return {data(), size()};
    }

    explicit operator std::string() const
    {
        return ToString();
    }

#if __cplusplus >= 201703L
    operator std::string_view() const noexcept
    {
        return {data(), size()};
    }
#endif

    friend bool operator==(StringPiece a, StringPiece b) noexcept
    {
        return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0;
    }

    friend bool operator!=(StringPiece a, StringPiece b) noexcept
    {
        return !(a == b);
    }

private:
    static constexpr std::size_t kUnmeasured = ~std::size_t{0};

    const char *data_;
    std::size_t size_;
};

namespace detail
{

/* A name may be given as text, or as a callable that makes it only when it is wanted. */
inline StringPiece text_of(StringPiece text)
{
    return text;
}

template <class Callable> auto text_of(Callable &&make) -> decltype(std::forward<Callable>(make)())
{
    return std::forward<Callable>(make)();
}

template <class Name> using if_name = decltype(StringPiece(detail::text_of(std::declval<Name>())));

} // namespace detail
} // namespace tracer

#endif
