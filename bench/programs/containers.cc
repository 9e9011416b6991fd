// Node containers and strings through operator new.
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

int main() {
    size_t total = 0;
    for (unsigned round = 0; round < 4; round++) {
        std::map<unsigned, std::string> names;
        std::unordered_map<unsigned, std::vector<unsigned>> groups;
        std::list<std::shared_ptr<std::string>> recent;
        for (unsigned i = 0; i < 300000; i++) {
            unsigned key = (i + round) * 2654435761U >> 8;
            names[key].assign(10 + key % 90, 'n');
            groups[key % 40009].push_back(i);
            recent.push_back(std::make_shared<std::string>(20 + i % 50, 'r'));
            if (i % 3 == 0) recent.pop_front();
        }
        for (auto &[key, name] : names) total += name.size();
        total += groups.size() + recent.size();
    }
    std::printf("%zu\n", total);
}
