/* Brings libstdc++ in with it, whose operators then bind as deeply as the plugin does. */
#include "entry/deepbind_plugins.h"
#include <cstring>
#include <new>

char *plugin_trade(char *text) {
    size_t size = std::strlen(text) + 1;
    void *copy = std::memcpy(operator new (size, std::align_val_t{64}), text, size);
    operator delete(text);
    return static_cast<char *>(copy);
}
