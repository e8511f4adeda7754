/* Runs the Windows machine code in code.bin on a stack that grows as that of Windows does: only the one page below
   those in use may be touched. Exits with 0 if the code returns the right value, and with 3 if it skips a page. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 64 };
__asm__(".text\n.balign 32\ncode: .incbin \"code.bin\"");
__attribute__((ms_abi)) void code(uint64_t *sum, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f);
static char *guard, signal_stack[1 << 16];

static void on_fault(int number, siginfo_t *info, void *context)
{
    if ((char *)info->si_addr < guard || (char *)info->si_addr >= guard + PAGE)
        _exit(3);
    mprotect(guard, PAGE, PROT_READ | PROT_WRITE);
    guard -= PAGE;
}

static void call(void)
{
    uint64_t digits;
    code(&digits, 2, 3, 4, 5, 6);
    _exit(digits != 0x23456);
}

int main(void)
{
    ucontext_t context;
    char *stack = mmap(NULL, PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    guard = stack + (PAGES - 2) * PAGE;
    mprotect(guard + PAGE, PAGE, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = PAGES * PAGE};
    makecontext(&context, call, 0);
    return setcontext(&context);
}
