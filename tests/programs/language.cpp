/* Sites in the places, and arguments of the types, that only C++ has. */
#include <atomic>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>
#if __cplusplus >= 201703L
#include <string_view>
#endif
#if __cplusplus >= 202002L
#include <coroutine>
#endif

extern "C" {
#include <tracer.h>
}

#include "stage.h"

namespace
{

enum class Detail : unsigned char {
    coarse = 1,
    fine = 3
};
enum class Wide : unsigned long long {
    most = ~0ULL
};
constexpr int detail_level = 2;

struct Limits {
    static const int never_defined = 12;
};

struct Request {
    tracer_span span;

    explicit Request(int id) : span(TRACER_BEGIN(cpp, "request", TRACER_ARG("id", id)))
    {
    }
    ~Request()
    {
        TRACER_END(span, TRACER_ARG("ended", "in a destructor"));
    }
};

template <int level, class T> void generic(const T &value) noexcept
{
    TRACER_SCOPE(cpp, "template", TRACER_LEVEL(level), TRACER_ARG("v", value));
}

template <class... T> void each(T... values)
{
    TRACER_INSTANT(cpp, "pack", TRACER_ARG("size", std::vector<int>{values...}.size()));
}

void types()
{
    const std::string with_nul("a\0b", 3);
    const std::atomic<Wide> state{Wide::most};
    std::vector<bool> bits{true};

    TRACER_INSTANT(cpp, "strings", TRACER_ARG("nul", with_nul), TRACER_ARG("empty", std::string()),
                   TRACER_ARG("temporary", std::string(20, 't')), TRACER_ARG("utf8", u8"\u00e9"),
                   TRACER_ARG("c_str", (std::string(20, 'c') + "!").c_str()));
    TRACER_INSTANT(cpp, "others", TRACER_ARG("null", nullptr), TRACER_ARG("enum", Wide::most),
                   TRACER_ARG("atomic", state), TRACER_ARG("proxy", bits[0]),
                   TRACER_ARG("constant", Limits::never_defined),
                   TRACER_ARG("wide", U'\U0001f600'));
    TRACER_INSTANT(cpp, "replaced", TRACER_NAME(std::string("named ") + "by a temporary"),
                   TRACER_LEVEL(Detail::fine));
#if __cplusplus >= 201703L
    const auto [view, none] =
        std::pair(std::string_view("only this part").substr(5, 4), std::string_view());
    TRACER_INSTANT(cpp17, "views", TRACER_ARG("part", view), TRACER_ARG("none", none));
#endif
}

void lambdas()
{
    const tracer_span span = TRACER_BEGIN(cpp, "captured", TRACER_LEVEL(detail_level));
    const auto finish = [span] { TRACER_END(span); };

    TRACER_INSTANT(cpp, "outer argument", TRACER_ARG("v", [&](int a, int b) {
                       TRACER_INSTANT(cpp, "inner argument", TRACER_ARG("a", a));
                       return std::map<int, int>{{a, b}, {b, a}}.size();
                   }(1, 2)));
    finish();
    finish();
    TRACER_END([] { return TRACER_BEGIN(cpp, "returned"); }());
}

void exceptions()
{
    try {
        TRACER_SCOPE(cpp, "unwound");
        TRACER_SCOPE(cpp, "never begun", TRACER_ARG("v", std::string().at(1)));
    } catch (const std::out_of_range &) {
        TRACER_INSTANT(cpp, "caught");
    }
}

#if __cplusplus >= 202002L
struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_never initial_suspend()
        {
            return {};
        }
        static std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        static void return_void()
        {
        }
        static void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

Task coroutine(std::string name)
{
    TRACER_SCOPE(cpp20, "coroutine", TRACER_ARG("name", name + "!"));
    co_await std::suspend_always();
    TRACER_INSTANT(cpp20, "resumed");
}

constexpr int twice(int n)
{
    if (!std::is_constant_evaluated())
        TRACER_INSTANT(cpp20, "constexpr", TRACER_ARG("n", n));
    return 2 * n;
}
static_assert(twice(2) == 4);
#endif

} // namespace

int main(int argc, char **)
{
    say_and_wait("ready");
    tracer_name_thread(std::string("named by a string"));
    {
        const Request request(argc);
    }
    generic<1>(1.5);
    generic<4>(std::string("text"));
    generic<5>("too fine");
    each(1, 2, 3);
    types();
    lambdas();
    exceptions();
#if __cplusplus >= 202002L
    coroutine("co").handle.resume();
    twice(argc);
#endif
    return tracer_id_for_name(std::string("same")) != tracer_id_for_name("same");
}
