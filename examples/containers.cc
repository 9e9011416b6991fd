// containers NAME COUNT - leaves one standard container of that many 4-byte numbers alive at exit.
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <set>
#include <string_view>
#include <vector>

template <typename Container, typename Make> static int fill(int count, Make element) {
    static auto *container = new Container;
    for (int i = 0; i < count; i++) container->insert(container->end(), element(i));
    return container->size() != static_cast<size_t>(count);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    std::string_view name = argv[1];
    int count = static_cast<int>(std::strtol(argv[2], nullptr, 10));
    auto number = [](int i) { return i; };
    auto pair = [](int i) { return std::pair(i, i); };
    if (name == "vector") return fill<std::vector<int>>(count, number);
    if (name == "deque") return fill<std::deque<int>>(count, number);
    if (name == "list") return fill<std::list<int>>(count, number);
    if (name == "set") return fill<std::set<int>>(count, number);
    if (name == "map") return fill<std::map<int, int>>(count, pair);
    return 2;
}
