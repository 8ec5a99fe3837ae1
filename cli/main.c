#include "cli/commands.h"

#include <locale.h>

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    (void)argc, (void)argv;
    return 0;
}
