#pragma once

#define HT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a declaration, so that its users do not go through the global offset table. */
#define HT_HIDDEN __attribute__((visibility("hidden")))

/* A macro's value, as text for the assembler. */
#define HT_NUMBER(macro) HT_TEXT(macro)
#define HT_TEXT(number) #number

/* For a variable of a page or more. The linker puts these behind the small ones, which then share
 * one page, and cost each new process one page fault. */
#define HT_LARGE __attribute__((section(".bss.large")))

/* The other models may allocate at a thread's first use. */
#define HT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
