/* Entries with fixed machine code. Each returns the same object. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static char object[16];

__attribute__((used)) static void *give(void)
{
    return object;
}

__attribute__((used)) static void *(*pointer)(void) = give;
__attribute__((used)) static long counts[64];

void *with_prologue(size_t size), *with_frame(size_t size), *with_pushes(size_t size);
void *with_tail_call(size_t size), *with_table(size_t size);

// clang-format off
#define FUNCTION(name, code) \
    ".globl " #name "\n.type " #name ", @function\n" #name ":\n" code ".size " #name ", . - " #name "\n"
__asm__(".pushsection .text\n"
        FUNCTION(with_prologue,
                 "push %rbx; mov %rdi, %rbx; call give; pop %rbx; ret\n")
        FUNCTION(with_frame,
                 "push %rbp; mov %rsp, %rbp; push %r15; push %r14; push %r13; push %r12\n"
                 "push %rbx; sub $8, %rsp; call give; leave; ret\n")
        FUNCTION(with_pushes,
                 "push %rbx; push %rbx; push %rbx; push %rbx; push %rbx; call give\n"
                 "add $40, %rsp; ret\n")
        FUNCTION(with_tail_call,
                 "push %rbx; test %rdi, %rdi; js 1f; mov pointer(%rip), %rax\n"
                 "lea counts(%rip), %rdx; incq (%rdx, %rdi, 8); jnz 2f\n"
                 "1: xor %eax, %eax; pop %rbx; ret\n"
                 "2: pop %rbx; jmp *%rax\n")
        FUNCTION(with_table,
                 "xor %ecx, %ecx\n"
                 "1: inc %ecx; lea 3f(%rip), %rdx; movslq -4(%rdx, %rcx, 4), %rax\n"
                 "add %rdx, %rax; jmp *%rax\n"
                 "2: jmp give\n"
                 ".pushsection .rodata\n3: .long 1b - 3b, 2b - 3b\n.popsection\n")
        ".popsection\n");
// clang-format on

/* As a debugger does. A breakpoint that is hit, or that derails the jump, kills the program. */
static void call_with_breakpoint(void *(*entry)(size_t), int offset)
{
    int memory = open("/proc/self/mem", O_RDWR);
    off_t place = (off_t)(uintptr_t)entry + offset;
    char saved;
    if (pread(memory, &saved, 1, place) != 1 || pwrite(memory, "\xcc", 1, place) != 1 ||
        entry(8) != object || pwrite(memory, &saved, 1, place) != 1)
        abort();
    close(memory);
}

/* Takes the addresses at which a distance has a breakpoint as its highest byte. It comes before the
 * patches, and so may call no hook. */
static void crowd(int count, char **arguments)
{
    int is_arena = count > 1 && strcmp(arguments[1], "arena") == 0;
    if (!is_arena && (count == 1 || strcmp(arguments[1], "crowded") != 0))
        return;
    extern char executable[] __asm__("__executable_start");
    /* Like mimalloc 3's, an arena takes all of the gigabyte below. */
    uintptr_t size = is_arena ? 0x41000000 : 0x1200000, result = SYS_mmap;
    uintptr_t start = (uintptr_t)executable - (is_arena ? size : 0x34100000);
    register long flags __asm__("r10") = MAP_PRIVATE | MAP_ANONYMOUS, file __asm__("r8") = -1,
                        offset __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(start), "S"(size), "d"(PROT_NONE), "r"(flags), "r"(file), "r"(offset)
                     : "rcx", "r11", "memory");
    if (result != start)
        abort();
}
__attribute__((used, section(".preinit_array"))) static void (*first)(int, char **) = crowd;

int main(int count, char **arguments)
{
    if (count == 1)
        return with_tail_call(8) != object || with_table(8) != object || with_pushes(8) != object;
    if (strcmp(arguments[1], "pushes") == 0) {
        for (int offset = 1; offset < 5; offset++)
            call_with_breakpoint(with_pushes, offset);
        return 0;
    }
    call_with_breakpoint(with_prologue, 1);
    call_with_breakpoint(with_prologue, 4);
    static const int starts[] = {1, 4, 6, 8, 10, 12, 13};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        call_with_breakpoint(with_frame, starts[i]);
}
