/* A plugin for QEMU's user mode that writes how many instructions ran to the file that `out=` names.
 *
 * Distributions seldom ship qemu-plugin.h, so this declares the few calls that it needs.
 * API_VERSION is one that the emulator accepts. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct qemu_plugin_tb;
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *, void (*)(unsigned, void *), int flags, void *);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*)(uint64_t, void *), void *);
enum { READS_NO_REGISTERS = 0 };

int qemu_plugin_version = API_VERSION;

/* Each thread of the program is a virtual CPU with a count of its own, so no addition has to be atomic.
 * Threads beyond these share one. */
enum { OWN_COUNTS = 256 };
static struct { _Alignas(64) uint64_t instructions; } own[OWN_COUNTS];
static _Atomic uint64_t shared;

static pid_t process;

static void count_block(unsigned cpu, void *length) {
    if (cpu < OWN_COUNTS)
        own[cpu].instructions += (uintptr_t)length;
    else
        shared += (uintptr_t)length;
}

static void watch_block(uint64_t plugin, struct qemu_plugin_tb *block) {
    void *length = (void *)(uintptr_t)qemu_plugin_tb_n_insns(block);
    qemu_plugin_register_vcpu_tb_exec_cb(block, count_block, READS_NO_REGISTERS, length);
}

static void write_total(uint64_t plugin, void *path) {
    /* A forked child ends here too. */
    FILE *file = getpid() == process ? fopen(path, "w") : NULL;
    if (!file)
        return;
    uint64_t total = shared;
    for (int cpu = 0; cpu < OWN_COUNTS; cpu++)
        total += own[cpu].instructions;
    fprintf(file, "summary: %" PRIu64 "\n", total);
    fclose(file);
}

int qemu_plugin_install(uint64_t plugin, const void *info, int count, char **arguments) {
    if (count != 1 || strncmp(arguments[0], "out=", 4))
        return 1;
    process = getpid();
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, watch_block);
    qemu_plugin_register_atexit_cb(plugin, write_total, strdup(arguments[0] + 4));
    return 0;
}
