// Allocates only through the standard library.
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace shop
{
template <typename Item> struct Shelf {
    std::vector<Item> items;

    __attribute__((noipa)) void stock(const Item &item, int count)
    {
        while (count--)
            items.push_back(item);
    }
};

__attribute__((noipa)) std::map<int, std::string> index(int count)
{
    std::map<int, std::string> names;
    while (count--)
        names[count] = std::string(100, 'x');
    return names;
}
} // namespace shop

int main()
{
    shop::Shelf<std::shared_ptr<int>> shelf;
    shelf.stock(nullptr, 100000);
    return shop::index(1000).size() != 1000;
}
