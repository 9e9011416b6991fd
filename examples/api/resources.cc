// A map whose nodes come from pools, and std::pmr strings in a region.
#include <cstdio>
#include <map>
#include <mmx.hpp>
#include <vector>

int main() try {
    mmx_pool_options options{};
    options.name = "lengths";
    mmx::pool_resource pools(options);
    using entry = std::pair<const size_t, int>;
    std::map<size_t, int, std::less<>, mmx::pool_allocator<entry>> lengths(&pools);

    mmx::region_resource region;
    std::pmr::vector<std::pmr::string> words(&region);
    for (size_t i = 0; i < 1000; i++) lengths[words.emplace_back(i % 100, 'x').size()]++;

    std::printf("%zu words of %zu lengths\n", words.size(), lengths.size());
    return 0;
} catch (const std::exception &) {
    return 1;
}
