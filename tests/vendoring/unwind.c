/* Steps through every kernel in kernels.inc, and unwinds from each instruction, on Linux or on Windows. The unwinder
   must find the caller, with every register that the ABI preserves as it was, and then main. The last step is back in
   the caller, so it checks what the kernel really restored. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>

typedef void kernel(void);
void traced(kernel *function, const uint64_t arguments[6]);
extern char return_site[];
int main(void);

#define CANARY(number) (0x1100 + (number))
static volatile long steps, faults;
static uint64_t memory[6][1024];

#ifdef _WIN32
#include <windows.h>

__asm__(".intel_syntax noprefix\n.text\n.globl traced\n.seh_proc traced\ntraced:\n"
        ".irp r, rbx, rbp, rdi, rsi, r12, r13, r14, r15\n push \\r\n .seh_pushreg \\r\n.endr\n"
        "sub rsp, 216\n.seh_stackalloc 216\n.seh_endprologue\n"
        ".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        " movups [rsp + 16 * \\n - 48], xmm\\n\n mov eax, 0x1100 + \\n\n movd xmm\\n, eax\n.endr\n"
        "mov rax, [rdx + 32]\n mov [rsp + 32], rax\n mov rax, [rdx + 40]\n mov [rsp + 40], rax\n"
        "mov rax, rcx\n mov r9, [rdx + 24]\n mov r8, [rdx + 16]\n mov rcx, [rdx]\n mov rdx, [rdx + 8]\n"
        "mov ebx, 0x1103\n mov ebp, 0x1105\n mov esi, 0x1106\n mov edi, 0x1107\n"
        ".irp n, 12, 13, 14, 15\n mov r\\n, 0x1100 + \\n\n.endr\n"
        "pushfq\n or qword ptr [rsp], 0x100\n popfq\n call rax\n.globl return_site\nreturn_site:\n"
        ".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n movups xmm\\n, [rsp + 16 * \\n - 48]\n.endr\n"
        "add rsp, 216\n.irp r, r15, r14, r13, r12, rsi, rdi, rbp, rbx\n pop \\r\n.endr\n ret\n"
        ".seh_endproc\n.att_syntax");

static DWORD64 unwind_once(CONTEXT *context)
{
    DWORD64 base, frame;
    void *data;
    RUNTIME_FUNCTION *entry = RtlLookupFunctionEntry(context->Rip, &base, NULL);
    if (!entry)
        return 0;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context->Rip, entry, context, &data, &frame, NULL);
    return base + entry->BeginAddress;
}

static LONG WINAPI on_step(EXCEPTION_POINTERS *exception)
{
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        ExitProcess(3);
    CONTEXT context = *exception->ContextRecord;
    if (context.Rip != (DWORD64)return_site)
        exception->ContextRecord->EFlags |= 0x100;
    while (context.Rip != (DWORD64)return_site && unwind_once(&context))
        continue;
    int right = context.Rip == (DWORD64)return_site;
    for (int i = 3; i < 16; i++) {
        right &= i == 4 || (i > 7 && i < 12) || (&context.Rax)[i] == (DWORD64)CANARY(i);
        right &= i < 6 || ((&context.Xmm0)[i].Low == (DWORD64)CANARY(i) && (&context.Xmm0)[i].High == 0);
    }
    steps++;
    faults += !(right && unwind_once(&context) == (DWORD64)traced && unwind_once(&context) == (DWORD64)main);
    return EXCEPTION_CONTINUE_EXECUTION;
}

#define watch_steps() AddVectoredExceptionHandler(1, on_step)
#else
#include <signal.h>
#include <unwind.h>

__asm__(".intel_syntax noprefix\n.text\n.globl traced\ntraced:\n.cfi_startproc\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rax\n push \\r\n .cfi_adjust_cfa_offset 8\n .cfi_rel_offset \\r, 0\n.endr\n"
        "mov rax, rdi\n mov r9, [rsi + 40]\n mov r8, [rsi + 32]\n mov rcx, [rsi + 24]\n mov rdx, [rsi + 16]\n"
        "mov rdi, [rsi]\n mov rsi, [rsi + 8]\n mov ebx, 0x1103\n mov ebp, 0x1106\n"
        ".irp n, 12, 13, 14, 15\n mov r\\n, 0x1100 + \\n\n.endr\n"
        "pushfq\n or qword ptr [rsp], 0x100\n popfq\n call rax\n.globl return_site\nreturn_site:\n"
        ".irp r, rax, r15, r14, r13, r12, rbp, rbx\n pop \\r\n.endr\n ret\n.cfi_endproc\n.att_syntax");

static _Unwind_Reason_Code on_frame(struct _Unwind_Context *frame, void *found)
{
    static const int preserved[] = {3, 6, 12, 13, 14, 15};
    if (_Unwind_GetIP(frame) == (uintptr_t)return_site) {
        for (int i = 0; i < 6; i++)
            *(int *)found += _Unwind_GetGR(frame, preserved[i]) == (uintptr_t)CANARY(preserved[i]);
    }
    *(int *)found += _Unwind_GetRegionStart(frame) == (uintptr_t)main && *(int *)found == 6;
    return _URC_NO_REASON;
}

static void on_step(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int found = 0;
    if (registers[REG_RIP] == (greg_t)return_site)
        registers[REG_EFL] &= ~0x100;
    _Unwind_Backtrace(on_frame, &found);
    steps++;
    faults += found != 7;
}

#define watch_steps() sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL)
#endif

#define BUFFER(index) (uint64_t)memory[index]
#define RUN(name, ...) \
    { \
        extern kernel name; \
        long before = faults; \
        traced(name, (const uint64_t[6]){__VA_ARGS__}); \
        if (faults != before) \
            printf("%s: unwinding fails at %ld instructions\n", #name, faults - before); \
    }

int main(void)
{
    watch_steps();
#include "kernels.inc"
    printf("%ld steps\n", steps);
    return faults != 0;
}
