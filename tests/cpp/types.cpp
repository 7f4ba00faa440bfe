/* Which types kiln.hpp takes. Compiling this file is the test; the header comes first to show that it stands alone. */
#include <kiln/kiln.hpp>

#include <complex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace
{

struct plain {
    float x;
    int32_t y = 1;
};

class constructed
{
  public:
    explicit constructed(float value);

  private:
    float x;
};

union lanes {
    float s[4];
    int32_t i[4];
};

struct polymorphic {
    virtual void call();
};

struct empty {
};

enum class mode : uint8_t {
};
enum class flag : bool {
};

template <class... Types> constexpr bool taken = (kiln::is_argument<Types> && ...);
template <class... Types> constexpr bool refused = (!kiln::is_argument<Types> && ...);

static_assert(taken<kiln::buffer, const kiln::buffer, kiln::image, kiln::sampler, kiln::tensor, kiln_arg>);
static_assert(taken<kiln_buffer *, kiln_image *, kiln_sampler *>);
static_assert(taken<char, int8_t, uint16_t, int, const unsigned, int64_t, float, double, mode>);
static_assert(taken<plain, constructed, lanes, std::array<float, 4>, std::array<plain, 2>, std::complex<float>>);

static_assert(refused<float *, const void *, std::nullptr_t, void (*)(), int plain::*, float[4]>);
static_assert(refused<bool, flag, wchar_t, long double, empty, polymorphic>);
static_assert(refused<const char *, char[5], std::string, std::string_view>);
static_assert(refused<std::vector<float>, std::vector<float>::iterator, std::initializer_list<float>>);
static_assert(refused<std::optional<int>, std::reference_wrapper<int>, std::unique_ptr<float>>);
static_assert(refused<std::array<float *, 2>, std::array<bool, 4>, std::array<kiln_buffer *, 2>>);
static_assert(refused<kiln::context, kiln::queue, kiln::fence, kiln_queue *, kiln_tensor>);

template <class... Handles>
constexpr bool move_only = ((std::is_nothrow_move_constructible_v<Handles> &&
                             std::is_nothrow_move_assignable_v<Handles> && !std::is_copy_constructible_v<Handles> &&
                             !std::is_copy_assignable_v<Handles>)&&...);

static_assert(move_only<kiln::buffer, kiln::context, kiln::kernel, kiln::svm_model, kiln::tensor>);

} // namespace
