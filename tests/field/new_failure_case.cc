/* Users saw C++ programs abort, or get a null pointer, where they expected std::bad_alloc.
 * A failing new must call the new_handler until it is removed and then throw;
 * the nothrow forms must return null, even if the handler throws. */
#include "field/case.h"
#include <new>

static int calls;
static const std::align_val_t wide{256};

static void give_up_on_third_call() {
    if (++calls == 3) std::set_new_handler(nullptr);
}
static void throw_at_once() {
    throw std::bad_alloc();
}

static void *attempt(long form) {
    size_t n = opaque((size_t)1 << 60);
    switch (form) {
    case 0:
        return operator new(n);
    case 1:
        return operator new[](n);
    case 2:
        return operator new(n, wide);
    case 3:
        return operator new(n, std::nothrow);
    default:
        return operator new(n, wide, std::nothrow);
    }
}

static bool fails_properly(long form) {
    try {
        return sink(attempt(form)) == nullptr && form >= 3;
    } catch (const std::bad_alloc &) {
        return form < 3;
    }
}

static int child(long form) {
    bool ok = fails_properly(form);
    std::set_new_handler(give_up_on_third_call);
    ok = ok && fails_properly(form) && calls == 3;
    std::set_new_handler(throw_at_once);
    return !(ok && fails_properly(form));
}

int main() {
    static const char *const forms[] = {"new", "new[]", "aligned new", "nothrow new",
                                        "aligned nothrow new"};
    for (long form = 0; form < COUNT(forms); form++) check(in_child(child, form) == 0, forms[form]);
    return checks_verdict();
}
