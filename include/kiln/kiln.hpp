/* Kiln for C++17: handles that end themselves, statuses as exceptions, and a launch that checks its arguments' types.
 * Everything else is the C API, through get() and check().
 *
 *     kiln::context context = kiln::open();
 *     kiln::queue queue = kiln::default_queue(context);
 *     kiln::buffer pixels = kiln::make(kiln_buffer_create, context, bytes, nullptr);
 *     kiln::kernel blur = kiln::make(kiln_kernel_get, context, &blur_cl, "blur");
 *     kiln::launch(queue, blur, kiln_range_2d(width, height), pixels, 1.5f);
 *     kiln::check(kiln_read(queue.get(), result, pixels.get(), 0, bytes));
 */
#ifndef KILN_KILN_HPP
#define KILN_KILN_HPP

#include <kiln/kiln.h>

#include <array>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln
{

/* A call that failed. what() is the message that kiln_last_error() gave. */
class error : public std::runtime_error
{
  public:
    error(kiln_status status, const char *message) : std::runtime_error(message), status_(status)
    {
    }

    kiln_status status() const noexcept
    {
        return status_;
    }

  private:
    kiln_status status_;
};

/* Throws for every status but KILN_OK, KILN_ERR_NOT_READY included. */
inline void check(kiln_status status)
{
    if (status != KILN_OK)
        throw error(status, kiln_last_error());
}

namespace detail
{

/* What an object must not outlive: nothing, the object that it was made from, or only that one's context. */
enum class needs {
    nothing,
    maker,
    context
};

template <class T> struct traits;

struct link {
    std::shared_ptr<link> needed;
};

template <class T> struct ender {
    void operator()(T *object) const noexcept
    {
        traits<T>::end(&object);
    }
};

/* The base is destroyed last, so an object ends before what it needs. */
template <class T> struct node : link {
    std::unique_ptr<T, ender<T>> object;
};

/* A kernel is its program's to end. */
inline void leave(kiln_kernel **)
{
}

} // namespace detail

/* Owns one object of the C API, or is empty. It can be moved, but not copied.
 *
 * Handles may be destroyed in any order: an object ends once its handle and every handle that needs it are gone. So a
 * context stays open while one of its buffers is held, and must not lose its last handle in a fence's callback. */
template <class T> class handle
{
  public:
    handle() = default;
    handle(handle &&) noexcept = default;
    handle &operator=(handle &&) noexcept = default;

    /* Takes over an object that belongs to no other, such as a context or a model. */
    explicit handle(T *object) : handle(object, std::shared_ptr<detail::link>())
    {
        static_assert(detail::traits<T>::need == detail::needs::nothing,
                      "kiln::handle: also give the handle that this object was made from");
    }

    /* Takes over an object that a C call made from `maker`, such as the buffer of kiln_tensor_create. */
    template <class Maker> handle(T *object, const handle<Maker> &maker) : handle(object, needed_of(maker))
    {
    }

    T *get() const noexcept
    {
        return node_ ? node_->object.get() : nullptr;
    }

    explicit operator bool() const noexcept
    {
        return get() != nullptr;
    }

    void reset() noexcept
    {
        node_.reset();
    }

    /* Gives the object up, and the C API's rules hold again: keep open what it needs, and end it after what needs it.
     */
    [[nodiscard]] T *release() noexcept
    {
        std::shared_ptr<detail::node<T>> node = std::move(node_);
        return node ? node->object.release() : nullptr;
    }

  private:
    template <class> friend class handle;

    handle(T *object, const std::shared_ptr<detail::link> &needed)
    {
        /* This ends the object if the allocation throws. */
        std::unique_ptr<T, detail::ender<T>> owned(object);
        node_ = std::make_shared<detail::node<T>>();
        node_->needed = needed;
        node_->object = std::move(owned);
    }

    template <class Maker> static std::shared_ptr<detail::link> needed_of(const handle<Maker> &maker) noexcept
    {
        static_assert(!std::is_same_v<T, kiln_buffer> || std::is_same_v<Maker, kiln_context>,
                      "kiln::handle: a buffer is made from a context; scratch goes back with kiln_scratch_return");
        std::shared_ptr<detail::link> needed;
        if (detail::traits<T>::need != detail::needs::nothing)
            needed = maker.node_;
        while (detail::traits<T>::need == detail::needs::context && needed && needed->needed)
            needed = needed->needed;
        return needed;
    }

    std::shared_ptr<detail::node<T>> node_;
};

/* The call is wrapped because the address of a function in a DLL is not a constant. */
#define KILN_HANDLE_(name, end_call, what)           \
    template <> struct detail::traits<kiln_##name> { \
        static constexpr needs need = needs::what;   \
        static void end(kiln_##name **object)        \
        {                                            \
            end_call(object);                        \
        }                                            \
    };                                               \
    using name = handle<kiln_##name> /* NOLINT(bugprone-macro-parentheses): it is a name */

KILN_HANDLE_(buffer, kiln_buffer_destroy, context);
KILN_HANDLE_(bundle, kiln_bundle_destroy, nothing);
KILN_HANDLE_(builtin_list, kiln_builtin_list_destroy, nothing);
KILN_HANDLE_(cache_report, kiln_cache_report_destroy, nothing);
KILN_HANDLE_(compiler_input, kiln_compiler_input_destroy, nothing);
KILN_HANDLE_(context, kiln_close, nothing);
KILN_HANDLE_(conv_plan, kiln_conv_plan_destroy, context);
KILN_HANDLE_(device_list, kiln_device_list_destroy, nothing);
KILN_HANDLE_(fence, kiln_fence_destroy, context);
KILN_HANDLE_(findings, kiln_findings_destroy, nothing);
KILN_HANDLE_(image, kiln_image_destroy, context);
KILN_HANDLE_(kernel, leave, maker);
KILN_HANDLE_(opening, kiln_opening_destroy, nothing);
KILN_HANDLE_(program, kiln_program_release, context);
KILN_HANDLE_(queue, kiln_queue_destroy, context);
KILN_HANDLE_(record_reader, kiln_record_reader_close, nothing);
KILN_HANDLE_(recorder, kiln_recorder_destroy, maker);
KILN_HANDLE_(sampler, kiln_sampler_destroy, context);
KILN_HANDLE_(source, kiln_source_destroy, nothing);
KILN_HANDLE_(svm_dataset, kiln_svm_dataset_destroy, nothing);
KILN_HANDLE_(svm_model, kiln_svm_model_destroy, nothing);
KILN_HANDLE_(svm_predictor, kiln_svm_predictor_destroy, maker);
KILN_HANDLE_(svm_scaling, kiln_svm_scaling_destroy, nothing);

#undef KILN_HANDLE_

/* Calls a C function that makes an object, with its arguments but for the result's address, and gives the handle:
 * make(kiln_svm_model_load, path), or make(kiln_fence_create, queue). It throws if the call fails. */
template <class T, class... Params, class... Args>
[[nodiscard]] handle<T> make(kiln_status (*create)(T **, Params...), Args &&...args)
{
    T *object = nullptr;
    check(create(&object, std::forward<Args>(args)...));
    return handle<T>(object);
}

template <class T, class Maker, class... Params, class... Args>
[[nodiscard]] handle<T> make(kiln_status (*create)(Maker *, T **, Params...),
                             const handle<std::remove_const_t<Maker>> &maker, Args &&...args)
{
    T *object = nullptr;
    check(create(maker.get(), &object, std::forward<Args>(args)...));
    return handle<T>(object, maker);
}

[[nodiscard]] inline context open(const kiln_open_params *params = nullptr)
{
    return make(kiln_open, params);
}

/* Any number of handles may hold this queue, which ends with the context. */
[[nodiscard]] inline queue default_queue(const context &owner)
{
    return queue(kiln_default_queue(owner.get()), owner);
}

/* Owns a row-major tensor with its buffer, or is empty. Like a handle, it can be moved and not copied, and it keeps its
 * context open. The ops take get(). A copy of *get() is a view, which may be changed and must not outlive the tensor.
 *
 *     kiln::tensor scores(context, KILN_F32, {2, 3}, values);
 *     kiln::check(kiln_softmax(queue.get(), scores.get(), scores.get(), -1, 0));
 *     std::vector<float> result = scores.read<float>(queue);
 */
class tensor
{
  public:
    tensor() = default;

    /* `contents` is copied, unless it is null. */
    tensor(const context &owner, kiln_type type, const std::vector<int64_t> &shape, const void *contents = nullptr)
    {
        const size_t too_many = KILN_MAX_RANK + 1;
        create(owner, type, static_cast<int>(shape.size() < too_many ? shape.size() : too_many), shape.data(),
               contents);
    }

    /* Makes a tensor with the type and the shape of `like`, which may be what an op's _check function gave. */
    tensor(const context &owner, const kiln_tensor &like)
    {
        create(owner, like.type, like.rank, like.shape, nullptr);
    }

    /* An empty tensor gives null, which every op refuses. */
    const kiln_tensor *get() const noexcept
    {
        return buffer_ ? &view_ : nullptr;
    }

    const kiln_tensor *operator->() const noexcept
    {
        return get();
    }

    explicit operator bool() const noexcept
    {
        return get() != nullptr;
    }

    void reset() noexcept
    {
        buffer_.reset();
    }

    /* Returns the number of elements. */
    size_t size() const noexcept
    {
        size_t count = buffer_ ? 1 : 0;
        for (int axis = 0; axis < view_.rank; axis++)
            count *= static_cast<size_t>(view_.shape[axis]);
        return count;
    }

    /* These copy all the elements, and wait. Nothing is converted: they throw unless Element is the tensor's type. A
     * uint16_t stands for an f16. */
    template <class Element> [[nodiscard]] std::vector<Element> read(const queue &on) const
    {
        check_element<Element>();
        std::vector<Element> values(size());
        check(kiln_tensor_read(on.get(), values.data(), get(), values.size() * sizeof(Element)));
        return values;
    }

    template <class Element> void write(const queue &on, const std::vector<Element> &values) const
    {
        check_element<Element>();
        if (buffer_ && values.size() != size())
            refuse(std::to_string(values.size()) + " values were given for " + std::to_string(size()) + " elements");
        check(kiln_tensor_write(on.get(), get(), values.data(), values.size() * sizeof(Element)));
    }

  private:
    void create(const context &owner, kiln_type type, int rank, const int64_t *shape, const void *contents)
    {
        check(kiln_tensor_create(owner.get(), &view_, type, rank, shape, contents));
        buffer_ = buffer(view_.buffer, owner);
    }

    [[noreturn]] static void refuse(const std::string &cause)
    {
        throw error(KILN_ERR_INVALID_ARGUMENT, ("kiln::tensor: " + cause).c_str());
    }

    template <class Element> void check_element() const
    {
        static_assert(std::is_arithmetic_v<Element> && !std::is_same_v<Element, bool>,
                      "kiln::tensor: an element is a number");
        const char *letter = std::is_floating_point_v<Element> ? "f" : std::is_signed_v<Element> ? "i" : "u";
        const std::string given = letter + std::to_string(8 * sizeof(Element));
        if (buffer_ && given != kiln_type_name(view_.type == KILN_F16 ? KILN_U16 : view_.type))
            refuse(std::string("the elements are ") + kiln_type_name(view_.type) + ", not " + given);
    }

    buffer buffer_;
    kiln_tensor view_{};
};

/* A model from the text of a model file, and the other way. */
[[nodiscard]] inline svm_model parse_svm_model(std::string_view text)
{
    return make(kiln_svm_model_parse, text.data(), text.size());
}

[[nodiscard]] inline std::string serialize(const svm_model &model)
{
    size_t size = 0;
    check(kiln_svm_model_serialize(model.get(), nullptr, 0, &size));
    std::string text(size, '\0');
    check(kiln_svm_model_serialize(model.get(), text.data(), size, &size));
    return text;
}

/* As an argument of a launch: local memory for `count` elements in each work-group. */
template <class Element> kiln_arg local(size_t count) noexcept
{
    /* A size that wrapped round might fit the device. */
    return kiln_arg_local(count > SIZE_MAX / sizeof(Element) ? SIZE_MAX : count * sizeof(Element));
}

namespace detail
{

template <class T, class... Choices> inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

/* Classes that copy trivially, but only refer to host memory: string_view, span, iterators and the like. */
template <class T, class = void> inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<T, std::void_t<decltype(std::declval<T &>().begin())>> = !std::is_aggregate_v<T>;

template <class T, class = void> inline constexpr bool is_pointer_like = false;
template <class T> inline constexpr bool is_pointer_like<T, std::void_t<decltype(*std::declval<T &>())>> = true;
template <class T> inline constexpr bool is_pointer_like<std::reference_wrapper<T>> = true;

/* Whether these bytes mean the same on the device. */
template <class T> struct is_value {
    static constexpr bool test()
    {
        if constexpr (std::is_enum_v<T>)
            return is_value<std::underlying_type_t<T>>::test();
        else if constexpr (std::is_arithmetic_v<T>)
            return !is_one_of<T, bool, wchar_t, long double> && sizeof(T) <= sizeof(uint64_t);
        else if constexpr (std::is_class_v<T> || std::is_union_v<T>)
            return std::is_trivially_copyable_v<T> && !std::is_empty_v<T> && !is_view<T> && !is_pointer_like<T> &&
                   !is_one_of<T, kiln_tensor, kiln_arg>;
        else
            return false;
    }
};

template <class T, size_t Count> struct is_value<std::array<T, Count>> : is_value<std::remove_cv_t<T>> {
};

template <class T> kiln_arg to_arg(const T &arg) noexcept
{
    if constexpr (std::is_same_v<T, kiln_arg>)
        return arg;
    else if constexpr (is_one_of<T, buffer, image, sampler>)
        return to_arg(arg.get());
    else if constexpr (std::is_same_v<T, tensor>)
        return kiln_arg_buffer(arg ? arg->buffer : nullptr);
    else if constexpr (std::is_same_v<T, kiln_buffer *>)
        return kiln_arg_buffer(arg);
    else if constexpr (std::is_same_v<T, kiln_image *>)
        return kiln_arg_image(arg);
    else if constexpr (std::is_same_v<T, kiln_sampler *>)
        return kiln_arg_sampler(arg);
    else if constexpr (std::is_floating_point_v<T>)
        return kiln_arg_scalar_(KILN_ARG_FLOAT, &arg, sizeof(T));
    else if constexpr ((std::is_integral_v<T> || std::is_enum_v<T>)&&sizeof(T) != sizeof(uint16_t))
        return kiln_arg_scalar_(KILN_ARG_INTEGER, &arg, sizeof(T));
    else
        return kiln_arg_value(std::addressof(arg), sizeof(T));
}

} // namespace detail

/* Whether launch takes this type: a buffer, an image or a sampler, as a handle or the C pointer; a tensor, for its
 * buffer; a kiln_arg, which is what local gives; a number or an enum; a std::array of those; or a trivially copyable
 * struct. The compiler cannot see a pointer inside a struct. */
template <class T>
inline constexpr bool is_argument = detail::is_one_of<std::remove_cv_t<T>, buffer, image, sampler, tensor,
                                                      kiln_buffer *, kiln_image *, kiln_sampler *, kiln_arg> ||
                                    detail::is_value<std::remove_cv_t<T>>::test();

/* kiln_launch. Nothing is converted: a double or an int for a kernel's float throws, as does any other wrong size,
 * kind or count. A 16-bit integer may stand for a half, which C++17 lacks. */
template <class... Args> void launch(kiln_queue *on, kiln_kernel *what, const kiln_range &range, const Args &...args)
{
    static_assert((is_argument<Args> && ...),
                  "kiln::launch: a kernel takes buffers, images, samplers, local memory, numbers and plain structs; "
                  "not host pointers, strings, containers, bool or long double");
    const std::array<kiln_arg, sizeof...(Args)> list{detail::to_arg(args)...};
    check(kiln_launch(on, what, range, list.data(), list.size()));
}

template <class... Args> void launch(const queue &on, const kernel &what, const kiln_range &range, const Args &...args)
{
    kiln::launch(on.get(), what.get(), range, args...);
}

/* kiln_launch_verified, with the arguments that launch takes. `params` may be nullptr. */
template <class... Args>
void launch_verified(const queue &on, const kernel &what, const kiln_range &range, const kiln_verify_params *params,
                     const Args &...args)
{
    static_assert((is_argument<Args> && ...), "kiln::launch_verified takes the arguments that kiln::launch takes");
    const std::array<kiln_arg, sizeof...(Args)> list{detail::to_arg(args)...};
    check(kiln_launch_verified(on.get(), what.get(), range, list.data(), list.size(), params));
}

} // namespace kiln

#endif
