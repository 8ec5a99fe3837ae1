// Leaks through new, a container and an inlined call, for rules that name C++ functions.
#include <cstring>
#include <vector>

namespace shop
{
struct Cart {
    std::vector<int> items;

    __attribute__((always_inline)) static Cart *create(int count)
    {
        Cart *cart = new Cart;
        cart->items.resize(count);
        return cart;
    }
};

Cart *volatile current;

__attribute__((noipa)) void abandon(int count)
{
    current = Cart::create(count);
    current = nullptr;
}
} // namespace shop

__attribute__((noipa)) static void wipe_stack()
{
    char area[16384];
    explicit_bzero(area, sizeof area);
}

int main()
{
    shop::abandon(100);
    wipe_stack();
}
