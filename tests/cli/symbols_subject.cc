// symbols_test.sh builds this in several ways, and finds its lines by their comments.
#include <cstdlib>
#include <vector>

namespace shop {

static inline __attribute__((always_inline)) void *make_row(size_t bytes) {
    return calloc(1, bytes); // allocates
}

template <class Row> class Table {
    std::vector<Row> rows;

  public:
    __attribute__((noinline)) void add(size_t bytes) {
        Row row = make_row(bytes); // inlines
        rows.push_back(row);
    }
};

} // namespace shop

int main(int argc, char **) {
    shop::Table<void *> table;
    for (int i = 0; i < 10000; i++) table.add(259 + argc); // calls
    return 0;
}
