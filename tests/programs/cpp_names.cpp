// Allocates under a method of a class template, a function with no linkage, and a lambda.
#include <cstdlib>

void *volatile kept;

namespace shop
{
template <typename Item> struct Shelf {
    __attribute__((noinline)) void stock(int count)
    {
        kept = new Item[count];
    }
};
} // namespace shop

namespace
{
__attribute__((always_inline)) inline void hidden_helper()
{
    kept = std::malloc(22);
}
} // namespace

int main(int argc, char **)
{
    shop::Shelf<long>().stock(argc + 10);
    hidden_helper();
    [argc]() __attribute__((noinline))
    {
        kept = std::malloc(32 + argc);
    }
    ();
}
