/* TraceMeEncode and its kin, which spell a name and arguments as name#key=value,...#.
 * They allocate, so call them in the callable that a TraceMe takes. */
#ifndef TRACER_ENCODE_HPP
#define TRACER_ENCODE_HPP

#include <algorithm>
#include <cstdio>
#include <initializer_list>
#include <limits>

#include "string_piece.hpp"

namespace tracer
{
namespace tsl
{
namespace profiler
{

/* A key, with text, a number or an enumerator. Text is borrowed. */
class TraceMeArg
{
    template <bool Condition> using If = typename std::enable_if<Condition, int>::type;

public:
    TraceMeArg(StringPiece name, StringPiece text)
        : key(name.data(), name.size()), value(text.data(), text.size())
    {
    }

    template <class Integer, If<std::is_integral<Integer>::value> = 0>
    TraceMeArg(StringPiece name, Integer number) : key(name.data(), name.size())
    {
        static_assert(sizeof(number) <= 8, "an integer argument has at most 64 bits");
        const bool is_negative = std::is_signed<Integer>::value && !(number > 0) && number;
        const auto bits = static_cast<unsigned long long>(number);
        char *const end = digits_ + sizeof(digits_);
        char *at = end;

        for (auto rest = is_negative ? 0 - bits : bits; rest || at == end; rest /= 10)
            *--at = static_cast<char>('0' + rest % 10);
        if (is_negative)
            *--at = '-';
        value = {at, static_cast<std::size_t>(end - at)};
    }

    template <class Real, If<std::is_floating_point<Real>::value> = 0>
    TraceMeArg(StringPiece name, Real number) : key(name.data(), name.size())
    {
        using Kept = typename std::conditional<sizeof(Real) < sizeof(double), float, double>::type;
        const int length =
            std::snprintf(digits_, sizeof(digits_), "%.*g", std::numeric_limits<Kept>::digits10,
                          static_cast<double>(number));

        std::replace(digits_, digits_ + length, ',', '.'); /* the locale's decimal comma */
        value = {digits_, static_cast<std::size_t>(length)};
    }

    template <class Enum, If<std::is_enum<Enum>::value> = 0>
    TraceMeArg(StringPiece name, Enum number)
        : TraceMeArg(name, static_cast<typename std::underlying_type<Enum>::type>(number))
    {
    }

    TraceMeArg(const TraceMeArg &) = delete;
    TraceMeArg &operator=(const TraceMeArg &) = delete;

    StringPiece key;
    StringPiece value;

private:
    char digits_[32];
};

inline std::string TraceMeEncode(StringPiece name, std::initializer_list<TraceMeArg> args)
{
    std::size_t length = name.size() + (args.size() ? 1 : 0);

    for (const TraceMeArg &arg : args)
        length += arg.key.size() + arg.value.size() + 2;

    std::string text(length, '#');
    char *at = std::copy(name.begin(), name.end(), &text[0]);

    for (const TraceMeArg &arg : args) {
        *at++ = &arg == args.begin() ? '#' : ',';
        at = std::copy(arg.key.begin(), arg.key.end(), at);
        *at++ = '=';
        at = std::copy(arg.value.begin(), arg.value.end(), at);
    }
    return text;
}

/* For TraceMe::AppendMetadata. */
inline std::string TraceMeEncode(std::initializer_list<TraceMeArg> args)
{
    return TraceMeEncode("", args);
}

inline std::string TraceMeOp(StringPiece op_name, StringPiece op_type)
{
    return op_name.ToString().append(1, ':').append(op_type.data(), op_type.size());
}

inline std::string TraceMeOpOverride(StringPiece op_name, StringPiece op_type)
{
    return TraceMeEncode({{"tf_op", TraceMeOp(op_name, op_type)}});
}

} // namespace profiler
} // namespace tsl
} // namespace tracer

#endif
